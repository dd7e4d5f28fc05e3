package history

import (
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/price"
)

// What it takes to go on from a summary, after a compaction or a fresh start.
const (
	summaryTokens = 8000
	// rereadRequests is how many more requests fetch what the summary left out. Each has rereadOutput.
	rereadRequests = 5
	rereadOutput   = 200
)

// A fresh start is tried after a rest of longBreak, in a conversation of more than worthLeaving tokens.
const (
	longBreak    = time.Hour
	worthLeaving = 100_000
)

// cheaperEffort is how many tokens a cheaper model is taken to need for each of the dearer one's.
const cheaperEffort = 1.25

// saving is what a change would have saved, less what it would have cost, and how often it would have applied.
type saving struct {
	usd   float64
	times int
}

func (s *saving) add(other saving) {
	s.usd += other.usd
	s.times += other.times
}

// A restart decides whether a conversation of this size is summarized before a request. If so, it returns the input
// of the request that writes the summary.
type restart func(s Spend, carried guard.Usage, rest time.Duration) (summarized guard.Usage, restarts bool)

// compactingAt pays for the summary's input as the request would have paid for its own, cold or warm.
func compactingAt(limit int64) restart {
	return func(_ Spend, carried guard.Usage, _ time.Duration) (guard.Usage, bool) {
		return carried, carried.Context() > limit
	}
}

// startingAfresh has the summary written before the break, while the cache is warm.
func startingAfresh(s Spend, carried guard.Usage, rest time.Duration) (guard.Usage, bool) {
	leaves := s.Rewrite == ColdResume && !s.InAgent() && rest >= longBreak && carried.Context() > worthLeaving
	return guard.Usage{CacheRead: carried.Context()}, leaves
}

// savedBy follows a conversation as it would have gone with restarts. It grows as the real one did, and shrinks only
// to stay within that.
func savedBy(restarts restart, conversation []pricedSpend) (saved saving) {
	var dropped int64
	for i := 1; i < len(conversation); i++ {
		last, s := &conversation[i-1], &conversation[i]
		dropped = max(0, dropped-max(0, last.Context()-s.Context()))
		if s.scale == 0 {
			continue
		}
		rest := time.Duration(s.At-last.At) * time.Millisecond
		carried := without(s.Usage, dropped)
		if summarized, yes := restarts(s.Spend, carried, rest); yes {
			saved.add(saving{s.USD - s.restartCost(summarized), 1})
			dropped = s.Context() - contextAfterCompaction
		} else if dropped > 0 {
			saved.usd += s.USD - s.costWith(carried)
		}
	}
	return saved
}

// restartCost is the summary, the reading again, and the request itself with a new cache.
func (s *pricedSpend) restartCost(summarized guard.Usage) float64 {
	summarized.Output, summarized.Searches, summarized.Fast = summaryTokens, 0, s.Fast
	reread := guard.Usage{CacheRead: contextAfterCompaction, Output: rereadOutput, Fast: s.Fast}
	anew := guard.Usage{Output: s.Output, Searches: s.Searches, Fast: s.Fast}
	if s.CacheWrite == 0 {
		anew.Input = contextAfterCompaction
	} else {
		anew.CacheWrite = contextAfterCompaction
	}
	if s.CacheWriteHour > 0 {
		anew.CacheWriteHour = contextAfterCompaction
	}
	return s.costWith(summarized) + rereadRequests*s.costWith(reread) + s.costWith(anew)
}

// without takes tokens out of a request's context, the cheapest first.
func without(u guard.Usage, tokens int64) guard.Usage {
	for _, class := range []*int64{&u.CacheRead, &u.Input, &u.CacheWrite} {
		taken := min(*class, tokens)
		*class -= taken
		tokens -= taken
	}
	u.CacheWriteHour = min(u.CacheWriteHour, u.CacheWrite)
	return u
}

// pricedSpend is a request that can be priced with other counts. Its price is looked up once for all trials.
type pricedSpend struct {
	Spend
	model price.Model
	// scale is what it did cost for each dollar of its model's price, and 0 if there is none.
	scale float64
}

// appendPriced appends a conversation's requests to a list.
func (h *History) appendPriced(list []pricedSpend, conversation []Spend) []pricedSpend {
	for _, s := range conversation {
		priced := pricedSpend{Spend: s, model: h.models.find(s.Model)}
		if listed := s.costAs(priced.model); listed > 0 {
			priced.scale = s.USD / listed
		}
		list = append(list, priced)
	}
	return list
}

func (s *pricedSpend) costWith(u guard.Usage) float64 {
	return s.scale * s.model.Price(u, time.UnixMilli(s.At)).USD
}

// savedOn is what an agent's request would have saved on another family than its own: a loss, if that is dearer.
// A saving compares the families' latest models, so that prices which have fallen since do not pass for one.
func (h *History) savedOn(family, own string, s Spend) saving {
	if strings.EqualFold(own, family) {
		return saving{}
	}
	before, after := s.costAs(h.models.find(own)), s.costAs(h.models.find(family))
	if before == 0 || after == 0 {
		return saving{}
	}
	if after > before {
		return saving{usd: min(0, s.USD-after)}
	}
	return saving{s.USD * (1 - cheaperEffort*after/before), int(s.count())}
}
