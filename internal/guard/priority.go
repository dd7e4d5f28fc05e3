package guard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Priority is how a session's work ranks against that of the others. The empty one counts as Normal.
type Priority string

// The priorities.
const (
	Low    Priority = "low"
	Normal Priority = "normal"
	High   Priority = "high"
)

// ParsePriority reads a priority in any letter case.
func ParsePriority(text string) (p Priority, ok bool) {
	p = Priority(strings.ToLower(text))
	return p, slices.Contains([]Priority{Low, Normal, High}, p)
}

// Above reports whether the priority is higher than the other.
func (p Priority) Above(other Priority) bool {
	return p == High && other != High || p != Low && other == Low
}

// Ranking is where a session's priority comes from.
type Ranking struct {
	// Ordered is what a person ordered for this session. It outranks Given.
	Ordered Priority `json:"ordered,omitempty"`
	// Given comes from the settings, or from an order to the session from which this one descends.
	Given Priority `json:"given,omitempty"`
	// Ceiling is the priority of the session from inside which this one was started, if it was. A model may have
	// written its variables, so they cannot raise it above that.
	Ceiling Priority `json:"ceiling,omitempty"`
}

func (s *Session) priority() Priority { return cmp.Or(s.Ranking.Ordered, s.Ranking.Given, Normal) }

// reviewRanking brings the session's priority up to date. An order outlasts the process, unless the session is taken
// up under another setting or from inside another session.
func (d *decision) reviewRanking(opening bool) {
	r := &d.session.Ranking
	if opening {
		r.Ceiling = ""
		if d.parent != nil {
			r.Ceiling = d.parent.priority()
		}
	}
	given := d.policy.Priority
	if r.Ceiling != "" && given.Above(r.Ceiling) {
		given = r.Ceiling
	}
	if above := cmp.Or(d.top, d.root); d.root != d.original {
		given = cmp.Or(above.Ranking.Ordered, given)
	}
	if given == Normal {
		given = ""
	}
	if opening && (d.parent != nil || given != r.Given) {
		r.Ordered = ""
	}
	r.Given = given
}

// parsePriorityOrder reads what follows `priority`.
func parsePriorityOrder(args []string) (Order, error) {
	const usage = "use: priority high|normal|low"
	if len(args) == 0 {
		return Order{}, errors.New("the priority is missing; " + usage)
	}
	text := strings.Join(args, " ")
	priority, ok := ParsePriority(text)
	if !ok {
		return Order{}, fmt.Errorf("%.40q is not a priority; %s", text, usage)
	}
	return Order{Verb: PriorityVerb, Priority: priority}, nil
}

// outcome says what an order for the priority did, where being "in this session" or the like.
func (p Priority) outcome(where string) string {
	text := fmt.Sprintf("Work %s now has %s priority.", where, p)
	switch p {
	case High:
		return text + " Its agents go first in the queue, and one of them runs even when all slots are taken."
	case Low:
		return text + " Its agents go last in the queue. On a plan, it parks while a window is ahead of an even pace."
	}
	return text
}

// The rest is what priority means for slots.

// findsSpareSlot reports whether the event's agent may run beside the limit. A session of high priority in which no
// agent runs has such a slot. There are as many of them as of the shared ones.
func (d *decision) findsSpareSlot() bool {
	return d.session.priority() == High && d.pool.heldBy(d.session.ID) == 0 && d.pool.spares() < d.policy.AgentMax
}

// needsSpareSlot reports whether an agent that has passed the gate finds no shared slot.
func (d *decision) needsSpareSlot(t *Ticket) bool {
	if !d.findsSpareSlot() || d.pool.canLend(d.lender()) {
		return false
	}
	place := d.placeInQueue()
	place.Since = t.Since
	return d.pool.takenBefore(place) >= place.Limit
}

// goesFirstUnasked reports whether only other sessions' agents stand in the way of that many of high priority.
func (d *decision) goesFirstUnasked(wanted, limit int64) bool {
	return d.session.priority() == High && d.pool.heldBy(d.session.ID)+wanted <= limit
}

func countSlots(slots []Slot, matches func(Slot) bool) (n int64) {
	for _, slot := range slots {
		if matches(slot) {
			n++
		}
	}
	return n
}

func (p *Pool) heldBy(session string) int64 {
	return countSlots(p.Slots, func(s Slot) bool { return s.Session == session })
}

func (p *Pool) sparesHere() int64 { return countSlots(p.Slots, func(s Slot) bool { return s.Spare }) }
func (p *Pool) spares() int64     { return p.sparesHere() + p.Elsewhere.Spares }

// owedASlot returns the waiter who goes even before those of high priority, or nil. That is the first of the others
// while none of theirs runs, so that they are never starved.
func (p *Pool) owedASlot() *Slot {
	isOther := func(s Slot) bool { return s.Priority != High }
	first := slices.IndexFunc(p.Queue, isOther)
	if first < 0 || slices.ContainsFunc(p.Slots, isOther) {
		return nil
	}
	return &p.Queue[first]
}

// SlotsShown is the limit against which the running agents are shown.
func (p *Pool) SlotsShown(policy *Policy) int64 {
	return policy.slotsShown(p.Running()-p.spares()) + p.spares()
}
