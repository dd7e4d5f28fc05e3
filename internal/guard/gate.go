package guard

import (
	"cmp"
	"slices"

	"agent-guard/internal/words"
)

// judge turns a gate's reasons into a verdict, and reports whether the event may go ahead. Lifts, answers and
// observe mode are applied here, for every rule alike.
func (d *decision) judge(t *Ticket, reasons []Reason) (passed bool) {
	reasons = d.weigh(t, reasons)
	if d.asksAtCalls() {
		reasons = d.routeQuestions(t, reasons)
	}
	d.verdict.Reasons = append(d.verdict.Reasons, reasons...)
	var strongest Reason
	if len(reasons) > 0 {
		strongest = reasons[0]
	}
	if t.Queued && strongest.Action != Wait {
		d.pool.dequeue(d.slotKey(d.event.Ticket))
	}
	if t.isParked() && strongest.Action.strength() <= Wait.strength() {
		d.resume(t)
	}
	switch strongest.Action {
	case Ask:
		d.ask(t, only(Ask, reasons))
		return false
	case Park:
		d.park(t, only(Park, reasons))
		return false
	case Wait:
		d.wait(t, reasons)
		return false
	case "":
		if d.awaitsTurnToLeave(t) {
			return false
		}
	}
	d.closeTicket(d.event.Ticket)
	switch strongest.Action {
	case Refuse:
		d.refuse(t, only(Refuse, reasons))
		return false
	case Drop:
		d.drop(only(Drop, reasons))
		return false
	case Compact:
		d.verdict.Action = Compact
		d.verdict.Text = words.Prefix + "compacting first; your prompt follows."
		return false
	case WindDown, Stop:
		// The loop's stop now says how many requests it has left.
		d.beginStop(strongest)
	}
	return true
}

// weigh gives each reason its action, leaves out those that hold nothing back, and puts the strongest first.
func (d *decision) weigh(t *Ticket, reasons []Reason) []Reason {
	// What the person is asked about waits for their answer, even if its rule has stopped tripping.
	for _, asked := range t.Asked {
		stands := t.Choice != "" || d.session.Asking != nil && !asked.reason().rule().mootWithoutCause
		if stands && !hasRule(reasons, asked.Rule) {
			reasons = append(reasons, asked.reason())
		}
	}
	var holding, compacting []Reason
	for _, r := range reasons {
		r.Action = d.action(t, r)
		if r.Action == Wait && d.waitHasLimit(t, r) {
			r = d.limitWait(t, r)
		}
		switch {
		case r.Action == Allow:
		case r.Action == Note:
			d.noteOnce(r)
		case d.policy.Mode == Observe:
			if d.findsRaises && r.Action == Ask {
				r.Raise = d.sparingRaise(t, []Reason{r})
			}
			d.observe(r)
		case r.Action == Compact && t.Choice != CompactFirst:
			compacting = append(compacting, r)
		default:
			holding = append(holding, r)
		}
	}
	slices.SortStableFunc(holding, func(a, b Reason) int { return b.Action.strength() - a.Action.strength() })
	if len(compacting) > 0 && len(only(Drop, holding)) == 0 {
		d.compactBeforeRequest(compacting[0])
	}
	return holding
}

// action is what a reason comes to. An agent that would be stopped at once is not started.
func (d *decision) action(t *Ticket, r Reason) Action {
	action := d.ruledAction(t, r)
	if d.event.Kind == AgentGate && (action == Stop || action == WindDown) {
		return Refuse
	}
	return action
}

// ruledAction is the rule's action, given the lifts, the answers and who is there.
func (d *decision) ruledAction(t *Ticket, r Reason) Action {
	rule := r.rule()
	standing := d.standing(r.cover.Condition)
	asks := rule.Attended == Ask
	isPrompt := d.event.Kind == PromptGate
	switch {
	case d.lifted(rule.LiftGroup) && !r.beyondLift:
		return Allow
	case standing == Yes && !r.beyondStanding, d.approves(r), slices.Contains(t.Granted, rule.Name):
		return Allow
	case r.Action != "":
		return r.Action
	case t.Choice == CompactFirst, d.compactsInstead(rule):
		return Compact
	case asks && t.Choice == Typed && !isPrompt:
		return Refuse
	case asks && (standing == No || t.Choice != ""):
		return rule.declined
	case !d.session.attended(), isPrompt && d.event.Origin != FromPerson:
		return rule.Unattended
	case asks && d.asksAtCalls() && !d.mayBeAskedInTime(r):
		return rule.Unattended
	case asks && !d.canHoldForAnswer(), asks && d.questionIsOverdue() && rule.Unattended == Wait:
		return rule.Unattended
	}
	return rule.Attended
}

// waitHasLimit reports whether QUEUE_SECONDS ends the wait. It ends none that a person has approved or may yet answer,
// and none of an agent that has begun its work.
func (d *decision) waitHasLimit(t *Ticket, r Reason) bool {
	isBackFromPark := d.loop.GaveUpSlot && t.Kind != AgentGate
	mayBeAnswered := d.session.Asking != nil && d.policy.Queue > 0
	return !r.rule().waitsWithoutLimit && !r.beyondLift && !t.Approved && !isBackFromPark && !mayBeAnswered
}

// limitWait turns a wait that has lasted QUEUE_SECONDS into a refusal.
func (d *decision) limitWait(t *Ticket, r Reason) Reason {
	waited := d.now.Sub(cmp.Or(t.WaitingSince, d.now))
	if waited < d.policy.Queue {
		r.wait = min(r.wait, d.policy.Queue-waited)
		return r
	}
	if waited > 0 {
		r.Fact += "; it has waited " + words.Duration(waited)
	}
	r.Action = Refuse
	if d.event.Kind == PromptGate {
		r.Action = Drop
	}
	return r
}

func (d *decision) wait(t *Ticket, reasons []Reason) {
	longest := slices.MaxFunc(reasons, func(a, b Reason) int { return cmp.Compare(a.wait, b.wait) })
	if t.WaitingSince.IsZero() {
		t.WaitingSince = d.now
		d.record(string(Wait), longest)
	}
	t.Rule = longest.Rule
	t.Asked = nil
	t.Parking = nil
	d.hold(t, longest.wait)
	if longest.rule().queues {
		d.enqueue(t)
	}
}

// observe journals what a reason would have done. It takes a question or a stop as answered with yes, so
// that one condition makes one row.
func (d *decision) observe(r Reason) {
	isSameQuestion := r.Action == Ask && len(only(Ask, d.verdict.Reasons)) > 0 && r.rule().approves
	if !isSameQuestion {
		d.record(string(r.Action), r)
	}
	d.verdict.Reasons = append(d.verdict.Reasons, r)
	if r.Action == Ask && r.rule().approves {
		d.observeApproval(r)
		return
	}
	if !slices.Contains([]Action{Ask, Park, Compact, WindDown, Stop}, r.Action) || r.rule().once {
		return
	}
	yesWouldNeverEnd := r.rule().restart == nil && r.cover.Until.IsZero() && r.cover.Above == 0
	if yesWouldNeverEnd {
		r.cover.Until = d.now.Add(d.policy.Window)
	}
	d.grant(r.rule(), r.cover)
}

// observeApproval takes a question about agents as answered with yes.
func (d *decision) observeApproval(r Reason) {
	d.approve(d.asking(askedAbout([]Reason{r})), Yes)
	if r.rule().offersNoYes || r.parksUntilReset {
		d.grant(r.rule(), r.cover)
	}
}
