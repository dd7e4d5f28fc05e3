package guard

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/words"
)

// Verb is what a person orders.
type Verb string

// The verbs. Pause is Allow for everything.
const (
	AllowVerb  Verb = "allow"
	PauseVerb  Verb = "pause"
	ResumeVerb Verb = "resume"
	StopVerb   Verb = "stop"
	// PriorityVerb is for one session only.
	PriorityVerb Verb = "priority"
)

// Order is a person's override, for one session or for all.
type Order struct {
	Serial    int64     `json:"serial,omitempty"`
	Verb      Verb      `json:"verb"`
	LiftGroup LiftGroup `json:"scope,omitempty"`
	Until     time.Time `json:"until,omitzero"`
	Priority  Priority  `json:"priority,omitempty"`
	// At is when a stop for every machine was given. One that arrives late spares the sessions opened since.
	At time.Time `json:"at,omitzero"`
}

const (
	defaultLift = 10 * time.Minute
	longestLift = 7 * day
	// ordersKept is how many orders a resting session may miss.
	ordersKept = 8
)

// ErrNotAPerson refuses an order. It does not say how to give one: a model may be reading.
var ErrNotAPerson = errors.New(
	"only a person can do this, and it came from inside a guarded session or from a plugin")

// IsOrder reports whether a command's first word is an order's verb.
func IsOrder(word string) bool {
	return slices.Contains([]Verb{AllowVerb, PauseVerb, ResumeVerb, StopVerb, PriorityVerb}, Verb(strings.ToLower(word)))
}

// ParseOrder reads `allow [agents|context] [TIME]`, `pause [TIME]`, `resume`, `stop` or `priority LEVEL`.
// An error about what follows the verb ends with the verb's usage, to which a caller may add.
func ParseOrder(args []string, now time.Time) (Order, error) {
	if len(args) == 0 || !IsOrder(args[0]) {
		return Order{}, errors.New("an order begins with allow, pause, resume, stop or priority")
	}
	o := Order{Verb: Verb(strings.ToLower(args[0]))}
	rest := args[1:]
	if o.Verb == PriorityVerb {
		return parsePriorityOrder(rest)
	}
	if o.Lifts() {
		o.LiftGroup = AllLimits
		o.Until = now.Add(defaultLift)
	}
	if o.Verb == AllowVerb && len(rest) > 0 {
		group := LiftGroup(strings.ToLower(rest[0]))
		if group == "agent" {
			group = AgentLimits
		}
		if slices.Contains(liftableGroups, group) {
			o.LiftGroup = group
			rest = rest[1:]
		}
	}
	if o.Lifts() && len(rest) > 0 {
		text := strings.Join(rest, " ")
		span, ok := words.ParseSpan(text, time.Minute)
		if !ok || span <= 0 || span > longestLift {
			const format = "%.40q is not a number of minutes, or a time such as 2h, above 0 and up to %s; use: %s"
			return Order{}, fmt.Errorf(format, text, words.Duration(longestLift), o.usage())
		}
		o.Until = now.Add(span)
		rest = nil
	}
	if len(rest) > 0 {
		return Order{}, fmt.Errorf("%.40q is not expected here; use: %s", rest[0], o.usage())
	}
	return o, nil
}

var liftableGroups = []LiftGroup{AllLimits, AgentLimits, ContextLimits}

// Lifts reports whether the order lifts limits.
func (o Order) Lifts() bool { return o.Verb == AllowVerb || o.Verb == PauseVerb }

// NeedsPerson reports whether the order may loosen something. Anyone may stop work, or lower its priority.
func (o Order) NeedsPerson() bool { return o.Verb != StopVerb && o.Priority != Low }

func (o Order) usage() string {
	switch o.Verb {
	case AllowVerb:
		return "allow [agents|context] [TIME]"
	case PauseVerb:
		return "pause [TIME]"
	}
	return string(o.Verb)
}

// Outcome says what the order did, where being "in this session" or the like.
func (o Order) Outcome(where string, now time.Time) string {
	switch o.Verb {
	case PriorityVerb:
		return o.Priority.outcome(where)
	case PauseVerb:
		return "The guard is off " + where + " until " + words.Clock(o.Until, now) + "."
	case ResumeVerb:
		return "The limits are in force " + where + ". Fuses, stops and declined questions are cleared."
	case StopVerb:
		return "All work that is running " + where + " stops at its next request. An agent first reports what it has done."
	}
	return fmt.Sprintf("%s are lifted %s until %s.", o.LiftGroup.Title(), where, words.Clock(o.Until, now))
}

// Correction follows the Outcome of a pause, which someone in a hurry takes for a pause of the work. stop is the
// command that they would have wanted.
func (o Order) Correction(stop string) string {
	if o.Verb != PauseVerb {
		return ""
	}
	return " The work is not paused: it goes on with no limits. To stop it, use `" + stop + "`."
}

// Title names the group at the start of a sentence.
func (g LiftGroup) Title() string {
	switch g {
	case AgentLimits:
		return "The agent limits"
	case ContextLimits:
		return "The context limits"
	}
	return "All limits"
}

// Record is the order's row in the journal.
func (o Order) Record(session string, now time.Time) Record {
	detail := strings.TrimSpace(string(o.Verb) + " " + string(o.LiftGroup) + string(o.Priority))
	return Record{Time: now, Session: ShortID(session), What: WhatOverride, Detail: detail}
}
