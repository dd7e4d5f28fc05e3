package guard

import (
	"cmp"
	"slices"
	"time"
)

// Start is an agent between its admission and the news of its id.
type Start struct {
	At       time.Time `json:"at"`
	Parent   string    `json:"parent,omitempty"`
	Teammate bool      `json:"teammate,omitempty"`
	Exempt   bool      `json:"exempt,omitempty"`
}

const (
	// endedAgentsKept bounds the memory of agents that may be resumed.
	endedAgentsKept = 8
	// heartbeat is how often a working agent's slot is marked as in use.
	heartbeat = 30 * time.Second
)

func (d *decision) slot(id string) Slot {
	return Slot{SlotKey: SlotKey{d.session.ID, id}, Owner: d.session.Process, Seen: d.now}
}

func (d *decision) waiter() Slot {
	slot := d.slot(d.Ticket)
	slot.Since, slot.Attended, slot.Limit = d.ticket().Since, d.Attended, d.AgentMax
	return slot
}

// lender is the slot from which an agent started in this loop descends: the loop's own or, in a child
// process, that of the agent that ran it.
func (d *decision) lender() SlotKey {
	if d.loop.Slot != "" {
		return SlotKey{d.Session, d.loop.Slot}
	}
	if i := slices.IndexFunc(d.session.Lineage.Lenders, d.pool.canLend); i >= 0 {
		return d.session.Lineage.Lenders[i]
	}
	return SlotKey{}
}

func (d *decision) countStart(exempt bool) {
	d.session.Starts++
	if !exempt {
		d.pool.Starts.add(d.now, d.Window)
	}
}

// admit reserves the new agent's slot, in the same transaction as the check.
func (d *decision) admit(t *Ticket) {
	start := Start{At: d.now, Parent: d.Loop, Teammate: d.Teammate, Exempt: d.exempts(d.Model)}
	if !t.Queued {
		d.countStart(start.Exempt)
	}
	put(&d.session.Starting, d.Ticket, start)
	if !start.Exempt {
		slot := d.slot(d.Ticket)
		slot.Lender = d.lender()
		d.pool.Slots = append(d.pool.Slots, slot)
	}
	if resumed := d.session.Loops[d.Agent]; d.Agent != "" && resumed != nil {
		resumed.Ended = false
	}
}

// oldestStart returns the ticket of the earliest admission, after dropping those that came to nothing.
func (d *decision) oldestStart() (oldest string) {
	for ticket, start := range d.session.Starting {
		if !within(start.At, d.now, d.PeerTTL) {
			d.abandonStart(ticket)
		} else if before := d.session.Starting[oldest].At; oldest == "" || start.At.Before(before) || start.At.Equal(before) && ticket < oldest {
			oldest = ticket
		}
	}
	return oldest
}

// agentStarted gives an admitted agent its id. The agent may have run, and even ended, before this arrives.
// Without a ticket it is the one that was admitted first, or else one that no gate saw.
func (d *decision) agentStarted() {
	s := d.session
	ticket := cmp.Or(d.Ticket, d.oldestStart())
	start, admitted := s.Starting[ticket]
	if !admitted {
		if d.Ticket == "" && d.Agent != "" {
			ungated := s.loop(d.Agent)
			ungated.Ended, ungated.Seen, ungated.RequestedAt = false, d.now, d.now
			d.countUngated()
		}
		return
	}
	if d.Agent == "" {
		d.abandonStart(ticket)
		return
	}
	delete(s.Starting, ticket)
	loop := s.loop(d.Agent)
	d.releaseSlot(loop.Slot)
	loop.Slot, loop.Seen, loop.Teammate, loop.Exempt = ticket, d.now, start.Teammate, start.Exempt
	if start.Parent != d.Agent {
		loop.Parent, loop.Depth = start.Parent, s.loop(start.Parent).Depth+1
	}
	d.number(loop)
	if loop.Ended {
		d.endAgent(d.Agent)
	}
	d.countUngated()
}

func (d *decision) abandonStart(ticket string) {
	delete(d.session.Starting, ticket)
	d.releaseSlot(ticket)
	d.countUngated()
}

func (d *decision) number(loop *Loop) {
	if loop.Number > 0 {
		return
	}
	for _, other := range d.session.Loops {
		loop.Number = max(loop.Number, other.Number)
	}
	loop.Number++
}

// countUngated counts the agents that make requests though no gate admitted them. While an admitted agent
// has no id it may be any of them, so they are counted only after that.
func (d *decision) countUngated() {
	if len(d.session.Starting) > 0 {
		return
	}
	for _, id := range d.session.agents() {
		loop := d.session.Loops[id]
		if loop.Slot != "" || loop.Ended || loop.RequestedAt.IsZero() {
			continue
		}
		loop.Slot, loop.Exempt = id, d.exempts(loop.Model)
		d.number(loop)
		d.keepSlot(loop)
		// A teammate that wakes takes a slot again, but has not been started again.
		if !loop.Teammate {
			d.countStart(loop.Exempt)
		}
	}
}

// keepSlot marks a working agent's slot as in use, and gives it back if silence had freed it.
func (d *decision) keepSlot(loop *Loop) {
	if loop.Slot == "" || loop.Exempt {
		return
	}
	slot := d.slot(loop.Slot)
	if i := find(d.pool.Slots, slot.SlotKey); i < 0 {
		d.pool.Slots = append(d.pool.Slots, slot)
	} else if !within(d.pool.Slots[i].Seen, d.now, heartbeat) {
		d.pool.Slots[i].Seen = d.now
	}
}

func (d *decision) release(matches func(Slot) bool) {
	if d.pool.release(matches) && len(d.pool.Queue) > 0 {
		d.verdict.Wake = true
	}
}

func (d *decision) releaseSlot(id string) {
	d.release(func(slot Slot) bool { return slot.SlotKey == SlotKey{d.session.ID, id} })
}

// endAgent frees the agent's slot and keeps only what a resume needs.
func (d *decision) endAgent(id string) {
	s := d.session
	loop := s.Loops[id]
	if loop == nil {
		return
	}
	d.releaseSlot(loop.Slot)
	*loop = Loop{
		Number: loop.Number, Parent: loop.Parent, Depth: loop.Depth, Teammate: loop.Teammate, Ended: true, Seen: loop.Seen,
		Stop: loop.Stop, Halted: loop.Halted,
	}
	if loop.Stop != nil {
		loop.Stop.Left = 0
	}
	for ticket, t := range s.Tickets {
		if t.Loop == id {
			d.closeTicket(ticket)
		}
	}
	// An agent whose id has not been matched with its admission yet must be remembered until it has.
	if len(s.Starting) > 0 && loop.Number == 0 {
		return
	}
	ended := slices.DeleteFunc(s.agents(), func(id string) bool {
		other := s.Loops[id]
		return !other.Ended || other.Teammate || len(s.Starting) > 0 && other.Number == 0
	})
	slices.SortStableFunc(ended, func(a, b string) int { return cmp.Compare(s.Loops[a].Seen.UnixMicro(), s.Loops[b].Seen.UnixMicro()) })
	for _, old := range ended[:max(0, len(ended)-endedAgentsKept)] {
		delete(s.Loops, old)
	}
}
