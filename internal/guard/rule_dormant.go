package guard

import (
	"time"

	"agent-guard/internal/words"
)

func init() {
	register(asksAboutPrompt(Rule{
		Name: "dormant", Setting: "DORMANT_CONTEXT",
		Trips: "A prompt to a conversation of `DORMANT_CONTEXT` tokens whose cache has expired: after its real lifetime, " +
			"or `DORMANT_SECONDS` where that is set or the harness does not tell. " +
			"Unattended, `DORMANT_MAX` such prompts pass in `WINDOW_SECONDS`.",
		rank: 60, check: checkDormant,
		fact:  "the cache has expired after %s of rest, so all %s tokens would be written again at full price",
		limit: func(p *Policy) []any { return []any{words.Duration(p.Dormant), words.Tokens(p.DormantContext)} },
	}))
}

func checkDormant(d *decision) *Reason {
	if !d.cacheIsCold() {
		return nil
	}
	if !d.canAskAboutPrompt() && d.pool.wakes(d.now, d.policy.Window) < d.policy.DormantMax {
		return nil
	}
	r := tripped(words.Duration(d.now.Sub(d.loop.CachedAt)), words.Tokens(d.loop.Context))
	r.cover.Above = d.policy.DormantContext
	return r
}

// cacheIsCold reports whether a prompt now would write a large conversation to the cache again.
func (d *decision) cacheIsCold() bool {
	loop := d.loop
	lifetime := d.policy.Dormant
	if loop.CacheSeconds > 0 && !d.policy.isSetByUser("DORMANT_SECONDS") {
		lifetime = min(lifetime, time.Duration(loop.CacheSeconds)*time.Second)
	}
	expired := lifetime > 0 && !loop.CachedAt.IsZero() && d.now.Sub(loop.CachedAt) >= lifetime
	return expired && reached(loop.Context, d.policy.DormantContext)
}

func (d *decision) canAskAboutPrompt() bool { return d.event.Origin == FromPerson && d.canAsk() }

// countWakeUp counts a prompt that goes to a dormant conversation with nobody's yes.
func (d *decision) countWakeUp() {
	if d.cacheIsCold() && !d.neverDropped() && !d.canAskAboutPrompt() {
		d.pool.Wakes.addShared(d.now, d.spans())
	}
}
