package guard

import "time"

func init() {
	register(watchesProgress(Rule{
		Name: "stall",
		Trips: "`STALL_MAX` responses in a row only repeated earlier ones. The model gets a note at the fourth. " +
			"From the fifth, repeated calls are kept `PACE_SECONDS` apart. That gap keeps doubling, up to 16 times " +
			"its first length.",
		rank: 120, check: checkStall,
		fact:  "%d responses in a row brought nothing new",
		limit: func(p *Policy) []any { return []any{p.StallMax} },
		advice: "Try something different, wait inside one long call instead of polling, " +
			"or end your turn and say what is blocking you.",
	}))
}

// watchesProgress is for a rule that paces and then stops a loop whose responses bring nothing new.
func watchesProgress(r Rule) Rule {
	r = asksToGoOn(r)
	r.Setting = "STALL_MAX"
	r.Unattended = Stop
	r.gates = atTool | atRequest
	r.stopEnds = atPersonPrompt | atNewPrompt | atResume
	r.perLoop = true
	r.waitsWithoutLimit = true
	r.restart = func(_ *decision, loop *Loop) { loop.restartCounts() }
	return r
}

const (
	stallNoteAt = 4
	stallPaceAt = 5
	// paceDoublings is how often the gap between repeats doubles.
	paceDoublings = 4
	// scheduleAllowance is what a schedule's unchanged fires may cost, in dollars, before they count as a stall.
	scheduleAllowance = 2.0
	// headlessAllowance is the same for a script that sends one prompt again and again.
	headlessAllowance = 1.5
)

// allowance is what a row may cost before its part in earlier turns counts.
func (p *Progress) allowance() float64 {
	switch {
	case p.Scheduled:
		return scheduleAllowance
	case p.Headless:
		return headlessAllowance
	}
	return 0
}

func checkStall(d *decision) *Reason {
	p := &d.loop.Progress
	limit := d.policy.StallMax
	row := p.Stall
	stalled := row.counted()
	if p.Excused || row.USD < p.allowance() {
		stalled = row.InTurn
	}
	if limit == 0 || stalled < min(stallNoteAt, limit) {
		return nil
	}
	r := tripped(stalled)
	switch {
	case d.event.Kind == ToolGate:
		r.Action = Wait
		r.wait = d.paceLeft()
		if r.wait <= 0 {
			return nil
		}
	case stalled < limit:
		r.Action = Note
	}
	return r
}

// paceLeft is how long a call must still wait if it repeats an earlier one. Schedules and scripts set the pace
// of their own turns.
func (d *decision) paceLeft() time.Duration {
	p := &d.loop.Progress
	row := p.Stall
	stalled := row.counted()
	if p.Scheduled || p.Headless {
		stalled = row.InTurn
	}
	if stalled < stallPaceAt || p.Paced || p.Differs || !p.Memory.knows(d.event.Fingerprint) || d.loop.Stop != nil {
		return 0
	}
	gap := d.policy.Pace << min(stalled-stallPaceAt, paceDoublings)
	return gap - d.now.Sub(p.RepeatedAt).Abs()
}
