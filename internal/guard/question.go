package guard

import (
	"fmt"
	"slices"
	"time"

	"agent-guard/internal/words"
)

// Choice is what came of a question.
type Choice string

// The choices that a question offers.
const (
	Yes          Choice = "yes"
	No           Choice = "no"
	Queue        Choice = "queue"
	CompactFirst Choice = "compact"
	CompactLater Choice = "compact-later"
)

// The other ways in which a question ends.
const (
	Typed     Choice = "typed"
	Dismissed Choice = "dismissed"
	// Unanswered means that the harness closed the dialog for lack of an answer.
	Unanswered Choice = "unanswered"
	// Unavailable means that the dialog could not be shown.
	Unavailable Choice = "unavailable"
)

// Question is a dialog for the adapter to open. Its answer comes back as an event whose ticket is the gate's.
type Question struct {
	Text    string   `json:"text"`
	Options []Option `json:"options"`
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
}

// Asked is a reason, as it is kept until its answer.
type Asked struct {
	Rule  string `json:"rule"`
	Fact  string `json:"fact"`
	Cover cover  `json:"cover"`
}

func (a Asked) reason() Reason { return Reason{Rule: a.Rule, Fact: a.Fact, cover: a.Cover} }

// gatherTime is how long a question about agents waits for more of them, so that it can say how many there are.
const gatherTime = 300 * time.Millisecond

// canAsk reports whether somebody is there to answer, as far as the last question has shown.
func (d *decision) canAsk() bool {
	// A request that is only reported cannot wait for an answer.
	if d.event.Kind == RequestGate && d.lacks().RequestGate {
		return false
	}
	q := d.session.Asking
	return d.session.attended() && (q == nil || !q.Overdue)
}

// markOverdue notes that the open question has waited ASK_SECONDS.
func (d *decision) markOverdue() {
	q := d.session.Asking
	if q != nil && !q.Overdue && !within(q.At, d.now, d.policy.Ask) {
		q.Overdue = true
		d.record(WhatAnswer, q.About[0].reason()).Detail = string(Unanswered)
	}
}

// ask holds the ticket, and opens a question unless one is open.
func (d *decision) ask(t *Ticket, reasons []Reason) {
	t.Rule = reasons[0].Rule
	t.Asked = nil
	for _, r := range reasons {
		t.Asked = append(t.Asked, Asked{r.Rule, r.Fact, r.cover})
	}
	if q := d.session.Asking; q != nil {
		d.hold(t, q.At.Add(d.policy.Ask).Sub(d.now))
		return
	}
	moreMayCome := d.event.Kind == AgentGate && (within(t.Since, d.now, gatherTime) || d.stillResponding(t))
	if moreMayCome {
		d.hold(t, gatherTime)
		return
	}
	d.hold(t, d.policy.Ask)
	d.session.Asking = &Asking{ID: d.event.Ticket, At: d.now, About: t.Asked}
	q := question(reasons, d.stakes())
	if d.inAgent() {
		q.Text = fmt.Sprintf("In agent %d: %s", d.loop.Number, q.Text)
		q.Options = slices.DeleteFunc(q.Options, func(o Option) bool { return o.Choice == CompactLater })
	}
	d.verdict.Action = Ask
	d.verdict.Question = q
	d.record(string(Ask), reasons[0])
}

// question words the dialog. It offers the first reason's choices, since those suit all that follow it.
func question(reasons []Reason, stakes string) *Question {
	rule := reasons[0].rule()
	return &Question{Text: sentence(facts(reasons)) + " " + stakes + rule.question, Options: slices.Clone(rule.options)}
}

// stakes says how many agents wait on the answer, and what agents have been costing.
func (d *decision) stakes() string {
	if d.event.Kind != AgentGate {
		return ""
	}
	waiting := 0
	for _, t := range d.session.Tickets {
		if t.Kind == AgentGate && (!t.Queued || t.Asked != nil) {
			waiting++
		}
	}
	cost := words.Tokens(d.agentTokens()) + " tokens"
	usd := d.pool.agentUSD(d.now, d.policy.Window) + d.session.Batch.AgentUSD
	if d.session.Billing != OnPlan && usd > 0 {
		cost += " (" + words.Estimate(usd) + ")"
	}
	return agentStakes(waiting, cost, d.policy.Window)
}

func agentStakes(waiting int, cost string, window time.Duration) string {
	const format = "%s waiting to start. Agents have processed %s in the last %s. "
	return fmt.Sprintf(format, agentsAre(int64(waiting)), cost, words.Duration(window))
}
