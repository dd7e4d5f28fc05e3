package guard

import (
	"time"

	"agent-guard/internal/words"
)

const (
	ruleRewrites    = "cache-rewrites"
	ruleCompactions = "compactions"

	churnSpan = 30 * time.Minute
	// shortestCache is the lifetime assumed of a cache where the harness does not tell.
	shortestCache = 5 * time.Minute
)

// Churn follows the work that a loop pays for twice: rewriting its cache, and compacting.
type Churn struct {
	// Warm means that the next request has no excuse for missing the cache.
	Warm        bool    `json:"warm,omitempty"`
	Rewrites    Moments `json:"rewrites,omitempty"`
	Compactions Moments `json:"compactions,omitempty"`
}

func churnRules() []*Rule {
	return []*Rule{
		asksToGoOn(Rule{
			Name: ruleRewrites,
			Trips: "`REWRITES_MAX` requests of one loop in 30 minutes each wrote over 100k tokens and over half their context. Not counted: " +
				"a loop's first request, and the first after a compaction, a change of model, a person's prompt or the cache's expiry.",
			Unattended: WindDown,
			check: func(d *decision) *Reason {
				n := d.loop.Churn.Rewrites.count(d.now, churnSpan)
				return trippedIf(reached(n, d.RewritesMax), ruleRewrites, counted{n, "request"}).inLoop(d.Loop)
			},
			restart: func(_ *decision, loop *Loop) { loop.Churn.Rewrites = nil },
			fact:    "%s in 30 min wrote most of the conversation to the cache again, at full price",
			limit:   func(p *Policy) []any { return []any{words.Count(p.RewritesMax, "request", "requests")} },
		}),
		asksToGoOn(Rule{
			Name: ruleCompactions, Trips: "One loop was compacted automatically `COMPACTIONS_MAX` times in 30 minutes.",
			Unattended: WindDown,
			check: func(d *decision) *Reason {
				n := d.loop.Churn.Compactions.count(d.now, churnSpan)
				return trippedIf(reached(n, d.CompactionsMax), ruleCompactions, counted{n, "time"}).inLoop(d.Loop)
			},
			restart: func(_ *decision, loop *Loop) { loop.Churn.Compactions = nil },
			fact:    "the conversation was compacted %s in 30 min",
			limit:   func(p *Policy) []any { return []any{words.Count(p.CompactionsMax, "time", "times")} },
		}),
	}
}

// watchCache notes, before a request, whether it has a reason to miss the cache.
func (d *decision) watchCache() {
	lifetime := max(shortestCache, time.Duration(d.loop.CacheSeconds)*time.Second)
	if d.Model != "" && d.Model != d.loop.Model || !within(d.loop.CachedAt, d.now, lifetime) {
		d.loop.Churn.Warm = false
	}
}

func (d *decision) countRewrite() {
	churn := &d.loop.Churn
	if churn.Warm && d.RewritesMax > 0 && d.Usage.Rewrites() {
		churn.Rewrites.add(d.now, churnSpan)
	}
	churn.Warm = true
}

func (d *decision) compacted() {
	d.loop.Churn.Warm = false
	if d.Automatic {
		d.loop.Churn.Compactions.add(d.now, churnSpan)
	}
	d.resize(d.Context)
}
