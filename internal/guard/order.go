package guard

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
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
)

// Order is a person's override, for one session or for all.
type Order struct {
	Serial    int64     `json:"serial,omitempty"`
	Verb      Verb      `json:"verb"`
	LiftGroup LiftGroup `json:"scope,omitempty"`
	Until     time.Time `json:"until,omitzero"`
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
var ErrNotAPerson = errors.New("only a person can do this, and it came from inside a guarded session or from a plugin")

// IsOrder reports whether a command's first word is an order's verb.
func IsOrder(word string) bool {
	return slices.Contains([]Verb{AllowVerb, PauseVerb, ResumeVerb, StopVerb}, Verb(strings.ToLower(word)))
}

// ParseOrder reads `allow [agents|context] [MINUTES]`, `pause [MINUTES]`, `resume` or `stop`.
func ParseOrder(args []string, now time.Time) (Order, error) {
	if len(args) == 0 || !IsOrder(args[0]) {
		return Order{}, errors.New("an order begins with allow, pause, resume or stop")
	}
	o, rest := Order{Verb: Verb(strings.ToLower(args[0]))}, args[1:]
	if o.Lifts() {
		o.LiftGroup, o.Until = AllLimits, now.Add(defaultLift)
		if len(rest) > 0 && o.Verb == AllowVerb {
			if scope := LiftGroup(strings.ToLower(rest[0])); slices.Contains([]LiftGroup{AllLimits, AgentLimits, ContextLimits}, scope) {
				o.LiftGroup, rest = scope, rest[1:]
			}
		}
		if len(rest) > 0 {
			minutes, err := strconv.ParseFloat(rest[0], 64)
			if inRange := minutes > 0 && minutes <= longestLift.Minutes(); err != nil || !inRange {
				return Order{}, fmt.Errorf("%.40q is not a number of minutes above 0 and up to %.0f; use: %s", rest[0], longestLift.Minutes(), o.usage())
			}
			o.Until, rest = now.Add(time.Duration(minutes*float64(time.Minute))), rest[1:]
		}
	}
	if len(rest) > 0 {
		return Order{}, fmt.Errorf("%.40q is not expected here; use: %s", rest[0], o.usage())
	}
	return o, nil
}

// Lifts reports whether the order lifts limits.
func (o Order) Lifts() bool { return o.Verb == AllowVerb || o.Verb == PauseVerb }

func (o Order) usage() string {
	return string(o.Verb) + map[Verb]string{AllowVerb: " [agents|context] [MINUTES]", PauseVerb: " [MINUTES]"}[o.Verb]
}

// Outcome says what the order did, where being "in this session" or the like.
func (o Order) Outcome(where string, now time.Time) string {
	switch o.Verb {
	case ResumeVerb:
		return "The limits are in force " + where + ". Fuses, stops and declined questions are cleared."
	case StopVerb:
		return "Every loop that is alive " + where + " stops at its next request; an agent first gets one to hand back its work."
	}
	return fmt.Sprintf("%s are lifted %s until %s.", o.LiftGroup.Limits(), where, words.Clock(o.Until, now))
}

// Limits names the scope's limits at the start of a sentence.
func (s LiftGroup) Limits() string {
	return map[LiftGroup]string{AllLimits: "All limits", AgentLimits: "The agent limits", ContextLimits: "The context limits"}[s]
}

// Record is the order's row in the journal.
func (o Order) Record(session string, now time.Time) Record {
	return Record{Time: now, Session: ShortID(session), What: WhatOverride, Detail: strings.TrimSpace(string(o.Verb) + " " + string(o.LiftGroup))}
}

// Give hands an order to every session. Each carries it out at its next event.
func (p *Pool) Give(o Order, now time.Time) {
	if p.pass(o, now); o.Verb == StopVerb {
		p.LastStop = Order{Serial: p.lastOrder(), Verb: StopVerb, At: now}
	} else if o.Verb == ResumeVerb && p.LastStop.Verb == StopVerb {
		p.LastStop.Verb = ResumeVerb
	}
}

func (p *Pool) pass(o Order, now time.Time) {
	o.Serial = max(p.lastOrder()+1, now.UnixMicro())
	p.Orders = append(p.Orders[max(0, len(p.Orders)-ordersKept+1):], o)
}

func (p *Pool) lastOrder() int64 {
	if len(p.Orders) == 0 {
		return 0
	}
	return p.Orders[len(p.Orders)-1].Serial
}

// Give carries out an order in one session, from outside it.
func (s State) Give(policy *Policy, o Order, now time.Time) {
	d := s.outside(policy, now)
	d.followOrders(false)
	d.carryOut(o)
}

// outside is a decision about the session that no event of its own brought about.
func (s State) outside(policy *Policy, now time.Time) *decision {
	d := &decision{Policy: policy, Event: &Event{Session: s.Session.ID}, now: now, session: s.Session, root: s.Session, pool: s.Pool}
	d.loop = s.Session.loop(mainLoop)
	return d
}

// followOrders carries out the pool's new orders. A stop is only for the loops that were alive.
func (d *decision) followOrders(opening bool) {
	for _, o := range d.pool.Orders {
		if o.Serial > d.session.Order && (o.Verb != StopVerb || !opening && (o.At.IsZero() || d.session.Opened.Before(o.At))) {
			// A child must not refill its root's budget for an order that the root has long carried out.
			root := d.root
			d.root = d.session
			d.carryOut(o)
			d.root = root
		}
	}
	d.session.Order = d.pool.lastOrder()
	if d.root != d.session && d.root.loop(mainLoop).Halted {
		d.session.loop(mainLoop).Halted = true
	}
}

func (d *decision) carryOut(o Order) {
	s := d.session
	d.verdict.Wake = true
	switch o.Verb {
	case StopVerb:
		s.Lifts = nil
		for _, loop := range s.Loops {
			loop.Halted = true
			if loop.Stop != nil {
				loop.Stop.Left = 0
			}
		}
		return
	case ResumeVerb:
		s.Lifts, s.FusedAt, s.RefusedStarts = nil, time.Time{}, nil
		s.forgetAnswers(func(a Answer) bool { return a.Choice == No })
	default:
		put(&s.Lifts, o.LiftGroup, o.Until)
		if o.LiftGroup != AllLimits {
			return
		}
	}
	for _, loop := range s.Loops {
		loop.Halted = false
	}
	d.personSpoke()
}

func (s *Session) lifted(scope LiftGroup, now time.Time) bool {
	return scope != NeverLifted && (now.Before(s.Lifts[scope]) || now.Before(s.Lifts[AllLimits]))
}

// command carries out an order that was given inside the session.
func (d *decision) command() { d.obey(d.Text) }

func (d *decision) obey(args string) {
	o, err := ParseOrder(strings.Fields(args), d.now)
	byPerson := d.Origin == FromPerson || d.Origin == FromHeadless && d.session.Lineage.Depth == 0
	if err == nil && !byPerson && o.Verb != StopVerb {
		err = ErrNotAPerson
	}
	if err != nil {
		d.verdict.Action, d.verdict.Text = Refuse, err.Error()
		return
	}
	d.carryOut(o)
	d.verdict.Text = o.Outcome("in this session", d.now)
	d.verdict.Records = append(d.verdict.Records, o.Record(d.Session, d.now))
}
