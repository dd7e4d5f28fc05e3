package guard

import (
	"bytes"
	"encoding/binary"
	"time"
)

const (
	ruleRefusals = "refusals"
	ruleStall    = "stall"

	stallNoteAt = 4
	stallPaceAt = 5
	// paceDoublings is how often the gap between repeats doubles.
	paceDoublings = 4
	// scheduleAllowance is what a schedule's unchanged fires may cost, in dollars, before they count as a stall.
	scheduleAllowance = 2.0
	// memorySize is how many different calls a loop remembers.
	memorySize = 400
)

// Progress follows whether a loop's responses still bring anything new.
type Progress struct {
	// Memory is the loop's latest calls, eight bytes each: the call's fingerprint and its output's.
	Memory []byte `json:"memory,omitempty"`

	// Open means that the response which the next four describe has not been judged yet.
	Open    bool `json:"open,omitempty"`
	Calls   int  `json:"calls,omitempty"`
	Refused int  `json:"refused,omitempty"`
	New     bool `json:"new,omitempty"`
	Paced   bool `json:"paced,omitempty"`

	// Stalled and AllRefused count responses in a row. InTurn is the part of Stalled that lies in this turn.
	Stalled    int64     `json:"stalled,omitempty"`
	InTurn     int64     `json:"in_turn,omitempty"`
	StalledUSD float64   `json:"stalled_usd,omitempty"`
	AllRefused int64     `json:"all_refused,omitempty"`
	RepeatedAt time.Time `json:"repeated_at,omitzero"`
	Scheduled  bool      `json:"scheduled,omitempty"`

	// Answered means that the last response made no call. If the turn goes on all the same, it was Reopened.
	Answered bool `json:"answered,omitempty"`
	Reopened bool `json:"reopened,omitempty"`
}

// asksToGoOn completes a rule that asks whether a running loop may go on.
func asksToGoOn(r Rule) *Rule {
	r.Attended, r.declined, r.LiftGroup = Ask, Stop, AllLimits
	r.question, r.options = "Go on?", []Option{{"Stop", No}, {"Go on", Yes}}
	return &r
}

func stallRules() []*Rule {
	return []*Rule{
		{
			Name: ruleRefusals, Trips: "`REFUSALS_MAX` responses in a row had every call refused by the guard.",
			Attended: Stop, Unattended: Stop, LiftGroup: AllLimits,
			check: func(d *decision) *Reason {
				n := d.loop.Progress.AllRefused
				return trippedIf(reached(n, d.RefusalsMax), ruleRefusals, n).inLoop(d.Loop)
			},
			fact: "every call was refused in %d responses in a row", limit: func(p *Policy) []any { return []any{p.RefusalsMax} },
		},
		asksToGoOn(Rule{
			Name: ruleStall,
			Trips: "`STALL_MAX` responses in a row made no progress. The model gets a note at 4. From 5, repeated calls " +
				"are kept `PACE_SECONDS` apart, doubling up to 16 times that.",
			Unattended: Stop, check: (*decision).stall,
			restart: func(d *decision, loop *Loop) { d.restartLoop(loop) },
			fact:    "%d responses in a row brought nothing new", limit: func(p *Policy) []any { return []any{p.StallMax} },
			advice: "Try something different, wait inside one long call instead of polling, or end your turn and say what is blocking you.",
		}),
	}
}

func (d *decision) stall() *Reason {
	p := &d.loop.Progress
	stalled := p.Stalled
	if p.Scheduled && p.StalledUSD < scheduleAllowance {
		stalled = p.InTurn
	}
	if d.StallMax == 0 || stalled < min(stallNoteAt, d.StallMax) {
		return nil
	}
	r := tripped(ruleStall, stalled).inLoop(d.Loop)
	switch {
	case d.Kind == ToolGate:
		r.Action, r.wait = Wait, d.paceLeft()
		if r.wait <= 0 {
			return nil
		}
	case stalled < d.StallMax:
		r.Action = Note
	}
	return r
}

// paceLeft is how long a call must still wait if it repeats an earlier one. A schedule sets its own pace.
func (d *decision) paceLeft() time.Duration {
	p := &d.loop.Progress
	stalled := p.Stalled
	if p.Scheduled {
		stalled = p.InTurn
	}
	if stalled < stallPaceAt || p.Paced || p.New || !p.knows(d.Fingerprint) || d.loop.Stop != nil {
		return 0
	}
	return d.Pace<<min(stalled-stallPaceAt, paceDoublings) - d.now.Sub(p.RepeatedAt).Abs()
}

func (p *Progress) has(start []byte) bool {
	for at := 0; ; at++ {
		found := bytes.Index(p.Memory[at:], start)
		if at += found; found < 0 || at%8 == 0 {
			return found >= 0
		}
	}
}

func (p *Progress) knows(call uint32) bool { return p.has(binary.BigEndian.AppendUint32(nil, call)) }

// learn remembers a call with its output, and reports whether the two together are new.
func (p *Progress) learn(call, output uint32) bool {
	entry := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, call), output)
	if p.has(entry) {
		return false
	}
	p.Memory = append(p.Memory[max(0, len(p.Memory)-8*(memorySize-1)):], entry...)
	return true
}

func (p *Progress) begin() {
	p.Reopened = p.Reopened || p.Answered
	p.Open, p.Calls, p.Refused, p.New, p.Paced = true, 0, 0, false, false
}

// closeResponse judges the loop's last response, now that its calls have their results.
func (d *decision) closeResponse() {
	p := &d.loop.Progress
	if !p.Open {
		return
	}
	p.Open, p.Answered = false, p.Calls == 0
	if p.Calls > 0 && p.Refused >= p.Calls {
		p.AllRefused++
	} else if p.Calls > 0 {
		p.AllRefused = 0
	}
	if p.New {
		d.progressed()
		return
	}
	p.Stalled++
	p.InTurn++
}

func (d *decision) progressed() {
	p := &d.loop.Progress
	p.Stalled, p.InTurn, p.StalledUSD, p.New = 0, 0, 0, true
	d.loop.rearm(ruleStall)
}

// restartLoop begins the loop's counts of repeats and refusals again.
func (d *decision) restartLoop(loop *Loop) {
	p := &loop.Progress
	p.Stalled, p.InTurn, p.StalledUSD, p.AllRefused = 0, 0, 0, 0
	loop.Failure = Failure{}
	loop.rearm(ruleStall)
}
