package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/words"
)

const (
	burstStep = 10 * time.Minute
	// A step is part of a burst if it cost burstFactor times the median step in which anything was spent, and at least burstUSD.
	burstFactor = 6
	burstUSD    = 2.0
	// fewSteps is too few for a median to say what is usual.
	fewSteps = 6
)

// Burst is a stretch of unusually fast spend.
type Burst struct {
	From  time.Time `json:"from"`
	To    time.Time `json:"to"`
	USD   float64   `json:"estimated_usd"`
	Cause string    `json:"cause"`
}

// Bursts returns the bursts, the costliest first.
func (h *History) Bursts() []Burst {
	type step struct {
		index, first, last int64
		usd                float64
	}
	var steps []step
	for _, s := range h.Spends {
		if index := s.At / burstStep.Milliseconds(); len(steps) == 0 || steps[len(steps)-1].index != index {
			steps = append(steps, step{index: index, first: s.At})
		}
		steps[len(steps)-1].last = s.At
		steps[len(steps)-1].usd += s.USD
	}
	threshold := burstUSD
	if len(steps) >= fewSteps {
		byCost := slices.SortedFunc(slices.Values(steps), func(a, b step) int { return cmp.Compare(a.usd, b.usd) })
		threshold = max(threshold, burstFactor*byCost[len(steps)/2].usd)
	}
	bursts := []Burst{}
	for i := 0; i < len(steps); i++ {
		// A burst takes in its neighbours at half the threshold, since the clock cuts it anywhere.
		first, peak := i, steps[i].usd
		for steps[i].usd >= threshold/2 && i+1 < len(steps) && steps[i+1].index == steps[i].index+1 && steps[i+1].usd >= threshold/2 {
			i++
			peak = max(peak, steps[i].usd)
		}
		if peak >= threshold {
			from, to := time.UnixMilli(steps[first].first), time.UnixMilli(steps[i].last)
			spends := h.between(from, to.Add(time.Millisecond))
			bursts = append(bursts, Burst{from, to, Sum(spends).USD, cause(spends)})
		}
	}
	slices.SortStableFunc(bursts, func(a, b Burst) int { return cmp.Compare(b.USD, a.USD) })
	return bursts
}

// cause says in plain words where most of the money went.
func cause(spends []Spend) string {
	agents, sessions := map[*transcript.Log]bool{}, map[string]bool{}
	var agentUSD, rewriteUSD float64
	rewrites := 0
	for _, s := range spends {
		sessions[s.Log.Session] = true
		if s.Log.Agent != "" && !s.Log.Helper {
			agents[s.Log], agentUSD = true, agentUSD+s.USD
		}
		if s.Rewrites() {
			rewrites, rewriteUSD = rewrites+1, rewriteUSD+s.USD
		}
	}
	t := Sum(spends)
	share := func(usd float64) string { return fmt.Sprintf("%.0f%% of the cost", 100*usd/t.USD) }
	requests, each := words.Count(t.Requests, "request", "requests"), func(n int64) string { return words.Tokens(n / max(1, t.Requests)) }
	// An output token costs about as much as this many that are read from the cache.
	const outputWeight = 50
	switch {
	case t.Requests == 0:
		return "nothing was spent in these transcripts; the plan was used elsewhere"
	case agentUSD > t.USD/2:
		return words.Count(len(agents), "agent", "agents") + " made " + share(agentUSD)
	case rewriteUSD > t.USD/2:
		return words.Count(rewrites, "request", "requests") + " wrote a large conversation to the cache again, " + share(rewriteUSD)
	case len(sessions) >= 4:
		return fmt.Sprintf("%d sessions made %s", len(sessions), requests)
	case outputWeight*t.Output > t.Input+t.CacheWrite+t.CacheRead:
		return requests + " wrote about " + each(t.Output) + " tokens of output each"
	}
	return requests + " each read about " + each(t.Input+t.CacheWrite+t.CacheRead) + " tokens"
}

// LockOut is a time when the plan refused all work.
type LockOut struct {
	At       time.Time `json:"at"`
	Harness  string    `json:"harness"`
	Window   string    `json:"window,omitempty"`
	ResetsAt time.Time `json:"resets_at,omitzero"`
	// From is when its window began, and USD what the transcripts show since.
	From  time.Time `json:"window_began"`
	USD   float64   `json:"estimated_usd"`
	Cause string    `json:"cause"`
}

// lockOuts counts one for each locked window, however many loops met it.
func (h *History) lockOuts() []LockOut {
	const shortWindow, week = 5 * time.Hour, 7 * 24 * time.Hour
	var met []LockOut
	for _, log := range h.logs {
		for _, l := range log.LockOuts {
			one := LockOut{At: time.UnixMilli(l.At), Harness: log.Harness, Window: l.Window}
			if l.ResetsAt > 0 {
				one.ResetsAt = time.UnixMilli(l.ResetsAt)
			}
			met = append(met, one)
		}
	}
	slices.SortStableFunc(met, func(a, b LockOut) int { return a.At.Compare(b.At) })
	all := []LockOut{}
	for _, l := range met {
		length := map[bool]time.Duration{true: week, false: shortWindow}[l.Window == guard.Weekly]
		same := func(known LockOut) bool {
			if known.Harness != l.Harness || known.Window != l.Window && known.Window != "" && l.Window != "" {
				return false
			} else if !known.ResetsAt.IsZero() && !l.ResetsAt.IsZero() {
				return known.ResetsAt.Sub(l.ResetsAt).Abs() < burstStep
			}
			return l.At.Before(cmp.Or(known.ResetsAt, known.At.Add(length)))
		}
		if l.At.UnixMilli() < h.since || slices.ContainsFunc(all, same) {
			continue
		}
		if l.From = l.ResetsAt.Add(-length); l.ResetsAt.IsZero() || l.From.After(l.At) {
			l.From = l.At.Add(-length)
		}
		spends := slices.DeleteFunc(slices.Clone(h.between(l.From, l.At.Add(time.Millisecond))), func(s Spend) bool { return s.Log.Harness != l.Harness })
		l.USD, l.Cause = Sum(spends).USD, cause(spends)
		all = append(all, l)
	}
	return all
}
