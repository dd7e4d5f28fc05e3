package guard

import "time"

// Call is a tool call that has been allowed and has no result yet.
type Call struct {
	Lease
	Fingerprint uint32    `json:"print"`
	Traits      Traits    `json:"traits,omitzero"`
	At          time.Time `json:"at"`
	Shell       bool      `json:"shell,omitempty"`
	// Refused means that the agent which it would start was refused.
	Refused bool `json:"refused,omitempty"`
}

// openCallsLimit bounds a loop's calls whose results a harness never reported.
const openCallsLimit = 256

// toolGate decides whether a tool call may run. An allow opens the call, and toolResult closes it.
func (d *decision) toolGate() {
	loop := d.loop
	t := d.ticket()
	// Where a result can be lost, a ticket that comes again may be a new call.
	if loop.Calls[d.event.Ticket] != nil && !d.lacks().EndReports {
		return
	}
	if d.passesAsEnding() {
		return
	}
	if d.lacks().RequestGate && d.enforceStopAtCall() {
		return
	}
	if d.awaitsSize(t) {
		d.hold(t, gatherTime)
		return
	}
	passed := d.judge(t, append(d.check(atTool), d.questionsAhead()...))
	if d.verdict.RetryMS > 0 {
		return
	}
	if stop := loop.Stop; passed && stop != nil && stop.rule().stopRefusesCalls {
		passed = false
		d.refuse(t, []Reason{stop.reason()})
	}
	d.countCall(t, passed)
	if passed {
		d.openCall()
	}
	d.lookAhead()
	if !passed || !d.lacks().CallNotes {
		d.deliverNotes()
	}
}

func (d *decision) countCall(t *Ticket, passed bool) {
	loop := d.loop
	loop.Progress.Calls++
	if loop.Failure.Call != d.event.Fingerprint {
		loop.Failure = Failure{}
	}
	// In observe mode a call passes all the same, and counts as the refusal that it would have been.
	refused := !passed || len(only(Refuse, d.verdict.Reasons)) > 0
	if refused && t.Choice != Typed {
		loop.Progress.Refused++
	}
}

func (d *decision) openCall() {
	loop := d.loop
	e := d.event
	if len(loop.Calls) >= openCallsLimit {
		deleteOldest(loop.Calls, func(call *Call) time.Time { return call.At })
	}
	put(&loop.Calls, e.Ticket, &Call{
		Lease:       Lease{Seen: d.now, Term: callTerm},
		Fingerprint: e.Fingerprint,
		Traits:      e.Traits,
		At:          d.now,
		Shell:       e.Shell != "",
	})
	d.countHeavyCall()
	p := &loop.Progress
	if !p.Paced && (p.Outlines.knows(e.Traits.Outline) || p.Memory.knows(e.Fingerprint)) {
		p.Paced = true
		p.RepeatedAt = d.now
	}
}

func (d *decision) toolResult() {
	loop := d.loop
	call := loop.Calls[d.event.Ticket]
	delete(loop.Calls, d.event.Ticket)
	if call != nil && !call.Refused {
		d.countFailure(call)
		d.learnResult(call)
		if d.isPersonsAnswer(call) {
			d.session.CannotAsk = false
			d.personSpoke()
			loop.Progress.takeNews(isNew)
		}
	}
	// An agent's result is awaited, so that a wind-down reaches it without the cost of another request.
	if (d.inAgent() || d.lacks().CallNotes) && !loop.Ended {
		d.lookAhead()
		d.deliverNotes()
	} else if !d.lacks().RequestGate && !loop.Ended {
		d.deliverNotes()
	}
}

// isPersonsAnswer reports whether a result is a person's answer to the model's own question, or their approval of its
// plan. An agent's plan is approved by the loop that leads it.
func (d *decision) isPersonsAnswer(call *Call) bool {
	return call.Traits.has(asksPerson) && !d.event.Failed && d.event.Attended && !d.inAgent()
}
