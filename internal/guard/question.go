package guard

import (
	"cmp"
	"fmt"
	"maps"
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

// Answer is a choice that still stands.
type Answer struct {
	Rule   string `json:"rule"`
	Choice Choice `json:"choice"`
	Cover  cover  `json:"cover"`
}

// gathering is how long a question about agents waits for more of them, so that it can say how many there are.
const gathering = 300 * time.Millisecond

func (d *decision) standing(condition string) Choice {
	answer := d.session.Answers[condition]
	if until := answer.Cover.Until; !until.IsZero() && !d.now.Before(until) {
		return ""
	}
	return answer.Choice
}

// unanswered reports whether nobody is there to answer after all.
func (d *decision) unanswered() bool {
	q := d.session.Asking
	if q != nil && !q.Overdue && !within(q.At, d.now, d.Ask) {
		q.Overdue = true
		d.record(WhatAnswer, q.About[0].reason()).Detail = string(Unanswered)
	}
	return !d.session.attended() || q != nil && q.Overdue
}

// ask holds the ticket, and opens a question unless one is open.
func (d *decision) ask(t *Ticket, reasons []Reason) {
	t.Rule, t.Asked = reasons[0].Rule, nil
	for _, r := range reasons {
		t.Asked = append(t.Asked, Asked{r.Rule, r.Fact, r.cover})
	}
	if q := d.session.Asking; q != nil {
		d.hold(t, q.At.Add(d.Ask).Sub(d.now))
		return
	}
	if d.Kind == AgentGate && (within(t.Since, d.now, gathering) || d.loop.Requesting && within(t.Since, d.now, responseTimeout)) {
		d.hold(t, gathering)
		return
	}
	d.hold(t, d.Ask)
	d.session.Asking = &Asking{ID: d.Ticket, At: d.now, About: t.Asked}
	d.verdict.Action, d.verdict.Question = Ask, question(reasons, d.stakes())
	if d.Loop != mainLoop {
		d.verdict.Question.Text = fmt.Sprintf("In agent %d: %s", d.loop.Number, d.verdict.Question.Text)
		d.verdict.Question.Options = slices.DeleteFunc(d.verdict.Question.Options, func(o Option) bool { return o.Choice == CompactLater })
	}
	d.record(string(Ask), reasons[0])
}

// question words the dialog. It offers the first reason's choices, since those suit all that follow it.
func question(reasons []Reason, stakes string) *Question {
	rule := ruleNamed[reasons[0].Rule]
	return &Question{Text: sentence(facts(reasons)) + " " + stakes + rule.question, Options: slices.Clone(rule.options)}
}

// stakes says how many agents wait on the answer, and what agents have been costing.
func (d *decision) stakes() string {
	if d.Kind != AgentGate {
		return ""
	}
	waiting := 0
	for _, t := range d.session.Tickets {
		if t.Kind == AgentGate && !t.Queued || t.Kind == AgentGate && t.Asked != nil {
			waiting++
		}
	}
	cost := words.Tokens(d.agentTokens()) + " tokens"
	if usd := d.pool.agentUSD(d.now, d.Window) + d.session.Batch.AgentUSD; d.session.Billing != OnPlan && usd > 0 {
		cost += " (" + words.Estimate(usd) + ")"
	}
	return agentStakes(waiting, cost, d.Window)
}

func agentStakes(waiting int, cost string, window time.Duration) string {
	return fmt.Sprintf("%s waiting to start. Agents have processed %s in the last %s. ", words.Count(waiting, "agent is", "agents are"), cost, words.Duration(window))
}

func (d *decision) answered() {
	s := d.session
	q := s.Asking
	if q == nil || q.ID != d.Ticket {
		return
	}
	s.Asking, d.verdict.Wake = nil, true
	choice := d.Choice
	if !slices.Contains([]Choice{Yes, No, Queue, CompactFirst, CompactLater, Typed, Dismissed, Unanswered}, choice) {
		choice = Unavailable
	}
	d.record(WhatAnswer, q.About[0].reason()).Detail = string(choice)
	if choice == Unavailable || choice == Unanswered {
		s.CannotAsk = true
		return
	}
	maps.DeleteFunc(s.Answers, func(condition string, _ Answer) bool { return d.standing(condition) == "" })
	for _, asked := range q.About {
		d.keepAnswer(asked, choice)
	}
	for _, t := range s.Tickets {
		if slices.ContainsFunc(t.Asked, func(a Asked) bool { return a.Cover.Condition == q.About[0].Cover.Condition }) {
			t.take(choice)
		}
	}
}

// keepAnswer makes a choice stand for as long as it should.
func (d *decision) keepAnswer(asked Asked, choice Choice) {
	rule, reach := ruleNamed[asked.Rule], asked.Cover
	switch choice {
	case CompactLater:
		d.session.CompactAfterTurn = true
		d.grant(asked.Rule, reach)
	case Yes:
		d.grant(asked.Rule, reach)
	case Typed:
		if rule.restart != nil {
			d.grant(asked.Rule, reach)
		}
	case Queue:
		reach.Until = d.now.Add(d.Window)
		put(&d.session.Answers, reach.Condition, Answer{asked.Rule, Queue, reach})
	case No, Dismissed:
		// A person who cancels a prompt and sends another is asked again. A no that stops stands until they speak.
		if rule.declined == Drop {
			return
		}
		reach.Until = time.Time{}
		if rule.declined == Refuse {
			reach.Until = d.now.Add(d.Window)
		}
		put(&d.session.Answers, reach.Condition, Answer{asked.Rule, No, reach})
	}
}

// grant carries out a yes.
func (d *decision) grant(name string, reach cover) {
	if restart := ruleNamed[name].restart; restart != nil {
		restart(d, d.session.loop(reach.Loop))
	} else {
		put(&d.session.Answers, reach.Condition, Answer{name, Yes, reach})
	}
	for id, loop := range d.session.Loops {
		if loop.Stop != nil && loop.Stop.Rule == name && id == cmp.Or(reach.Loop, id) {
			loop.Stop = nil
		}
	}
}

// take gives a waiting ticket its answer.
func (t *Ticket) take(choice Choice) {
	switch choice {
	case Yes, Queue, CompactLater:
		t.Asked = nil
	default:
		t.Choice = choice
	}
}

// forgetAnswers drops the standing answers that match.
func (s *Session) forgetAnswers(matches func(Answer) bool) {
	maps.DeleteFunc(s.Answers, func(_ string, a Answer) bool { return matches(a) })
}
