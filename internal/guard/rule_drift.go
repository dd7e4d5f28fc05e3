package guard

import (
	"time"

	"agent-guard/internal/words"
)

func init() {
	register(watchesProgress(Rule{
		Name: "drift",
		Trips: "`STALL_MAX` responses in a row only failed, repeated, or differed in numbers and ids, and " +
			"together cost $1.50. If most of them succeeded, an unattended loop is slowed first and stopped at $5. " +
			"Its calls are then up to 4 times `PACE_SECONDS` apart.",
		rank: 121, check: checkDrift, namesSpend: true,
		fact:  "%d responses in a row brought %s, for %s",
		limit: func(p *Policy) []any { return []any{p.StallMax, onlyNumbers, words.Estimate(driftAllowance)} },
		advice: "Do the rest in one script, wait inside one long call instead of polling, " +
			"or end your turn and say what is blocking you.",
	}))
}

const (
	// driftAllowance is what drift may cost, in dollars, before anything is done, and driftCeiling before it is stopped.
	driftAllowance = 1.5
	driftCeiling   = 5.0
	// driftDoublings is how often the gap between drifting calls doubles.
	driftDoublings = 2
	// fewestDrifts leaves to `stall` the row that begins with one failure or changed number, and then only repeats.
	fewestDrifts = 2

	onlyNumbers  = "nothing new but numbers and ids"
	onlyFailures = "little but failures"
)

func checkDrift(d *decision) *Reason {
	p := &d.loop.Progress
	length := p.Drift.counted()
	if p.Excused {
		length = p.Drift.InTurn
	}
	cheap := p.Drift.USD < max(driftAllowance, p.allowance())
	if cheap || p.Drift.Drifts < fewestDrifts || !reached(length, d.policy.StallMax) {
		return nil
	}
	fails := p.Drift.Failing > 0
	brought := onlyNumbers
	if fails {
		brought = onlyFailures
	}
	r := tripped(length, brought, words.Estimate(p.Drift.USD))
	paces := !fails && p.Drift.USD < driftCeiling && !d.session.attended()
	if paces {
		r.Action = Note
		r.wait = d.driftPaceLeft(length - d.policy.StallMax)
	}
	if r.wait > 0 {
		r.Action = Wait
	} else if d.event.Kind == ToolGate {
		return nil
	}
	return r
}

// driftPaceLeft is how long a call must still wait if it resembles an earlier one. Drift that comes in prompts may
// make no call, so a turn's first request waits too. A schedule sets its own pace.
func (d *decision) driftPaceLeft(overLimit int64) time.Duration {
	p := &d.loop.Progress
	gap := d.policy.Pace << min(overLimit, driftDoublings)
	switch {
	case p.Scheduled || d.loop.Stop != nil:
		return 0
	case d.event.Kind == ToolGate && !p.Paced && p.grade() != isNew && p.Outlines.knows(d.event.Traits.Outline):
		return gap - d.now.Sub(p.RepeatedAt).Abs()
	case d.event.Kind == RequestGate && p.Drift.InTurn == 0 && !d.lacks().RequestGate:
		return gap - d.now.Sub(d.loop.RequestedAt).Abs()
	}
	return 0
}
