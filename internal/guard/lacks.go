package guard

// Lacks is what a harness cannot do. The rules fall back from there. The zero value lacks nothing.
type Lacks struct {
	// Dialog: a question cannot be shown, so the unattended verdict applies even if a person is there.
	Dialog bool `json:"dialog,omitempty"`
	// RequestGate: a request is only reported, after the fact. A stop then falls on the loop's next call.
	RequestGate bool `json:"request_gate,omitempty"`
	// CallNotes: a note can go only beside a call's result, not beside its start.
	CallNotes bool `json:"call_notes,omitempty"`
	// EndReports: the end of a call or an agent may never be reported, so an open call counts as silence.
	EndReports bool `json:"end_reports,omitempty"`
	// PlanWindows: no response brings a plan reading, so a session's first agents have none to wait for.
	PlanWindows bool `json:"plan_windows,omitempty"`
}

// Awaits reports whether an event of this kind holds the harness until its verdict.
func (l Lacks) Awaits(kind Kind) bool {
	return kind == PromptGate || kind == AgentGate || kind == ToolGate || kind == CompactGate || kind == RequestGate && !l.RequestGate
}

// sameResponse reports whether a call that an adapter could not place belongs to the response before it:
// that one has made no call yet, or has one open which this does not repeat.
func (d *decision) sameResponse() bool {
	for _, t := range d.session.Tickets {
		if t.Loop == d.Loop {
			return true
		}
	}
	for ticket, call := range d.loop.Calls {
		if call.Fingerprint == d.Fingerprint || !within(call.At, d.now, d.PeerTTL) {
			delete(d.loop.Calls, ticket)
		}
	}
	return len(d.loop.Calls) > 0 || d.loop.Progress.Open && d.loop.Progress.Calls == 0
}

// stoppedLate enforces a stop at a call, in a harness that has no request gate. It reports whether it did.
func (d *decision) stoppedLate() bool {
	if !d.Source.Lacks.RequestGate {
		return false
	}
	if d.InferResponse && d.session.Tickets[d.Ticket] == nil && !d.sameResponse() {
		d.asRequest(d.requestGate)
	}
	if stop := d.loop.Stop; stop != nil && stop.Told {
		d.asRequest(func() { d.reviewStop(d.check(requestRules...)) })
	}
	if stop := d.loop.Stop; stop == nil || !stop.Told {
		return false
	}
	d.closeTicket(d.Ticket)
	d.loop.Progress.Calls++
	d.stopped()
	return true
}

// promptStopped reports whether a prompt would restart a stopped loop, in a harness that has no request gate.
func (d *decision) promptStopped() (stopped bool) {
	if d.Source.Lacks.RequestGate && d.loop.Stop != nil && d.Origin != FromNotification {
		d.asRequest(func() { stopped = !d.mayRequest(&Ticket{}) })
	}
	return stopped
}

// asRequest judges the request that stands behind the present event.
func (d *decision) asRequest(judge func()) {
	event := d.Event
	d.Event = &Event{Kind: RequestGate, Session: event.Session, Loop: event.Loop, Attended: event.Attended, Source: event.Source}
	judge()
	d.Event = event
}
