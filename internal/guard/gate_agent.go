package guard

import "slices"

// agentGate decides whether an agent may start or be resumed. An allow reserves its slot and counts its start. A wait
// for a slot counts the start too, and gives it a place in the queue.
func (d *decision) agentGate() {
	if d.alreadyAdmitted() {
		return
	}
	t := d.ticket()
	if d.session.Tickets[d.event.Ticket] == nil {
		d.countArrival(t)
	}
	if left := d.gatheringLeft(t); left > 0 && t.Choice == "" {
		d.hold(t, left)
		return
	}
	d.flushSpend()
	passed := d.judge(t, d.agentReasons(t))
	if passed {
		d.admit(t)
	}
	// In observe mode an agent passes all the same, and counts as the refusal that it would have been.
	if refusals := only(Refuse, d.verdict.Reasons); len(refusals) > 0 {
		d.countRefusedStart(t, refusals[0])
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
	if declined, isDeclined := d.declinedAgent(t); isDeclined {
		reasons = slices.DeleteFunc(reasons, func(r Reason) bool { return r.rule().counts })
		return slices.Insert(reasons, 0, declined)
	}
	stillWaits := len(reasons) > 0 && d.action(t, reasons[0]) != Allow && t.Asked == nil && !t.isParked()
	if t.Queued && stillWaits {
		return reasons
	}
	if t.Queued {
		reasons = slices.Concat(d.check(leavingQueue), reasons)
	}
	return slices.Concat(reasons, d.reasonsToStopAtOnce())
}

// declinedAgent returns the person's own refusal, if that covers the agent. It holds however few agents are left.
func (d *decision) declinedAgent(t *Ticket) (r Reason, isDeclined bool) {
	r = Reason{Rule: ruleConcurrency, Action: Refuse, Fact: "these agents were not approved"}
	if t.Choice == Typed {
		return r, true
	}
	answer := d.session.Answers[newAgents]
	if answer.Choice != No || t.Approved || d.lifted(AgentLimits) {
		return Reason{}, false
	}
	r.Rule = answer.Rule
	r.Fact = "more agents were declined for this task"
	r.advice = workAlone
	return r, true
}

// reasonsToStopAtOnce returns the reasons, such as a spent budget, for which a new agent's first request would not be
// sent.
func (d *decision) reasonsToStopAtOnce() []Reason {
	reasons := d.checkRules(func(rule *Rule) bool { return rule.stopEnds&withCause != 0 && rule.gates&atAgent == 0 })
	return slices.DeleteFunc(reasons, func(r Reason) bool { return d.ruledAction(&Ticket{}, r) != Stop })
}

// enqueue gives the ticket a place in the pool's queue. A new agent counts as a start from then on.
func (d *decision) enqueue(t *Ticket) {
	if !t.Queued && t.Kind == AgentGate {
		d.countNewAgent(t, false)
	}
	t.Queued = true
	place := d.placeInQueue()
	d.pool.enqueue(place)
	position := int64(d.pool.position(place))
	// Each agent's end wakes the queue. Those far back would only look and sleep again.
	d.verdict.Undisturbed = position >= max(manyAtOnce, place.Limit)
	if position < place.Limit {
		// Its turn may be the next.
		d.verdict.SlackMS = 0
	}
}

// countNewAgent counts the start of an agent that has passed the gate or joined the queue.
func (d *decision) countNewAgent(t *Ticket, exempt bool) {
	d.countStart(exempt)
	if a := d.approval(); a != nil {
		a.adopt(t)
		if !exempt {
			d.pool.ApprovedStarts.addShared(d.now, d.spans())
		}
		a.Expected = max(0, a.Expected-1)
	}
}

// countRefusedStart counts a refused agent against its response and towards the fuse. An agent that did not start
// because the person typed an answer is no attempt of the model's, and those of one response are one attempt.
func (d *decision) countRefusedStart(t *Ticket, r Reason) {
	loop := d.loop
	isAttempt := t.Choice != Typed
	loop.FanOut.Refused++
	if call := loop.Calls[d.event.Call]; call != nil && !call.Refused {
		call.Refused = true
		if isAttempt {
			loop.Progress.Refused++
		}
	}
	if isAttempt && !loop.Calling.Refused {
		d.original.countTowardsFuse(d.policy, r.Rule, d.now)
		// A harness that reports no requests would never begin the next response.
		loop.Calling.Refused = loop.Sent > 0
	}
}
