package history

import (
	"iter"
	"time"

	"agent-guard/internal/guard"
)

// Rewrite says why a request paid the full price for most of a conversation that its loop had sent before.
type Rewrite uint8

const (
	// NoRewrite is any other request.
	NoRewrite Rewrite = iota
	// ColdResume came after a rest that was longer than the cache lasts.
	ColdResume
	// OtherRewrite lost a cache that was still warm, as a change of model, tools or earlier messages does.
	OtherRewrite
)

// InAgent reports whether an agent made the request, in whichever file it was found.
func (s Spend) InAgent() bool {
	return !s.Log.Helper && (s.Log.Agent != "" || s.Relayed || s.OnTheSide)
}

// continues reports whether a request carried the log's own conversation.
func (l *Log) continues(r *Request) bool {
	return !l.Helper && !r.Extra && !r.Relayed && !r.Ungated && (l.Agent != "" || !r.OnTheSide)
}

// Conversations gives each loop's requests in its own order. It leaves out what another loop is charged for, and what
// did not carry the loop's conversation. A slice is valid until the next is given.
func (h *History) Conversations() iter.Seq[[]Spend] {
	return func(yield func([]Spend) bool) {
		var spends []Spend
		for _, log := range h.logs {
			spends = spends[:0]
			for i := range log.requests {
				if r := &log.requests[i]; !log.isCopy[i] && r.At >= h.since && log.continues(r) {
					spends = append(spends, Spend{r, log})
				}
			}
			if len(spends) > 0 && !yield(spends) {
				return
			}
		}
	}
}

// markRewrites also follows what a file has copied, since a fork goes on from its original's last request.
func (h *History) markRewrites() {
	for _, log := range h.logs {
		var last *Request
		var cacheSeconds int64
		for i := range log.requests {
			r := &log.requests[i]
			if !log.continues(r) {
				continue
			}
			if last != nil {
				r.Rewrite = r.rewriteAfter(last, cacheSeconds)
			}
			last = r
			if r.CacheWriteHour > 0 {
				cacheSeconds = int64(time.Hour.Seconds())
			} else if r.CacheWrite > 0 {
				cacheSeconds = 0
			}
		}
	}
}

// rewriteAfter counts another vendor's uncached input only after a rest, since a warm cache there misses by chance.
func (r *Request) rewriteAfter(last *Request, cacheSeconds int64) Rewrite {
	switch {
	case !r.Resends(last.Context()):
		return NoRewrite
	case guard.CacheExpired(time.UnixMilli(last.At), time.UnixMilli(r.At), cacheSeconds):
		return ColdResume
	case r.CacheWrite > r.Input || guard.IsClaude(r.Model):
		return OtherRewrite
	}
	return NoRewrite
}
