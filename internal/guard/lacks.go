package guard

import (
	"maps"
	"slices"
)

// Lacks is what a harness cannot do. The rules fall back from there. The zero value lacks nothing.
type Lacks struct {
	// Dialog: a question cannot be shown, so the unattended verdict applies even if a person is there.
	Dialog bool `json:"dialog,omitempty"`
	// Answers: the only dialog is the one in which the harness asks whether a call may run. Enter means yes there, and
	// no answer is reported. See question_call.go.
	Answers bool `json:"answers,omitempty"`
	// Slash: no slash command can be added or run, so there is no /agent-guard, and no compaction before a prompt.
	Slash bool `json:"slash,omitempty"`
	// RequestGate: a request is only reported, after the fact. A stop then falls on the loop's next call.
	RequestGate bool `json:"request_gate,omitempty"`
	// CallNotes: a note can go only beside a call's result, not beside its start.
	CallNotes bool `json:"call_notes,omitempty"`
	// EndReports: the end of a call or an agent may never be reported, so an open call counts as silence.
	EndReports bool `json:"end_reports,omitempty"`
	// PlanWindows: no response brings a plan reading, so a session's first agents have none to wait for.
	PlanWindows bool `json:"plan_windows,omitempty"`
	// Agents: it starts none of its own, so the rules for agents have nothing to judge.
	Agents bool `json:"agents,omitempty"`
}

// takesCommands reports whether the person can give an order inside the session.
func (s *Session) takesCommands() bool { return s.attended() && !s.Lacks.Slash }

// Awaits reports whether an event of this kind holds the harness until its verdict.
func (l Lacks) Awaits(kind Kind) bool {
	return kind.IsGate() && (kind != RequestGate || !l.RequestGate)
}

// The rest of this file stands in for a request gate.

// largestResponse is the most calls that are taken to come from one response.
const largestResponse = 64

// canHoldRequests reports whether a loop can be kept from its next request without being stopped.
func (d *decision) canHoldRequests() bool { return !d.lacks().RequestGate || d.event.Can.Hold }

// requestReported judges and counts a request that has been sent already. A stop that begins here falls on the call
// that brought the news, which has a verdict of its own. So does a wait, if the adapter can hold that call.
func (d *decision) requestReported() {
	d.mayRequest(d.ticket())
	if d.event.Can.Hold && d.verdict.RetryMS > 0 {
		return
	}
	d.countRequest()
	d.verdict.Action = Allow
	d.verdict.Text = ""
	d.verdict.Reasons = nil
}

// enforceStopAtCall answers a call of a stopped loop with the stop, and reports whether it did.
func (d *decision) enforceStopAtCall() bool {
	isPoll := d.session.Tickets[d.event.Ticket] != nil
	if d.event.InferResponse && !isPoll {
		d.closeRepeatedCall()
		if !d.sameResponse() {
			d.asRequest(d.requestGate)
		}
	}
	if d.loop.stopped() {
		d.asRequest(func() { d.reviewStop(d.check(atRequest)) })
	}
	if !d.loop.stopped() {
		return false
	}
	d.closeTicket(d.event.Ticket)
	d.loop.Progress.Calls++
	d.enforceStop()
	return true
}

// closeRepeatedCall ends an open call that this one repeats: the model has had some result of it.
func (d *decision) closeRepeatedCall() {
	maps.DeleteFunc(d.loop.Calls, func(_ string, call *Call) bool { return call.Fingerprint == d.event.Fingerprint })
}

// sameResponse guesses whether a call comes from the same response as the one before it. It does if that response
// has made no call yet, or has one that is still waiting or running. A result may never be reported, so a call from
// before the latest response does not count.
func (d *decision) sameResponse() bool {
	loop := d.loop
	if loop.Progress.Calls >= largestResponse {
		return false
	}
	if d.session.waits(d.event.Loop) || loop.Progress.Open && loop.Progress.Calls == 0 {
		return true
	}
	// Where results are lost and the transcript is one response late, some call always looks open. A response that
	// came after the last request that was judged shows that one has been missed.
	if loop.CachedAt.After(loop.RequestedAt) {
		return false
	}
	for _, call := range loop.Calls {
		isLatest := !call.At.Before(loop.CachedAt) && !call.At.Before(loop.RequestedAt)
		if isLatest && within(call.At, d.now, d.policy.PeerTTL) {
			return true
		}
	}
	return false
}

// enforceStopAtPrompt drops a prompt whose request would be stopped, and reports whether it did.
func (d *decision) enforceStopAtPrompt() (dropped bool) {
	if d.event.Origin == FromNotification || d.event.NoReply {
		return false
	}
	judge := func() {
		if d.loop.Stop != nil || d.hasLastingCauseToStop() {
			dropped = !d.mayRequest(&Ticket{})
		}
	}
	if d.asksAtCalls() {
		// A turn has ended with no call to carry the question, and so might every further one.
		d.withoutDialog(func() { d.asRequest(judge) })
	} else {
		d.asRequest(judge)
	}
	if dropped {
		d.verdict.Action = Drop
	}
	return dropped
}

// hasLastingCauseToStop reports whether the loop would be stopped by something that this prompt has not ended,
// such as a budget that another process has spent, or a row of repeats that the prompt extends.
func (d *decision) hasLastingCauseToStop() bool {
	return slices.ContainsFunc(d.check(atRequest), func(r Reason) bool {
		return r.rule().stopEnds&(withCause|atNewPrompt) != 0 && d.action(&Ticket{}, r) == Stop
	})
}

// asRequest judges the request that stands behind the present event.
func (d *decision) asRequest(judge func()) {
	e := d.event
	d.event = &Event{Kind: RequestGate, Session: e.Session, Loop: e.Loop, Attended: e.Attended, Source: e.Source}
	if e.Kind == PromptGate {
		d.event.Model = e.Model
		d.event.Price = e.Price
	}
	judge()
	d.event = e
}
