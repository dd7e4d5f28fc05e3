package guard

import (
	"cmp"
	"slices"

	"agent-guard/internal/words"
)

// requestGate decides whether a loop may send a request to its model. This is where a stop is enforced.
func (d *decision) requestGate() {
	d.loop.Ended = false
	if d.lacks().RequestGate {
		d.requestReported()
		return
	}
	t := d.ticket()
	personTyped := t.Choice == Typed
	passed := d.mayRequest(t)
	d.loop.OwnCompaction.Due = false
	if !passed {
		return
	}
	if personTyped {
		d.loop.Notes = append(d.loop.Notes, words.Prefix+personSaid(d.event.Text))
	}
	d.countRequest()
	d.loop.Requesting = true
	d.deliverNotes()
}

// compactGate holds an automatic compaction to the same rules as the request that it precedes.
func (d *decision) compactGate() {
	if d.event.Automatic {
		d.mayRequest(d.ticket())
	}
}

// mayRequest reports whether the loop may send a request. If not, the verdict says why.
func (d *decision) mayRequest(t *Ticket) bool {
	d.closeResponse()
	d.loop.reviewRelease()
	if t.Choice == Typed {
		// There is no call to refuse, and the model needs a request to read what the person typed.
		t.Choice = ""
		t.Asked = nil
	}
	reasons := d.check(atRequest)
	d.loop.rearmNotes(reasons)
	d.reviewStop(reasons)
	if stop := d.loop.Stop; d.loop.Probes && stop != nil && stop.rule().yieldsToProbe {
		stop.Left = max(stop.Left, 1)
		stop.Told = false
	}
	if d.loop.Stop != nil {
		// A loop that is ending is asked nothing more.
		t.Asked = nil
		reasons = slices.DeleteFunc(reasons, func(r Reason) bool { return d.action(t, r) != Stop })
	}
	if !d.judge(t, reasons) {
		return false
	}
	if stop := d.loop.Stop; stop != nil && stop.Left <= 0 {
		d.enforceStop()
		return false
	}
	return true
}

func (d *decision) countRequest() {
	loop := d.loop
	if loop.Stop != nil {
		loop.Stop.Left--
	}
	d.watchCache()
	loop.RequestedAt = d.now
	loop.Model = cmp.Or(d.event.Model, loop.Model)
	loop.Sent++
	loop.Probes = false
	loop.Calling = Calling{}
	loop.Progress.beginResponse()
	if loop.GaveUpSlot {
		d.retakeSlot()
	}
	if d.inAgent() {
		d.renewSlot(loop)
		d.countUngatedAgents()
	}
}

// lookAhead gives notes, and begins a wind-down, while a note can still reach the very next request.
func (d *decision) lookAhead() {
	if d.policy.Mode == Observe {
		return
	}
	for _, r := range d.check(beforeRequest) {
		r.Action = d.action(&Ticket{}, r)
		windsDown := r.Action == WindDown || r.Action == Stop && d.inAgent()
		if r.Action == Note {
			d.noteOnce(r)
		} else if windsDown && d.loop.Stop == nil {
			d.beginStop(r)
		}
	}
}
