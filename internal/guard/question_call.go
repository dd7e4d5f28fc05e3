package guard

import (
	"maps"
	"slices"
	"time"

	"agent-guard/internal/words"
)

// This file stands in for a dialog of the guard's own, in a harness that declares Lacks.Answers. Such a harness can
// only be told to ask whether a tool call may run, so a question falls due at any gate and is put at the next call.
// The verdict of that call has the Question beside its action. Enter means yes there, so a yes buys one bounded step.

// unaskedRequests is how many requests may pass while a question is due, in the hope of a call that can carry it.
// After those, the unattended verdict applies.
const unaskedRequests = 2

// asksAtCalls reports whether the session's questions are put in this way.
func (d *decision) asksAtCalls() bool { return d.lacks().Answers && d.session.attended() }

// canCarryQuestion reports whether the event is a call at which a dialog would open. A replay takes each for one.
func (d *decision) canCarryQuestion() bool {
	return d.event.Can.Ask || d.policy.Mode == Observe && d.event.Kind == ToolGate
}

// mayBeAskedInTime reports whether a reason can wait for its question to be put.
func (d *decision) mayBeAskedInTime(r Reason) bool {
	switch q := d.session.Asking; {
	case r.rule().offersNoYes:
		return false
	case q != nil && (q.Loop != d.event.Loop || d.event.Kind != RequestGate):
		return true
	case d.event.Kind == ToolGate:
		return d.canCarryQuestion()
	case d.event.Kind == RequestGate:
		return d.session.loop(r.cover.Loop).Unasked < unaskedRequests
	}
	return true
}

// withoutDialog judges as if no question could be shown.
func (d *decision) withoutDialog(judge func()) {
	lacked := d.session.Lacks.Dialog
	d.session.Lacks.Dialog = true
	judge()
	d.session.Lacks.Dialog = lacked
}

// questionsAhead returns what the loop's next request would be asked about, if this call should take that up.
func (d *decision) questionsAhead() (reasons []Reason) {
	if !d.asksAtCalls() || d.loop.Stop != nil || !d.canCarryQuestion() && d.session.Asking == nil {
		return nil
	}
	d.asRequest(func() { reasons = d.check(atRequest) })
	return slices.DeleteFunc(reasons, func(r Reason) bool { return d.action(&Ticket{}, r) != Ask })
}

// routeQuestions takes the reasons that were weighed, and returns those that are to hold the event.
func (d *decision) routeQuestions(t *Ticket, reasons []Reason) []Reason {
	if len(reasons) == 0 || reasons[0].Action != Ask {
		if d.event.Kind == RequestGate && len(reasons) == 0 {
			d.loop.Unasked = 0
		}
		return reasons
	}
	asks := only(Ask, reasons)
	others := reasons[len(asks):]
	switch kind := d.event.Kind; {
	case kind == PromptGate:
		return d.askByDropping(asks, others)
	case d.waitsForAnswer(asks[0]):
		return reasons
	case kind == AgentGate:
		return d.admitToFetchCall(t, reasons)
	case kind == ToolGate:
		d.due = asks
	case len(others) == 0:
		d.session.loop(asks[0].cover.Loop).Unasked++
	}
	return others
}

// waitsForAnswer reports whether the event can be held until there is an answer. It must go on if the question needs
// it to: to bring a call, or because the harness runs the call that asks only once its siblings have passed.
func (d *decision) waitsForAnswer(r Reason) bool {
	q := d.session.Asking
	switch d.event.Kind {
	case AgentGate:
		return q != nil || d.event.Can.Ask || len(d.session.Starting) > 0 || d.hasAgentAtWork()
	case ToolGate:
		return q != nil && q.Loop != d.event.Loop && d.lacks().RequestGate
	}
	return d.canHoldRequests() && (q != nil || !r.rule().perLoop && d.anotherLoopIsRequesting())
}

// hasAgentAtWork reports whether an agent other than the event's may yet make a call.
func (d *decision) hasAgentAtWork() bool {
	return slices.ContainsFunc(d.session.liveAgents(), func(agent *Loop) bool { return agent != d.loop })
}

func (d *decision) anotherLoopIsRequesting() bool {
	for _, loop := range d.session.Loops {
		if loop != d.loop && loop.Requesting && within(loop.RequestedAt, d.now, responseTimeout) {
			return true
		}
	}
	return false
}

// admitToFetchCall judges one agent of a fan-out alone, as if nobody could be asked, so that it passes no limit. Its
// first call then carries the question about the others.
func (d *decision) admitToFetchCall(t *Ticket, reasons []Reason) []Reason {
	t.Asked = nil
	d.withoutDialog(func() { reasons = d.weigh(t, d.agentReasons(t)) })
	return reasons
}

// askByDropping asks about a prompt, whose cost would be spent before any call. To send it again is the yes.
func (d *decision) askByDropping(asks, others []Reason) []Reason {
	if d.loop.AskedPrompt != d.event.Fingerprint {
		d.loop.AskedPrompt = d.event.Fingerprint
		d.record(string(Ask), asks[0])
		for i := range asks {
			asks[i].Action = Drop
		}
		d.notify("To send it all the same, send the same prompt again.")
		return asks
	}
	d.record(WhatAnswer, asks[0]).Detail = string(Yes)
	for _, r := range asks {
		if !r.rule().once {
			d.grant(r.rule(), r.cover)
		}
	}
	return others
}

// putQuestion has a call that is not refused carry the question that is due, if one is.
func (d *decision) putQuestion() {
	s := d.session
	e := d.event
	// An agent waits after its call, so its wait does not hold that.
	callGoesOn := d.verdict.Action == Allow || d.verdict.Action == Wait && e.Kind == AgentGate
	if !e.Can.Ask || !d.asksAtCalls() || !callGoesOn || d.loop.Stop != nil {
		return
	}
	about := d.dueQuestion()
	// Where a call cannot be placed in its response, it may follow a no that nothing has told of.
	asksAgain := s.Asking != nil && s.Asking.Loop == e.Loop && e.InferResponse
	if len(about) == 0 || s.Asking != nil && !asksAgain {
		return
	}
	var reasons []Reason
	for _, asked := range about {
		reasons = append(reasons, asked.reason())
	}
	if !asksAgain {
		s.Asking = d.asking(boundedTo(about, d.now.Add(d.policy.Window)))
		s.Asking.Loop = e.Loop
		s.loop(about[0].Cover.Loop).Unasked = 0
		d.record(string(Ask), reasons[0])
	}
	s.Asking.Calls = appendLatest(s.Asking.Calls, e.Ticket, largestResponse)
	if e.Call != "" {
		s.Asking.Calls = append(s.Asking.Calls, e.Call)
	}
	text := d.question(reasons).Text + " " + d.whatKeysDo(s.Asking)
	d.verdict.Question = &Question{Text: text}
}

// dueQuestion returns what the event's own loop is to be asked about, or else what other work is held for.
func (d *decision) dueQuestion() []Asked {
	if len(d.due) > 0 {
		return askedAbout(d.due)
	}
	for _, id := range slices.Sorted(maps.Keys(d.session.Tickets)) {
		if t := d.session.Tickets[id]; t.Asked != nil && t.Choice == "" {
			return t.Asked
		}
	}
	if d.event.Kind == AgentGate {
		return askedAbout(d.questionsAhead())
	}
	return nil
}

// boundedTo returns the reasons with no yes to them lasting beyond a time.
func boundedTo(about []Asked, end time.Time) []Asked {
	about = slices.Clone(about)
	for i := range about {
		if reach := &about[i].Cover; reach.Until.IsZero() || reach.Until.After(end) {
			reach.Until = end
		}
	}
	return about
}

// whatKeysDo ends a question, since the harness words the choices as if only the call were at stake.
func (d *decision) whatKeysDo(q *Asking) string {
	rule := q.About[0].reason().rule()
	yes := "lets the work go on for " + words.Duration(d.policy.Window)
	no := "stops the work"
	switch {
	case q.isAboutAgents():
		yes = "starts the agents"
		no = "starts none of them"
	case rule.yesBuys != "":
		yes = rule.yesBuys
	}
	return "Enter runs this call and " + yes + ". Esc " + no + "."
}

// inferAnswer closes the open question once the event shows what came of it. Only a call that is known to have run or
// been approved is a yes. A loop that moves on without one has had a no.
func (d *decision) inferAnswer() {
	q := d.session.Asking
	e := d.event
	if q == nil || q.Calls == nil {
		return
	}
	carries := slices.Contains(q.Calls, e.Ticket)
	movesOn := e.Loop == q.Loop && (e.Kind == RequestGate || e.Kind == TurnEnd)
	personMovesOn := e.Kind == PromptGate && e.Origin == FromPerson && !e.MidTurn
	isYes := carries && (e.Ran || e.Kind == Answered && e.Choice == Yes)
	switch {
	case isYes && q.isAboutAgents() && !d.policy.atDefault("AGENT_MAX"):
		// A reflex must not pass a limit that someone has set.
		d.takeAnswer(q, Queue)
	case isYes:
		d.takeAnswer(q, Yes)
	case carries && e.Kind == Answered:
		d.takeAnswer(q, e.Choice)
	case carries && (e.Kind == ToolResult || e.Kind == Cancelled), movesOn, personMovesOn:
		d.takeAnswer(q, Dismissed)
	}
}
