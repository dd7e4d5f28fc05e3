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
	// priced and unpriced are its tokens with and without a price.
	priced, unpriced int64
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
			bursts = append(bursts, Burst{from, to, Sum(spends).USD, h.cause(spends)})
		}
	}
	slices.SortStableFunc(bursts, func(a, b Burst) int { return cmp.Compare(b.USD, a.USD) })
	return bursts
}

func (h *History) periods() (periods []period) {
	for _, s := range h.Spends {
		number := s.At / burstStep.Milliseconds()
		if len(periods) == 0 || periods[len(periods)-1].number != number {
			periods = append(periods, period{number: number, first: s.At})
		}
		current := &periods[len(periods)-1]
		current.last = s.At
		current.usd += s.USD
		if s.Priced {
			current.priced += s.Tokens()
		} else {
			current.unpriced += s.Tokens()
		}
	}
	return periods
}

// burstThreshold leaves out the periods whose work mostly has no price, which would pull the median towards nothing.
func burstThreshold(periods []period) float64 {
	var costs []float64
	for _, p := range periods {
		if p.priced > p.unpriced {
			costs = append(costs, p.usd)
		}
	}
	if len(costs) < fewPeriods {
		return burstUSD
	}
	slices.Sort(costs)
	return max(burstUSD, burstFactor*costs[len(costs)/2])
}

// outputWeight is about how many tokens read from the cache cost as much as one of output.
const outputWeight = 50

// cause says in plain words where most of the money went.
func (h *History) cause(spends []Spend) string {
	agents := map[*Log]bool{}
	sessions := map[string]bool{}
	for _, s := range spends {
		sessions[s.Log.Session] = true
		if s.InAgent() {
			agents[s.Log] = true
		}
	}
	causes := h.Causes(spends)
	agentUSD := causes.Loop.Agents.USD
	cold, other := causes.Cache.ColdResumes, causes.Cache.OtherRewrites
	t := Sum(spends)
	read := t.Input + t.CacheWrite + t.CacheRead
	requests := words.Count(t.Requests, "request", "requests")
	share := func(usd float64) string { return fmt.Sprintf("%.0f%% of the cost", 100*usd/t.USD) }
	switch {
	case t.Requests == 0:
		return "nothing was spent in these transcripts; the plan was used elsewhere"
	case agentUSD > t.USD/2:
		return words.Count(len(agents), "agent", "agents") + " made " + share(agentUSD)
	case cold.USD > t.USD/2:
		return words.Count(cold.Requests, "cold resume", "cold resumes") + " made " + share(cold.USD)
	case cold.USD+other.USD > t.USD/2:
		rewrites := words.Count(cold.Requests+other.Requests, "rewrite", "rewrites")
		return rewrites + " of the cache made " + share(cold.USD+other.USD)
	case len(sessions) >= 4:
		return fmt.Sprintf("%d sessions made %s", len(sessions), requests)
	case outputWeight*t.Output > read:
		return requests + " wrote about " + words.Tokens(t.Output/t.Requests) + " tokens of output each"
	}
	return requests + " each read about " + words.Tokens(read/t.Requests) + " tokens"
}
