package guard

import (
	"slices"
	"time"
)

// responseTimeout bounds a wait for the end of the response that asked for an agent.
const responseTimeout = 30 * time.Second

// agentGate decides whether an agent may start or be resumed. An allow reserves its slot and counts its start. A wait
// for a slot counts the start too, and gives it a place in the queue.
func (d *decision) agentGate() {
	if d.alreadyAdmitted() {
		return
	}
	t := d.ticket()
	if d.awaitsFirstReading(t) {
		d.hold(t, gatherTime)
		return
	}
	d.flushSpend()
	reasons := d.agentReasons(t)
	passed := d.judge(t, reasons)
	if passed {
		d.admit(t)
	}
	// In observe mode an agent passes all the same, and counts as the refusal that it would have been.
	if d.verdict.Action == Refuse || passed && len(only(Refuse, d.verdict.Reasons)) > 0 {
		d.countRefusedStart(t)
	}
	if d.verdict.Action == Wait && t.Asked == nil && rulesByName[t.Rule].queues {
		d.enqueue(t)
	}
}

// alreadyAdmitted reports whether the event repeats an admission, or resumes an agent that is still running.
func (d *decision) alreadyAdmitted() bool {
	if resumed := d.resumedAgent(); resumed != nil && !resumed.Ended && resumed.Slot != "" {
		return true
	}
	return d.session.Starting[d.event.Ticket] != nil
}

func (d *decision) resumedAgent() *Loop {
	if d.event.Agent == "" {
		return nil
	}
	return d.session.Loops[d.event.Agent]
}

// awaitsFirstReading reports whether the session's first plan reading is still to come, with the end of the
// response that starts this agent.
func (d *decision) awaitsFirstReading(t *Ticket) bool {
	return d.session.Billing == "" && !d.lacks().PlanWindows && d.policy.Mode != Observe && d.stillResponding(t)
}

// stillResponding reports whether the response that asked for the agent is still streaming.
func (d *decision) stillResponding(t *Ticket) bool {
	return d.loop.Requesting && within(t.Since, d.now, responseTimeout)
}

// agentReasons checks a new agent against every rule. A queued one meets only some again, once its turn has come.
func (d *decision) agentReasons(t *Ticket) []Reason {
	at := atAgent
	if t.Queued {
		at = inQueue
	}
	reasons := d.check(at)
	if i := slices.IndexFunc(reasons, func(r Reason) bool { return r.rule().ordered }); i >= 0 {
		return reasons[i : i+1]
	}
	stillWaits := len(reasons) > 0 && d.action(t, reasons[0]) != Allow && t.Asked == nil
	if !t.Queued || stillWaits {
		return reasons
	}
	return slices.Concat(d.check(leavingQueue), reasons)
}

func (d *decision) enqueue(t *Ticket) {
	if !t.Queued {
		d.countStart(false)
	}
	t.Queued = true
	d.pool.enqueue(d.placeInQueue())
}

// countRefusedStart counts a refused agent against its response and towards the fuse. An agent that did not start
// because the person typed an answer is no attempt of the model's.
func (d *decision) countRefusedStart(t *Ticket) {
	isAttempt := t.Choice != Typed
	if call := d.loop.Calls[d.event.Call]; call != nil && !call.Refused {
		call.Refused = true
		if isAttempt {
			d.loop.Progress.Refused++
		}
	}
	if isAttempt {
		d.original.countTowardsFuse(d.policy, d.now)
	}
}
