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
	newModel := d.event.Model != "" && d.event.Model != loop.Model
	if newModel || CacheExpired(loop.CachedAt, d.now, loop.CacheSeconds) {
		loop.Churn.Warm = false
	}
}

// CacheExpired reports whether a cache that was last used at one time may be gone at another. Its lifetime in seconds
// is 0 where the harness does not tell.
func CacheExpired(usedAt, now time.Time, seconds int64) bool {
	return !within(usedAt, now, max(shortestCache, time.Duration(seconds)*time.Second))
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
	if d.servedByClaude() {
		return d.event.Usage.inputAsWritten().Rewrites()
	}
	return d.event.Usage.Rewrites()
}

func (d *decision) compacted() {
	d.loop.Progress.forgetCompacted()
	d.loop.Churn.Warm = false
	if d.event.Automatic {
		d.loop.Churn.Compactions.add(d.now, churnSpan)
	}
	d.resize(d.event.Context)
}
