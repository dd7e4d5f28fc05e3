package guard

import (
	"time"

	"agent-guard/internal/words"
)

func init() {
	register(asksAboutPrompt(Rule{
		Name: "dormant", Setting: "DORMANT_CONTEXT",
		Trips: "A prompt goes to a conversation whose cache has expired. You are asked if rewriting the cache " +
			"would cost `DORMANT_USD` or more. Unattended sessions may send `DORMANT_MAX` such prompts within " +
			"`WINDOW_SECONDS`, counting only conversations of `DORMANT_CONTEXT` tokens or more. The cache's " +
			"lifetime is `DORMANT_SECONDS` if you set that, or if the harness does not report the real one.",
		rank: 60, check: checkDormant, once: true,
		fact: "the cache has expired after %s of rest, so all %s tokens would be written again %s",
		limit: func(p *Policy) []any {
			return []any{words.Duration(p.Dormant), words.Tokens(p.DormantContext), "for about " + roughly(p.DormantUSD)}
		},
	}))
}

func checkDormant(d *decision) *Reason {
	if !d.cacheIsCold() {
		return nil
	}
	if !d.canAskAboutPrompt() && d.pool.wakes(d.now, d.policy.Window) < d.policy.DormantMax {
		return nil
	}
	price := "at full price"
	if usd, known := d.rewriteUSD(); known {
		price = "for about " + roughly(usd)
	}
	return tripped(words.Duration(d.now.Sub(d.loop.CachedAt)), words.Tokens(d.loop.Context), price)
}

// cacheIsCold reports whether a prompt now would write a large conversation to the cache again.
func (d *decision) cacheIsCold() bool {
	loop := d.loop
	lifetime := d.policy.Dormant
	if loop.CacheSeconds > 0 && !d.policy.isSetByUser("DORMANT_SECONDS") {
		lifetime = min(lifetime, time.Duration(loop.CacheSeconds)*time.Second)
	}
	expired := lifetime > 0 && !loop.CachedAt.IsZero() && d.now.Sub(loop.CachedAt) >= lifetime
	return expired && d.rewriteMatters()
}

// rewriteMatters goes by price for a person, and by size where nobody is asked, there is no price or a size is set.
func (d *decision) rewriteMatters() bool {
	p := d.policy
	isLarge := reached(d.loop.Context, p.DormantContext)
	usd, known := d.rewriteUSD()
	if !known || !d.canAskAboutPrompt() {
		return isLarge
	}
	if p.isSetByUser("DORMANT_CONTEXT") && !p.isSet("DORMANT_USD") {
		return isLarge
	}
	return reached(usd, p.DormantUSD) || p.isSet("DORMANT_CONTEXT") && isLarge
}

// rewriteUSD is the price of writing the conversation to a cache of the lifetime that it had.
func (d *decision) rewriteUSD() (usd float64, known bool) { return d.rewriteUSDOf(d.loop) }

func (d *decision) rewriteUSDOf(loop *Loop) (usd float64, known bool) {
	usage := Usage{CacheWrite: loop.Context}
	if time.Duration(loop.CacheSeconds)*time.Second >= time.Hour {
		usage.CacheWriteHour = usage.CacheWrite
	}
	return d.policy.Tariff.Cost(loop.Model, usage, d.now)
}

func (d *decision) canAskAboutPrompt() bool {
	return d.event.Origin == FromPerson && d.canHoldForAnswer()
}

// countWakeUp counts a prompt that goes to a dormant conversation with nobody's yes.
func (d *decision) countWakeUp() {
	if d.cacheIsCold() && !d.neverDropped() && !d.canAskAboutPrompt() {
		d.pool.Wakes.addShared(d.now, d.spans())
	}
}
