package guard

import "agent-guard/internal/words"

func init() {
	register(asksToGoOn(Rule{
		Name: "cache-rewrites", Setting: "REWRITES_MAX",
		Trips: "A loop rewrote its cache `REWRITES_MAX` times in 30 minutes. A rewrite is a request that writes " +
			"over 100k tokens, and over half its context, to the cache. For a Claude model, uncached input counts " +
			"as written. A loop's first request never counts. Nor does the first after a compaction, a change of " +
			"model, your prompt or the cache's expiry.",
		Unattended: WindDown,
		gates:      atRequest | beforeRequest, rank: 230, check: checkCacheRewrites,
		stopEnds: atPersonPrompt, perLoop: true,
		restart: func(_ *decision, loop *Loop) { loop.Churn.Rewrites = nil },
		fact:    "%s in 30 min missed the cache, and paid the full price for most of the conversation",
		limit:   func(p *Policy) []any { return []any{words.Count(p.RewritesMax, "request", "requests")} },
	}))
}

func checkCacheRewrites(d *decision) *Reason {
	rewrites := d.loop.Churn.Rewrites.count(d.now, churnSpan)
	if !reached(rewrites, d.policy.RewritesMax) {
		return nil
	}
	return tripped(words.Count(rewrites, "request", "requests"))
}
