package guard

import (
	"maps"
	"strings"
	"time"

	"agent-guard/internal/words"
)

// An alert is word for a person who may be away: of a question, a park, a stop or a resumption. Many loops and
// sessions meet the same event, so the pool remembers which events have been told.

// AlertKind is the kind of event of which an alert tells.
type AlertKind string

// The kinds.
const (
	QuestionAlert AlertKind = "question"
	ParkAlert     AlertKind = "park"
	StopAlert     AlertKind = "stop"
	ResumeAlert   AlertKind = "resume"
)

// Alert is word of one event. Its text does not name the session.
type Alert struct {
	Kind AlertKind
	Text string
	// ToTerminal and ToCommand say where it is still to be told: at this session's terminal, and to NOTIFY.
	ToTerminal, ToCommand bool
}

// Alerted is an event that has been told. Until that time, more of the same is no news.
type Alerted struct {
	Until time.Time `json:"until"`
	// AtTerminal means that a terminal has told of it. A headless session has none, so the next one may.
	AtTerminal bool `json:"at_terminal,omitempty"`
}

const (
	// sameStop is the longest gap between stops that are one event.
	sameStop = time.Hour
	// sameWall is that for the sessions which a script starts one after another, to be stopped for the same cause.
	sameWall = 6 * time.Hour
	// sameResumption is how long the loops that were parked together may take to leave.
	sameResumption = 10 * time.Minute
	// alertedLimit bounds the events that the pool remembers. While it is full, only questions are told.
	alertedLimit = 64
)

// alertOnce tells of the event that has this key, wherever it has not been told yet.
func (d *decision) alertOnce(key string, quietUntil time.Time, kind AlertKind, text string) {
	attended := d.event.Attended
	if d.event.Source.Run != "" && !attended {
		// A job tells of its run's outcome itself.
		return
	}
	maps.DeleteFunc(d.pool.Alerted, func(_ string, a Alerted) bool {
		return !d.now.Before(a.Until) || !within(a.Until, d.now, longestLift)
	})
	past, isTold := d.pool.Alerted[key]
	if !isTold && len(d.pool.Alerted) >= alertedLimit {
		return
	}
	if toTerminal := attended && !past.AtTerminal; toTerminal || !isTold {
		d.verdict.Alert = &Alert{Kind: kind, Text: text, ToTerminal: toTerminal, ToCommand: !isTold}
	}
	if isTold && kind != StopAlert {
		quietUntil = past.Until
	}
	put(&d.pool.Alerted, key, Alerted{Until: quietUntil, AtTerminal: attended || past.AtTerminal})
}

// personJustTyped reports whether the event is a prompt of theirs, so that they see whatever comes of it.
func (d *decision) personJustTyped() bool {
	return d.event.Kind == PromptGate && d.event.Origin == FromPerson
}

// alertOfQuestion tells of a question that this event has opened for the first time.
func (d *decision) alertOfQuestion() {
	q := d.session.Asking
	if d.verdict.Question == nil || q == nil || q.Overdue || !q.At.Equal(d.now) || d.personJustTyped() {
		return
	}
	text := "A question waits for you. " + d.verdict.Question.Text
	d.verdict.Alert = &Alert{Kind: QuestionAlert, Text: text, ToTerminal: true, ToCommand: true}
}

// windowKey names the park, or the resumption, of all the sessions that wait for one window of one plan.
func (d *decision) windowKey(kind AlertKind, p *Parking) string {
	return string(kind) + " " + p.Window + " " + d.session.Account
}

// quietUntil is the usual time, except that work of low priority, which parks as a matter of course, is told daily.
func (d *decision) quietUntil(p *Parking, usual time.Time) time.Time {
	if p.Window == forRoom {
		return d.now.Add(day)
	}
	return usual
}

func (d *decision) alertOfPark(p *Parking, r Reason) {
	text := "Work is parked, and will go on by itself: " + r.Fact + "."
	if p.Window == forRoom {
		text += " There should be room by " + words.Clock(p.Until, d.now) + "."
	} else {
		delete(d.pool.Alerted, d.windowKey(ResumeAlert, p))
	}
	d.alertOnce(d.windowKey(ParkAlert, p), d.quietUntil(p, p.Until), ParkAlert, text)
}

// resume notes that nothing parks the ticket any more. That is news unless it is the person's own doing.
func (d *decision) resume(t *Ticket) {
	if d.loop.Stop != nil {
		return
	}
	p := t.Parking
	park := d.windowKey(ParkAlert, p)
	isLifted := d.session.lifted(rulesByName[t.Rule].LiftGroup, d.now)
	d.record(WhatResume, Reason{Rule: t.Rule})
	text := "Parked work is going on again, as there is room for it."
	switch {
	case p.Window == forRoom:
		if isLifted || d.session.priority() != Low {
			return
		}
	case isLifted:
		// If the work parks again when the lift ends, they may have left.
		delete(d.pool.Alerted, park)
		return
	case d.loop.Release != nil:
		return
	default:
		delete(d.pool.Alerted, park)
		text = "Parked work is going on again, as the " + WindowName(p.Window) + " window has room."
	}
	d.alertOnce(d.windowKey(ResumeAlert, p), d.quietUntil(p, d.now.Add(sameResumption)), ResumeAlert, text)
}

// stopKeys begins the key of each stop in the session, its forks and its child processes.
func (d *decision) stopKeys() string { return "stop " + d.session.BudgetKeeper() + " " }

// alertOfStop tells of a stop or a wind-down that begins, unless the person has ordered or chosen it.
func (d *decision) alertOfStop(r Reason) {
	if r.rule().ordered || d.standing(r.cover.Condition) == No || d.personJustTyped() {
		return
	}
	key := d.stopKeys() + r.Rule
	quiet := sameStop
	text := "Work is being stopped: " + r.Fact + "."
	switch {
	case d.inAgent() && r.rule().perLoop:
		key += " agent"
		text = "An agent is being stopped, while the rest goes on: " + r.Fact + "."
	case !d.event.Attended && d.session.Lineage.Depth == 0 && r.rule().causeIsShared:
		key = "wall " + r.Rule + " " + d.session.Account
		quiet = sameWall
		text = "Unattended work is being stopped: " + r.Fact + "."
	}
	d.alertOnce(key, d.now.Add(quiet), StopAlert, text)
}

// forgetStopAlerts makes the next stop news again, once a person has let the work go on.
func (d *decision) forgetStopAlerts() {
	if d.root != d.original {
		// A child process hears of an order after its root, which may have been stopped again since.
		return
	}
	maps.DeleteFunc(d.pool.Alerted, func(key string, _ Alerted) bool { return strings.HasPrefix(key, d.stopKeys()) })
}
