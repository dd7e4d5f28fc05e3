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

// answered takes in what came of the open question, for every ticket that waits on the same condition.
func (d *decision) answered() {
	s := d.session
	q := s.Asking
	if q == nil || q.ID != d.event.Ticket {
		return
	}
	s.Asking = nil
	d.verdict.Wake = true
	choice := d.event.Choice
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
	settled := func(a Asked) bool { return a.Cover.Condition == q.About[0].Cover.Condition }
	for _, t := range s.Tickets {
		if slices.ContainsFunc(t.Asked, settled) {
			t.setAnswer(choice)
		}
	}
}

// keepAnswer makes a choice stand for as long as it should.
func (d *decision) keepAnswer(asked Asked, choice Choice) {
	rule := rulesByName[asked.Rule]
	reach := asked.Cover
	switch choice {
	case CompactLater:
		d.session.CompactAfterTurn = true
		d.grant(rule, reach)
	case Yes:
		d.grant(rule, reach)
	case Typed:
		if rule.restart != nil {
			d.grant(rule, reach)
		}
	case Queue:
		reach.Until = d.now.Add(d.policy.Window)
		put(&d.session.Answers, reach.Condition, Answer{asked.Rule, Queue, reach})
	case No, Dismissed:
		// A person who cancels a prompt and sends another is asked again. A declined stop lasts until their next prompt.
		if rule.declined == Drop {
			return
		}
		reach.Until = time.Time{}
		if rule.declined == Refuse {
			reach.Until = d.now.Add(d.policy.Window)
		}
		put(&d.session.Answers, reach.Condition, Answer{asked.Rule, No, reach})
	}
}

// grant carries out a yes.
func (d *decision) grant(rule *Rule, reach cover) {
	if rule.restart != nil {
		rule.restart(d, d.session.loop(reach.Loop))
	} else {
		put(&d.session.Answers, reach.Condition, Answer{rule.Name, Yes, reach})
	}
	for id, loop := range d.session.Loops {
		if loop.Stop != nil && loop.Stop.Rule == rule.Name && id == cmp.Or(reach.Loop, id) {
			loop.Stop = nil
		}
	}
}

// setAnswer gives a waiting ticket its answer.
func (t *Ticket) setAnswer(choice Choice) {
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
