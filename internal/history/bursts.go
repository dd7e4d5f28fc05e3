package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"agent-guard/internal/words"
)

const (
	burstStep = 10 * time.Minute
	// A period of burstStep is part of a burst if it cost burstFactor times the median period in which anything was
	// spent, and at least burstUSD.
	burstFactor = 6
	burstUSD    = 2.0
	// fewPeriods is too few for a median to say what is usual.
	fewPeriods = 6
)

// Burst is a stretch of unusually fast spend.
type Burst struct {
	From  time.Time `json:"from"`
	To    time.Time `json:"to"`
	USD   float64   `json:"estimated_usd"`
	Cause string    `json:"cause"`
}

// period is one burstStep of the clock in which something was spent.
type period struct {
	number int64
	// first and last are the times of its first and last response.
	first, last int64
	usd         float64
}

// Bursts returns the bursts, the costliest first.
func (h *History) Bursts() []Burst {
	periods := h.periods()
	threshold := burstThreshold(periods)
	// A burst takes in its neighbours at half the threshold, since the clock cuts it anywhere.
	joined := func(a, b period) bool { return b.number == a.number+1 && min(a.usd, b.usd) >= threshold/2 }
	bursts := []Burst{}
	for i := 0; i < len(periods); i++ {
		from := time.UnixMilli(periods[i].first)
		peak := periods[i].usd
		for i+1 < len(periods) && joined(periods[i], periods[i+1]) {
			i++
			peak = max(peak, periods[i].usd)
		}
		if peak >= threshold {
			to := time.UnixMilli(periods[i].last)
			spends := h.between(from, to)
			bursts = append(bursts, Burst{from, to, Sum(spends).USD, cause(spends)})
		}
	}
	slices.SortStableFunc(bursts, func(a, b Burst) int { return cmp.Compare(b.USD, a.USD) })
	return bursts
}

// periods leaves out what has no price, which would pull the median towards nothing.
func (h *History) periods() (periods []period) {
	for _, s := range h.Spends {
		if !s.Priced {
			continue
		}
		number := s.At / burstStep.Milliseconds()
		if len(periods) == 0 || periods[len(periods)-1].number != number {
			periods = append(periods, period{number: number, first: s.At})
		}
		current := &periods[len(periods)-1]
		current.last = s.At
		current.usd += s.USD
	}
	return periods
}

func burstThreshold(periods []period) float64 {
	if len(periods) < fewPeriods {
		return burstUSD
	}
	byCost := slices.SortedFunc(slices.Values(periods), func(a, b period) int { return cmp.Compare(a.usd, b.usd) })
	return max(burstUSD, burstFactor*byCost[len(byCost)/2].usd)
}

// outputWeight is about how many tokens read from the cache cost as much as one of output.
const outputWeight = 50

// cause says in plain words where most of the money went.
func cause(spends []Spend) string {
	agents := map[*Log]bool{}
	sessions := map[string]bool{}
	var agentUSD, rewriteUSD float64
	rewrites := 0
	for _, s := range spends {
		sessions[s.Log.Session] = true
		if s.Log.Agent != "" && !s.Log.Helper {
			agents[s.Log] = true
			agentUSD += s.USD
		}
		if s.Rewrites() {
			rewrites++
			rewriteUSD += s.USD
		}
	}
	t := Sum(spends)
	read := t.Input + t.CacheWrite + t.CacheRead
	requests := words.Count(t.Requests, "request", "requests")
	share := func(usd float64) string { return fmt.Sprintf("%.0f%% of the cost", 100*usd/t.USD) }
	switch {
	case t.Requests == 0:
		return "nothing was spent in these transcripts; the plan was used elsewhere"
	case agentUSD > t.USD/2:
		return words.Count(len(agents), "agent", "agents") + " made " + share(agentUSD)
	case rewriteUSD > t.USD/2:
		rewriters := words.Count(rewrites, "request", "requests")
		return rewriters + " wrote a large conversation to the cache again, " + share(rewriteUSD)
	case len(sessions) >= 4:
		return fmt.Sprintf("%d sessions made %s", len(sessions), requests)
	case outputWeight*t.Output > read:
		return requests + " wrote about " + words.Tokens(t.Output/t.Requests) + " tokens of output each"
	}
	return requests + " each read about " + words.Tokens(read/t.Requests) + " tokens"
}
