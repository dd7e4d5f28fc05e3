package guard

import "time"

const (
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

// watchCache notes, before a request, whether it has a reason to miss the cache.
func (d *decision) watchCache() {
	loop := d.loop
	lifetime := max(shortestCache, time.Duration(loop.CacheSeconds)*time.Second)
	newModel := d.event.Model != "" && d.event.Model != loop.Model
	if newModel || !within(loop.CachedAt, d.now, lifetime) {
		loop.Churn.Warm = false
	}
}

func (d *decision) countRewrite() {
	churn := &d.loop.Churn
	if churn.Warm && d.policy.RewritesMax > 0 && d.isRewrite() {
		churn.Rewrites.add(d.now, churnSpan)
	}
	churn.Warm = true
}

// isRewrite reports whether the response paid the full price for most of a large conversation. Claude's input is
// uncached only if caching is broken. Other vendors' caches also miss by chance.
func (d *decision) isRewrite() bool {
	usage := *d.event.Usage
	if d.servedByClaude() {
		usage.CacheWrite += usage.Input
		usage.Input = 0
	}
	return usage.Rewrites()
}

func (d *decision) compacted() {
	d.loop.Progress.forgetCompacted()
	d.loop.Churn.Warm = false
	if d.event.Automatic {
		d.loop.Churn.Compactions.add(d.now, churnSpan)
	}
	d.resize(d.event.Context)
}
