package guard

import (
	"slices"
	"time"
)

// Choice is what came of a question.
type Choice string

// The choices that a question offers.
const (
	Yes          Choice = "yes"
	No           Choice = "no"
	Queue        Choice = "queue"
	CompactFirst Choice = "compact"
	CompactNow   Choice = "compact-now"
	Cheaper      Choice = "cheaper"
	AfterReset   Choice = "after-reset"
	// Always is a Yes that also saves a Raise.
	Always Choice = "always"
)

// The other ways in which a question ends.
const (
	Typed     Choice = "typed"
	Dismissed Choice = "dismissed"
	// Unanswered means that the harness closed the dialog for lack of an answer.
	Unanswered Choice = "unanswered"
	// Unavailable means that the dialog could not be shown.
	Unavailable Choice = "unavailable"
	// Moot means that nothing waited for the answer any more, so the guard closed the dialog.
	Moot Choice = "moot"
)

// Question is a dialog for the adapter to open. Its answer comes back as an event whose ticket is the gate's.
type Question struct {
	Text    string   `json:"text"`
	Options []Option `json:"options"`
	// Mentions is set only where the person alone reads the text.
	Mentions []Mention `json:"-"`
}

// Option is one of a question's answers.
type Option struct {
	Label  string `json:"label"`
	Choice Choice `json:"choice"`
}

// Asking is the one question that a session has open.
type Asking struct {
	ID    string    `json:"id"`
	At    time.Time `json:"at"`
	About []Asked   `json:"about"`
	// Overdue means that its time ran out. The dialog stays open, and a late answer counts.
	Overdue bool `json:"overdue,omitempty"`
	// Closable means that the adapter can close the dialog.
	Closable bool `json:"closable,omitempty"`
	// TimedOut means that the harness has closed the dialog for lack of an answer, so it is to be opened again.
	TimedOut bool `json:"timed_out,omitempty"`
	// Offer and IsForNewTask belong to a question whose yes is an Approval. The latter means that none covered it.
	Offer        Offer `json:"offer,omitzero"`
	IsForNewTask bool  `json:"is_for_new_task,omitempty"`
	// Raise, unless it is zero, would have spared the question.
	Raise Raise `json:"raise,omitzero"`
	// Calls is, under Lacks.Answers, the tickets of the calls that carry the question. Loop has made them.
	Calls []string `json:"calls,omitempty"`
	Loop  string   `json:"loop,omitempty"`
}

// Asked is a reason, as it is kept until its answer.
type Asked struct {
	Rule  string `json:"rule"`
	Fact  string `json:"fact"`
	Cover cover  `json:"cover"`
}

func (a Asked) reason() Reason { return Reason{Rule: a.Rule, Fact: a.Fact, cover: a.Cover} }

func askedAbout(reasons []Reason) (about []Asked) {
	for _, r := range reasons {
		about = append(about, Asked{r.Rule, r.Fact, r.cover})
	}
	return about
}

// gatherTime is how long a question about agents waits for more of them, so that it can say how many there are.
const gatherTime = 300 * time.Millisecond

// canAsk reports whether somebody is there to answer, as far as the last question has shown.
func (d *decision) canAsk() bool { return d.canHoldForAnswer() && !d.questionIsOverdue() }

// canHoldForAnswer reports whether the event can wait for a person. A request that is only reported cannot,
// unless its question is put at a call.
func (d *decision) canHoldForAnswer() bool {
	return d.session.attended() && (d.event.Kind != RequestGate || d.canHoldRequests() || d.lacks().Answers)
}

func (d *decision) questionIsOverdue() bool {
	return d.session.Asking != nil && d.session.Asking.Overdue
}

// markOverdue notes that the open question has waited ASK_SECONDS.
func (d *decision) markOverdue() {
	q := d.session.Asking
	if q != nil && !q.Overdue && !within(q.At, d.now, d.policy.Ask) {
		q.Overdue = true
		d.record(WhatAnswer, q.About[0].reason()).Detail = string(Unanswered)
	}
}

// ask holds the ticket, and opens a question unless one is open. Behind one that is overdue, the work is parked.
func (d *decision) ask(t *Ticket, reasons []Reason) {
	t.Rule = reasons[0].Rule
	t.Parking = nil
	t.WaitingSince = time.Time{}
	t.Asked = askedAbout(reasons)
	switch q := d.session.Asking; {
	case d.questionIsOverdue():
		d.giveUpSlot()
		d.hold(t, longestSleep)
		if q.TimedOut {
			d.openQuestion(t, reasons)
		}
	case q != nil:
		d.hold(t, q.At.Add(d.policy.Ask).Sub(d.now))
	case d.asksAtCalls():
		d.hold(t, longestSleep)
	case d.event.Kind == AgentGate && within(t.Since, d.now, gatherTime):
		d.hold(t, gatherTime)
	default:
		d.hold(t, d.policy.Ask)
		d.openQuestion(t, reasons)
	}
}

func (d *decision) openQuestion(t *Ticket, reasons []Reason) {
	asking := d.asking(t.Asked)
	asking.Overdue = d.questionIsOverdue()
	d.session.Asking = asking
	d.verdict.Action = Ask
	d.verdict.Question = d.question(reasons)
	d.offerRaise(t, reasons, d.verdict.Question)
	if !asking.Overdue {
		d.record(string(Ask), reasons[0])
	}
}

func (d *decision) asking(about []Asked) *Asking {
	q := &Asking{ID: d.event.Ticket, At: d.now, About: about, Closable: d.event.Can.Close}
	if about[0].reason().rule().approves {
		q.Offer = d.offer()
		q.IsForNewTask = d.approval() == nil
	}
	return q
}

// question words the dialog. It offers the first reason's choices, since those suit all that follow it.
func (d *decision) question(reasons []Reason) *Question {
	rule := reasons[0].rule()
	if rule.ask != nil {
		return rule.ask(d, reasons)
	}
	q := &Question{Text: sentence(facts(reasons)) + " " + d.requestCost() + rule.question}
	if d.inAgent() {
		agent := d.mentionOfAgent()
		q.Text = "In " + agent.Words + ": " + q.Text
		q.Mentions = []Mention{agent}
	}
	for _, option := range rule.options {
		if (option.Choice != CompactNow || d.event.Can.Compact) && (option.Choice != CompactFirst || !d.lacks().Slash) {
			q.Options = append(q.Options, option)
		}
	}
	return q
}

// requestCost says what the loop's requests have been costing, if they have a price.
func (d *decision) requestCost() string {
	pace := d.loop.Pace
	if pace.USD == 0 {
		return ""
	}
	text := "Its latest requests cost about " + roughly(pace.USD/pace.Requests) + " each"
	if d.session.Billing == OnPlan {
		text += " at list prices"
	}
	return text + ". "
}

// closeMootQuestion closes the open question once nothing waits for its answer.
func (d *decision) closeMootQuestion() {
	s := d.session
	q := s.Asking
	if q == nil || !q.Closable {
		return
	}
	// A hook's dialog ends with the hook. Whatever else waits for the answer then asks anew.
	isLost := d.lacks().RequestGate && s.Tickets[q.ID] == nil
	for _, t := range s.Tickets {
		// An agent that was queued for lack of an answer would still gain by a late one.
		queuedMeanwhile := t.Kind == AgentGate && t.Queued && !t.Approved && q.isAboutAgents()
		if !isLost && (queuedMeanwhile || slices.ContainsFunc(t.Asked, q.settles)) {
			return
		}
	}
	s.Asking = nil
	d.verdict.Moot = true
	d.verdict.Wake = true
	d.record(WhatAnswer, q.About[0].reason()).Detail = string(Moot)
}

// settles reports whether the answer to the question is also the answer to this reason.
func (q *Asking) settles(a Asked) bool { return a.Cover.Condition == q.About[0].Cover.Condition }

// isAboutAgents reports whether the question is whether to start new agents.
func (q *Asking) isAboutAgents() bool {
	first := q.About[0]
	return first.reason().rule().LiftGroup == AgentLimits || first.Cover.Condition == agentCounts
}
