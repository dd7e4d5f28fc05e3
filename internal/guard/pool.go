package guard

import (
	"slices"
	"time"
)

// Pool is what sessions share. The zero value is an empty one. Tool calls and
// requests read it; they change it only in batches.
type Pool struct {
	Slots []Slot `json:"slots,omitempty"`
	// Queue is in the order of admission.
	Queue []Slot `json:"queue,omitempty"`

	Starts Moments `json:"starts,omitempty"`
	// ApprovedStarts is the part of Starts that a person said yes to.
	ApprovedStarts Moments `json:"approved_starts,omitempty"`
	// Wakes is the unattended prompts to dormant conversations.
	Wakes       Moments `json:"wakes,omitempty"`
	AgentTokens Series  `json:"agent_tokens,omitempty"`
	AgentUSD    Series  `json:"agent_usd,omitempty"`
	// Daily is the metered spend of unattended sessions.
	Daily Series `json:"daily,omitempty"`
	// Unpriced is the unattended work on models without a price.
	Unpriced Unpriced `json:"unpriced,omitzero"`
	// LongestWindow is the longest WINDOW_SECONDS in use, if that is above the usual, and when it was last used.
	LongestWindow     time.Duration `json:"longest_window,omitempty"`
	LongestWindowUsed time.Time     `json:"longest_window_used,omitzero"`

	// AgentCosts is by family of models.
	AgentCosts map[string]*AgentCosts `json:"agent_costs,omitempty"`
	// NextToLeave is when the next loop may leave a park.
	NextToLeave time.Time `json:"next_to_leave,omitzero"`

	// Habits is by setting, and Alerted by event.
	Habits  map[string]Habit   `json:"habits,omitempty"`
	Alerted map[string]Alerted `json:"alerted,omitempty"`

	// Plans is by account.
	Plans  map[string]*Plan `json:"plans,omitempty"`
	Orders []Order          `json:"orders,omitempty"`

	// Elsewhere is the sum of the other machines' usage, as of SyncedAt.
	Elsewhere MachineUsage `json:"elsewhere,omitzero"`
	SyncedAt  time.Time    `json:"synced_at,omitzero"`
	// Disconnected is why the shared store is out of reach, if it is.
	Disconnected string `json:"alone,omitempty"`
	// PublishedAs is the id under which this machine's usage was last published.
	PublishedAs string `json:"published_as,omitempty"`
	// LastStop is the last stop ordered here; its verb is resume once that has been withdrawn.
	LastStop Order `json:"last_stop,omitzero"`
	// Heard is what has been carried out of other machines' stops, by their serial numbers.
	Heard map[int64]Verb `json:"heard,omitempty"`
}

// SlotKey names a slot among all sessions.
type SlotKey struct {
	Session string `json:"session"`
	ID      string `json:"id"`
}

// Slot is a running agent's place in the pool, or a waiting one's place in the queue.
type Slot struct {
	SlotKey
	Lease
	// Lender is the slot of the agent from which this one descends.
	Lender SlotKey `json:"lender,omitzero"`
	// Priority is its session's, unless that is normal. Spare means that the slot lies beside the limit.
	Priority Priority `json:"priority,omitempty"`
	Spare    bool     `json:"spare,omitempty"`

	// The rest matters only in the queue. Limit is the waiter's own AGENT_MAX.
	Since    time.Time `json:"since,omitzero"`
	Attended bool      `json:"attended,omitempty"`
	// InWorkflow means that no turn waits for the agent.
	InWorkflow bool  `json:"in_workflow,omitempty"`
	Limit      int64 `json:"limit,omitempty"`
}

func indexOfSlot(slots []Slot, key SlotKey) int {
	return slices.IndexFunc(slots, func(s Slot) bool { return s.SlotKey == key })
}

// runningHere counts the slots in use on this machine. An agent and the descendant that borrows its slot use one.
func (p *Pool) runningHere() int64 {
	lenders := map[SlotKey]bool{}
	for _, slot := range p.Slots {
		lenders[slot.Lender] = true
	}
	var n int64
	for _, slot := range p.Slots {
		if !lenders[slot.SlotKey] {
			n++
		}
	}
	return n
}

func (p *Pool) canLend(key SlotKey) bool {
	lent := slices.ContainsFunc(p.Slots, func(s Slot) bool { return s.Lender == key })
	return !lent && indexOfSlot(p.Slots, key) >= 0
}

// release frees the slots that match, and hands their borrowers on to their own lenders.
func (p *Pool) release(matches func(Slot) bool) (freed bool) {
	for {
		i := slices.IndexFunc(p.Slots, matches)
		if i < 0 {
			return freed
		}
		gone := p.Slots[i]
		p.Slots = slices.Delete(p.Slots, i, i+1)
		freed = true
		for j := range p.Slots {
			if p.Slots[j].Lender == gone.SlotKey {
				p.Slots[j].Lender = gone.Lender
			}
		}
	}
}

// moveSlots hands one session's slots to another, or its places in the queue.
func moveSlots(slots []Slot, from, to string) {
	for i := range slots {
		for _, key := range []*SlotKey{&slots[i].SlotKey, &slots[i].Lender} {
			if key.Session == from {
				key.Session = to
			}
		}
	}
}

// isBehind gives the order of the queue: by priority, then attended sessions first, and among those the agents for
// which a turn waits, then by arrival.
func (s Slot) isBehind(other Slot) bool {
	if s.Priority != other.Priority {
		return other.Priority.Above(s.Priority)
	}
	if s.Attended != other.Attended {
		return other.Attended
	}
	if s.Attended && s.InWorkflow != other.InWorkflow {
		return s.InWorkflow
	}
	return s.Since.After(other.Since)
}

// position returns where a waiter stands in the queue, or would.
func (p *Pool) position(waiter Slot) int {
	at := slices.IndexFunc(p.Queue, func(s Slot) bool { return s.SlotKey == waiter.SlotKey || s.isBehind(waiter) })
	if at < 0 {
		return len(p.Queue)
	}
	return at
}

// takenBefore counts the shared slots in use once those ahead of the waiter have had their turn.
func (p *Pool) takenBefore(waiter Slot) int64 {
	n := p.Running() - p.spares()
	owed := p.owedASlot()
	isOwed := owed != nil && owed.SlotKey == waiter.SlotKey
	if owed != nil && waiter.Priority == High && n < owed.Limit {
		n++
	}
	for _, queue := range [][]Slot{p.Queue[:p.position(waiter)], p.Elsewhere.Queue} {
		for i := range queue {
			other := &queue[i]
			yields := isOwed && other.Priority == High
			if n < other.Limit && !other.isBehind(waiter) && !yields {
				n++
			}
		}
	}
	return n
}

// enqueue gives a waiter its place, or renews it.
func (p *Pool) enqueue(waiter Slot) {
	i := indexOfSlot(p.Queue, waiter.SlotKey)
	if i < 0 || p.Queue[i].Priority != waiter.Priority {
		p.dequeue(waiter.SlotKey)
		p.Queue = slices.Insert(p.Queue, p.position(waiter), waiter)
	} else if place := &p.Queue[i]; place.Owner != waiter.Owner || !within(place.Seen, waiter.Seen, queueTerm/4) {
		place.Lease = waiter.Lease
	}
}

func (p *Pool) dequeue(key SlotKey) {
	p.Queue = slices.DeleteFunc(p.Queue, func(s Slot) bool { return s.SlotKey == key })
}
