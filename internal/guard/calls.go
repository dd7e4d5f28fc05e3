package guard

import (
	"time"

	"agent-guard/internal/words"
)

const (
	ruleRetry = "retry"

	// pollTime is how long a call must run to be a poll, which may fail as often as it likes.
	pollTime = 10 * time.Second
	// openCallsLimit bounds the calls whose results a harness never reported.
	openCallsLimit = 256
)

// Failure is the call that a loop made last, if it failed, and how often in a row it failed in this way.
type Failure struct {
	Call   uint32 `json:"call"`
	Output uint32 `json:"output"`
	Count  int64  `json:"count"`
}

func retryRule() *Rule {
	return &Rule{
		Name:     ruleRetry,
		Trips:    "In one loop, the same call failed in the same way `TOOL_FAILURE_MAX` times, with no other call or prompt between. A call that ran 10 s or longer is left to `stall`.",
		Attended: Refuse, Unattended: Refuse, LiftGroup: AllLimits,
		check: func(d *decision) *Reason {
			f := d.loop.Failure
			return trippedIf(f.Call == d.Fingerprint && reached(f.Count, d.ToolFailureMax), ruleRetry, counted{f.Count, "time"})
		},
		fact: "this very call has failed %s in a row in the same way", limit: func(p *Policy) []any { return []any{words.Count(p.ToolFailureMax, "time", "times")} },
		advice: "Change the call or fix the cause first, or end your turn and report the failure.",
	}
}

func (d *decision) toolGate() {
	loop, t := d.loop, d.ticket()
	if loop.Calls[d.Ticket] != nil && !d.Source.Lacks.EndReports || d.stoppedLate() {
		return
	}
	passed := d.gate(t, d.check(ruleScope, ruleRetry, rulePlanFull, ruleHeavyTools, ruleStall))
	if d.verdict.RetryMS > 0 {
		return
	}
	if stop := loop.Stop; passed && stop != nil && stop.Rule == ruleHeavyTools {
		passed = false
		d.refuse(t, []Reason{{Rule: stop.Rule, Fact: stop.Fact}})
	}
	loop.Progress.Calls++
	if loop.Failure.Call != d.Fingerprint {
		loop.Failure = Failure{}
	}
	if passed {
		d.openCall()
	}
	// In observe mode a call passes all the same, and counts as the refusal that it would have been.
	if (!passed || len(only(Refuse, d.verdict.Reasons)) > 0) && t.Choice != Typed {
		loop.Progress.Refused++
	}
	if d.lookAhead(); !passed || !d.Source.Lacks.CallNotes {
		d.deliverNotes()
	}
}

func (d *decision) openCall() {
	if len(d.loop.Calls) >= openCallsLimit {
		d.loop.Calls = nil
	}
	put(&d.loop.Calls, d.Ticket, &Call{Fingerprint: d.Fingerprint, At: d.now, Shell: d.Shell != ""})
	d.countHeavyCall()
	if p := &d.loop.Progress; !p.Paced && p.knows(d.Fingerprint) {
		p.Paced, p.RepeatedAt = true, d.now
	}
}

func (d *decision) toolResult() {
	loop := d.loop
	call := loop.Calls[d.Ticket]
	delete(loop.Calls, d.Ticket)
	if call != nil && !call.Refused {
		switch f := &loop.Failure; {
		case !d.Failed || d.now.Sub(call.At) >= pollTime:
			*f = Failure{}
		case f.Call == call.Fingerprint && f.Output == d.Fingerprint:
			f.Count++
		default:
			*f = Failure{call.Fingerprint, d.Fingerprint, 1}
		}
		if loop.Progress.learn(call.Fingerprint, d.Fingerprint) {
			loop.Progress.New = true
		}
	}
	// An agent's result is awaited, so that a wind-down reaches it without the cost of another request.
	if (d.Loop != mainLoop || d.Source.Lacks.CallNotes) && !loop.Ended {
		d.lookAhead()
		d.deliverNotes()
	}
}
