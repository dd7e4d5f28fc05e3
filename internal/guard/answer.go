package guard

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Answer is a choice that still stands.
type Answer struct {
	Rule   string `json:"rule"`
	Choice Choice `json:"choice"`
	Cover  cover  `json:"cover"`
}

// standing returns the choice that stands for a condition, or "".
func (d *decision) standing(condition string) Choice {
	answer := d.session.Answers[condition]
	if until := answer.Cover.Until; !until.IsZero() && !d.now.Before(until) {
		return ""
	}
	return answer.Choice
}

// newAgents is the condition under which a no to a task's agents stands.
const newAgents = "new-agents"

// slowestRejection is how long a dialog that cannot be shown may take to say so. A later failure is a time-out.
const slowestRejection = 10 * time.Second

var (
	yesChoices   = []Choice{Yes, Queue, Cheaper, AfterReset, CompactNow, Always}
	otherChoices = []Choice{No, CompactFirst, Typed, Dismissed, Unanswered}
)

// answered takes in what came of the open question, for every ticket that waits on the same condition.
func (d *decision) answered() {
	if d.event.Choice == Typed {
		d.verdict.Typed = KeepTyped
	}
	if q := d.session.Asking; q != nil && q.ID == d.event.Ticket {
		d.takeAnswer(q, d.event.Choice)
	}
}

func (d *decision) takeAnswer(q *Asking, choice Choice) {
	s := d.session
	s.Asking = nil
	d.verdict.Wake = true
	if !slices.Contains(yesChoices, choice) && !slices.Contains(otherChoices, choice) {
		choice = Unavailable
	}
	choice = d.countAnswer(q, choice)
	d.record(WhatAnswer, q.About[0].reason()).Detail = string(choice)
	switch {
	case choice == Unanswered, choice == Unavailable && !within(q.At, d.now, slowestRejection):
		q.Overdue = true
		q.TimedOut = true
		s.Asking = q
		return
	case choice == Unavailable:
		s.CannotAsk = true
		return
	case choice == Typed && q.About[0].reason().rule().approves && !q.isAboutAgents():
		// Words cannot set a ceiling. The agents stay parked, and the main loop reads them.
		d.verdict.Typed = SendTyped
		return
	}
	d.keepAnswer(q, choice)
	var settled []*Ticket
	for _, t := range s.Tickets {
		isNewAgent := t.Kind == AgentGate && !t.Approved
		if slices.ContainsFunc(t.Asked, q.settles) || isNewAgent && choice == Typed && q.isAboutAgents() {
			t.setAnswer(q, choice)
			settled = append(settled, t)
		}
	}
	if choice == Typed {
		d.routeTypedText(settled)
		if q.isAboutAgents() {
			d.notify("a typed answer starts none of the waiting agents. The model reads it, and can ask for them again.")
		}
	}
}

// routeTypedText sees to it that what the person typed reaches the model, or stays in their hands. A workflow's
// script would swallow it, and a prompt that was held has no model to read it.
func (d *decision) routeTypedText(settled []*Ticket) {
	isRead := false
	for _, t := range settled {
		isRead = isRead || t.Kind != PromptGate && t.Kind != CompactGate && !t.Workflow
		if t.Workflow {
			d.verdict.Typed = SendTyped
		} else if t.Kind == AgentGate {
			d.session.loop(t.Loop).Calling.Overruled = true
		}
	}
	if isRead {
		d.verdict.Typed = ""
	}
}

// keepAnswer makes a choice stand for as long as it should.
func (d *decision) keepAnswer(q *Asking, choice Choice) {
	s := d.session
	maps.DeleteFunc(s.Answers, func(condition string, _ Answer) bool { return d.standing(condition) == "" })
	first := q.About[0]
	isYes := slices.Contains(yesChoices, choice)
	isNo := choice == No || choice == Dismissed
	switch {
	case isYes && first.reason().rule().approves:
		d.approve(q, choice)
	case isNo && q.isAboutAgents() && !first.reason().rule().causeIsLasting:
		put(&s.Answers, newAgents, Answer{Rule: first.Rule, Choice: No})
		return
	case choice == CompactNow:
		s.loop(first.Cover.Loop).OwnCompaction = OwnCompaction{At: d.now, Due: true}
	}
	for _, asked := range q.About {
		rule := asked.reason().rule()
		reach := asked.Cover
		switch {
		case rule.once:
		case rule.approves && isYes:
			d.approveRule(rule, reach, choice)
		case isYes, choice == Typed && rule.restart != nil:
			d.grant(rule, reach)
		case isNo && rule.declined != Drop:
			// A no lasts until the person's next prompt. One who cancels a prompt and sends another is asked again.
			reach.Until = time.Time{}
			put(&s.Answers, reach.Condition, Answer{asked.Rule, No, reach})
		}
	}
}

// approveRule does what an Approval means for one of the rules that asked.
func (d *decision) approveRule(rule *Rule, reach cover, choice Choice) {
	d.session.endStops(rule, "")
	if rule.Name == rulePlan && choice != AfterReset {
		put(&d.session.Answers, reach.Condition, Answer{rule.Name, Yes, reach})
	}
}

// grant carries out a yes.
func (d *decision) grant(rule *Rule, reach cover) {
	if rule.restart != nil {
		rule.restart(d, d.session.loop(reach.Loop))
	} else {
		put(&d.session.Answers, reach.Condition, Answer{rule.Name, Yes, reach})
	}
	d.session.endStops(rule, reach.Loop)
}

// endStops ends the rule's stop of one agent or, if none is named, of every loop.
func (s *Session) endStops(rule *Rule, agent string) {
	for id, loop := range s.Loops {
		if loop.Stop != nil && loop.Stop.Rule == rule.Name && id == cmp.Or(agent, id) {
			loop.Stop = nil
		}
	}
}

// setAnswer gives a waiting ticket its answer.
func (t *Ticket) setAnswer(q *Asking, choice Choice) {
	if !slices.Contains(yesChoices, choice) {
		t.Choice = choice
		return
	}
	t.Asked = nil
	for _, asked := range q.About {
		if asked.reason().rule().once {
			t.Granted = append(t.Granted, asked.Rule)
		}
	}
}

// forgetAnswers drops the standing answers that match.
func (s *Session) forgetAnswers(matches func(Answer) bool) {
	maps.DeleteFunc(s.Answers, func(_ string, a Answer) bool { return matches(a) })
}
