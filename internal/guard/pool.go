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
	Queue       []Slot  `json:"queue,omitempty"`
	Starts      Moments `json:"starts,omitempty"`
	Wakes       Moments `json:"wakes,omitempty"`
	AgentTokens Series  `json:"agent_tokens,omitempty"`
	AgentUSD    Series  `json:"agent_usd,omitempty"`
	// Daily is the metered spend of unattended sessions.
	Daily  Series           `json:"daily,omitempty"`
	Plans  map[string]*Plan `json:"plans,omitempty"`
	Orders []Order          `json:"orders,omitempty"`

	// Elsewhere is the sum of the other machines' shares, as of SyncedAt. Alone is why they are out of reach, if they are.
	Elsewhere Share     `json:"elsewhere,omitzero"`
	SyncedAt  time.Time `json:"synced_at,omitzero"`
	Alone     string    `json:"alone,omitempty"`
	// PublishedAs is the id under which this machine's share was last published.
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
	Owner Process   `json:"owner"`
	Seen  time.Time `json:"seen"`
	// Lender is the slot of the agent from which this one descends.
	Lender SlotKey `json:"lender,omitzero"`

	// The rest matters only in the queue.
	Since    time.Time `json:"since,omitzero"`
	Attended bool      `json:"attended,omitempty"`
	Limit    int64     `json:"limit,omitempty"`
}

// queueSilence is how long a place in the queue outlasts its last poll. A later poll gets the same place back.
const queueSilence = 20 * time.Second

func find(slots []Slot, key SlotKey) int {
	return slices.IndexFunc(slots, func(s Slot) bool { return s.SlotKey == key })
}

// runningHere counts the slots in use on this machine. An agent and the descendant to which it has lent its slot use one.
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
	return find(p.Slots, key) >= 0 && !slices.ContainsFunc(p.Slots, func(s Slot) bool { return s.Lender == key })
}

// release frees the slots that match, and hands their borrowers on to their own lenders.
func (p *Pool) release(matches func(Slot) bool) (freed bool) {
	for i := slices.IndexFunc(p.Slots, matches); i >= 0; i = slices.IndexFunc(p.Slots, matches) {
		gone := p.Slots[i]
		p.Slots, freed = slices.Delete(p.Slots, i, i+1), true
		for j := range p.Slots {
			if p.Slots[j].Lender == gone.SlotKey {
				p.Slots[j].Lender = gone.Lender
			}
		}
	}
	return freed
}

// place returns where a waiter stands in the queue, or would: attended sessions first, then by arrival.
func (p *Pool) place(waiter Slot) int {
	at := slices.IndexFunc(p.Queue, func(s Slot) bool {
		if s.Attended != waiter.Attended {
			return waiter.Attended
		}
		return s.SlotKey == waiter.SlotKey || s.Since.After(waiter.Since)
	})
	if at < 0 {
		return len(p.Queue)
	}
	return at
}

// taken counts the slots in use once those ahead of the waiter have had their turn.
func (p *Pool) taken(waiter Slot) int64 {
	n := p.Running()
	behind := func(s Slot) bool {
		return s.Attended == waiter.Attended && s.Since.After(waiter.Since) || waiter.Attended && !s.Attended
	}
	for _, ahead := range slices.Concat(p.Queue[:p.place(waiter)], slices.DeleteFunc(slices.Clone(p.Elsewhere.Queue), behind)) {
		if n < ahead.Limit && ahead.SlotKey != waiter.SlotKey {
			n++
		}
	}
	return n
}

func (p *Pool) enqueue(waiter Slot) {
	if i := find(p.Queue, waiter.SlotKey); i < 0 {
		p.Queue = slices.Insert(p.Queue, p.place(waiter), waiter)
	} else if !within(p.Queue[i].Seen, waiter.Seen, queueSilence/4) {
		p.Queue[i].Seen = waiter.Seen
	}
}

func (p *Pool) dequeue(key SlotKey) {
	p.Queue = slices.DeleteFunc(p.Queue, func(s Slot) bool { return s.SlotKey == key })
}

// Machine tells what only the machine knows about the owner of a slot.
type Machine interface {
	Alive(Process) bool
	// Session returns nil for a session that it does not know.
	Session(id string) *Session
}

// Reap frees the slots of dead processes and of silent agents. Call it before any decision that admits an agent.
func (p *Pool) Reap(policy *Policy, machine Machine, now time.Time) {
	p.release(func(slot Slot) bool {
		if !machine.Alive(slot.Owner) {
			return true
		}
		if within(slot.Seen, now, policy.PeerTTL) {
			return false
		}
		session := machine.Session(slot.Session)
		return session == nil || !session.uses(slot.ID, policy, now)
	})
	p.Queue = slices.DeleteFunc(p.Queue, func(s Slot) bool {
		return !within(s.Seen, now, queueSilence) || !machine.Alive(s.Owner)
	})
}

func (s *Session) uses(slot string, p *Policy, now time.Time) bool {
	for id, loop := range s.Loops {
		if loop.Slot == slot && !loop.Ended {
			return s.busy(id) || within(loop.Seen, now, p.PeerTTL)
		}
	}
	return false
}
