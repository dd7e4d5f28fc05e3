package guard

import (
	"cmp"
	"slices"
	"time"
)

// Lease is the hold that a ticket, a start, an open call, a slot or a place in the queue has on the state. Each
// normally ends by an event. A harness may never send that, so the reaper ends a lease once its owner has died or
// its term has passed with no sign of life.
type Lease struct {
	// Owner is the process that holds it. Within a session, the zero value stands for the session's own.
	Owner Process `json:"owner,omitzero"`
	// Seen is its last sign of life.
	Seen time.Time `json:"seen,omitzero"`
	// Term comes from the holder's settings, so that no session judges another's leases by its own.
	Term time.Duration `json:"term,omitempty"`
}

// The terms. That of a slot is PEER_TTL_SECONDS.
const (
	// ticketTerm is far above the longest sleep, after which a waiter asks again.
	ticketTerm = time.Minute
	// queueTerm is short, as a silent place holds up those behind it. A later poll gets the same place back.
	queueTerm = 20 * time.Second
	// unreportedStartTerm is for a start whose loop has moved on, in a harness that may not report that it failed.
	unreportedStartTerm = time.Minute
	// tickTerm is for the slot of a process that cannot be seen, and that has stopped sending ticks.
	tickTerm = time.Minute
	// callTerm is long, since a call gives no sign of life until its result.
	callTerm = day
)

// Machine tells what the core cannot know by itself. The engine implements it, for the length of one transaction.
type Machine interface {
	Liveness(Process) Liveness
	// Session returns nil for a session that it does not know.
	Session(id string) *Session
}

// silent reports whether the term has passed. Format 1 stored no term, for which the usual one of the kind stands.
func (l Lease) silent(now time.Time, usual time.Duration) bool {
	return !within(l.Seen, now, cmp.Or(l.Term, usual))
}

func (l Lease) orphaned(machine Machine) bool {
	return l.Owner != Process{} && machine.Liveness(l.Owner) == Gone
}

// reap ends the session's leases that have lapsed. It does the same in the pool before a decision that counts slots.
func (d *decision) reap() {
	if d.machine == nil {
		return
	}
	s := d.session
	for id, ticket := range s.Tickets {
		if d.lapsed(id, &ticket.Lease, ticketTerm) {
			d.closeTicket(id)
			// The call that waited at the gate will never run.
			delete(s.loop(ticket.Loop).Calls, ticket.Call)
		}
	}
	for id, start := range s.Starting {
		if d.lapsed(id, &start.Lease, d.policy.PeerTTL) || id != d.event.Ticket && s.cameToNothing(start, d.now) {
			d.abandonStart(id)
		}
	}
	for id, call := range d.loop.Calls {
		if d.lapsed(id, &call.Lease, callTerm) {
			delete(d.loop.Calls, id)
		}
	}
	if d.event.Kind == AgentGate || d.event.Kind == Tick {
		d.pool.Reap(d.policy, d.machine, d.now)
	}
}

// lapsed reports whether one of the session's leases has ended. An event that names it is a sign of life, however late.
func (d *decision) lapsed(ticket string, lease *Lease, usual time.Duration) bool {
	// Format 1 stored no sign of life either.
	if ticket == d.event.Ticket || lease.Seen.IsZero() {
		lease.Seen = d.now
		return false
	}
	return lease.silent(d.now, usual) || lease.orphaned(d.machine)
}

// Reap frees the slots and the places in the queue whose leases have lapsed.
func (p *Pool) Reap(policy *Policy, machine Machine, now time.Time) {
	p.release(func(slot Slot) bool {
		if slot.orphaned(machine) || slot.stoppedTicking(machine, now) {
			return true
		}
		return slot.silent(now, policy.PeerTTL) && !slot.inUse(policy, machine, now)
	})
	p.Queue = slices.DeleteFunc(p.Queue, func(place Slot) bool {
		return place.silent(now, queueTerm) || place.orphaned(machine)
	})
}

// cameToNothing reports whether an agent that was admitted will not appear. While its loop stands still, the harness
// may be asking the person for permission.
func (s *Session) cameToNothing(start *Start, now time.Time) bool {
	if !s.Lacks.EndReports || within(start.At, now, unreportedStartTerm) {
		return false
	}
	parent := s.Loops[start.Parent]
	return parent == nil || parent.Ended || parent.RequestedAt.After(start.At) || parent.CachedAt.After(start.At)
}

// stoppedTicking is the nearest that one can come to seeing a process die in another namespace.
func (s Slot) stoppedTicking(machine Machine, now time.Time) bool {
	if within(s.Seen, now, tickTerm) || machine.Liveness(s.Owner) != Unknown {
		return false
	}
	session := machine.Session(s.Session)
	return session != nil && session.Ticks && !within(session.Seen, now, tickTerm)
}

// inUse looks in a silent slot's session for a sign of life: an agent does not write to the pool at each step.
func (s Slot) inUse(policy *Policy, machine Machine, now time.Time) bool {
	session := machine.Session(s.Session)
	if session == nil {
		return false
	}
	if start := session.Starting[s.ID]; start != nil {
		return !start.silent(now, policy.PeerTTL) && !session.cameToNothing(start, now)
	}
	for id, loop := range session.Loops {
		if loop.Slot != s.ID || loop.Ended {
			continue
		}
		if within(loop.Seen, now, cmp.Or(s.Term, policy.PeerTTL)) {
			return true
		}
		// A process that cannot be seen may have died with its call open.
		return machine.Liveness(s.Owner) == Alive && session.busyWithoutOrphans(id, machine)
	}
	return false
}

// busyWithoutOrphans is busy, for a session that has had no event since a waiter may have died.
func (s *Session) busyWithoutOrphans(id string, machine Machine) bool {
	for _, ticket := range s.Tickets {
		if ticket.Loop == id && !ticket.orphaned(machine) {
			return true
		}
	}
	return s.working(id)
}
