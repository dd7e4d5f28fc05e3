package guard

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Start is an agent between its admission and the news of its id.
type Start struct {
	Lease
	At       time.Time `json:"at"`
	Parent   string    `json:"parent,omitempty"`
	Teammate bool      `json:"teammate,omitempty"`
	Exempt   bool      `json:"exempt,omitempty"`
	Approved bool      `json:"approved,omitempty"`
}

const (
	// endedAgentsKept and endedTeammatesKept bound the memory of agents that may be resumed.
	endedAgentsKept    = 8
	endedTeammatesKept = 64
	// heartbeat is how often a working agent's slot is renewed.
	heartbeat = 30 * time.Second
)

func (d *decision) slotKey(id string) SlotKey { return SlotKey{d.session.ID, id} }

func (d *decision) newSlot(id string, term time.Duration) Slot {
	slot := Slot{SlotKey: d.slotKey(id), Lease: Lease{Owner: d.session.Process, Seen: d.now, Term: term}}
	if priority := d.session.priority(); priority != Normal {
		slot.Priority = priority
	}
	return slot
}

// placeInQueue is the place that the event's agent has in the queue, or would have.
func (d *decision) placeInQueue() Slot {
	place := d.newSlot(d.event.Ticket, queueTerm)
	place.Owner = cmp.Or(d.event.Waiter, place.Owner)
	place.Since = d.ticket().Since
	place.Attended = d.event.Attended
	place.InWorkflow = d.event.Workflow
	place.Limit = d.agentsAtOnce()
	return place
}

// lender is the slot from which an agent started in this loop descends: the loop's own or, in a child
// process, that of the agent that ran it. An agent that comes back from a park descends from its parent's.
func (d *decision) lender() SlotKey {
	above := d.loop
	if d.event.Kind != AgentGate {
		above = cmp.Or(d.session.Loops[d.loop.Parent], &Loop{})
	}
	if above.Slot != "" {
		return d.slotKey(above.Slot)
	}
	lenders := d.session.Lineage.Lenders
	if i := slices.IndexFunc(lenders, d.pool.canLend); i >= 0 {
		return lenders[i]
	}
	return SlotKey{}
}

func (d *decision) countStart(exempt bool) {
	d.original.Starts++
	if !exempt {
		d.pool.Starts.addShared(d.now, d.spans())
	}
}

// admit reserves the new agent's slot, in the same transaction as the check.
func (d *decision) admit(t *Ticket) {
	e := d.event
	start := &Start{At: d.now, Parent: e.Loop, Teammate: e.Teammate, Exempt: d.policy.exempts(e.Model)}
	start.Lease = Lease{Seen: d.now, Term: d.policy.PeerTTL}
	put(&d.session.Starting, e.Ticket, start)
	if !t.Queued {
		d.countNewAgent(t, start.Exempt)
	}
	start.Approved = t.Approved
	if model := d.modelOfApproved(t); model != t.Model && t.Switchable {
		d.verdict.Model = model
	}
	if !start.Exempt {
		// Once the short term has passed, the reaper looks whether the start still stands.
		slot := d.newSlot(e.Ticket, min(start.Term, unreportedStartTerm))
		slot.Lender = d.lender()
		slot.Spare = d.needsSpareSlot(t)
		d.pool.Slots = append(d.pool.Slots, slot)
	}
	if resumed := d.resumedAgent(); resumed != nil {
		resumed.Ended = false
	}
}

// oldestStart returns the ticket of the earliest admission, or "".
func (s *Session) oldestStart() string {
	if len(s.Starting) == 0 {
		return ""
	}
	tickets := slices.Sorted(maps.Keys(s.Starting))
	return slices.MinFunc(tickets, func(a, b string) int { return s.Starting[a].At.Compare(s.Starting[b].At) })
}

// agentStarted gives an admitted agent its id. The agent may have run, and even ended, before this arrives.
// Without a ticket it is the one that was admitted first, or else one that no gate saw.
func (d *decision) agentStarted() {
	s := d.session
	e := d.event
	ticket := cmp.Or(e.Ticket, s.oldestStart())
	start := s.Starting[ticket]
	switch {
	case start != nil && e.Agent == "":
		d.abandonStart(ticket)
	case start != nil:
		delete(s.Starting, ticket)
		d.giveSlot(ticket, start)
		d.countUngatedAgents()
	case e.Ticket == "" && e.Agent != "":
		ungated := s.loop(e.Agent)
		ungated.Ended = false
		ungated.Seen = d.now
		ungated.RequestedAt = d.now
		d.countUngatedAgents()
	}
}

// giveSlot hands the slot that a start reserved to the event's agent.
func (d *decision) giveSlot(ticket string, start *Start) {
	id := d.event.Agent
	agent := d.session.loop(id)
	if agent.Slot != ticket {
		d.releaseSlot(agent.Slot)
	}
	agent.Slot = ticket
	agent.Seen = d.now
	agent.Teammate = start.Teammate
	agent.Exempt = start.Exempt
	agent.Approved = start.Approved
	if start.Parent != id {
		agent.Parent = start.Parent
		agent.Depth = d.session.loop(start.Parent).Depth + 1
	}
	d.session.number(agent)
	if agent.Ended {
		d.endAgent(id)
	} else {
		d.renewSlot(agent)
	}
}

func (d *decision) abandonStart(ticket string) {
	delete(d.session.Starting, ticket)
	d.releaseSlot(ticket)
	d.countUngatedAgents()
}

// number gives an agent the next number, unless it has one.
func (s *Session) number(agent *Loop) {
	if agent.Number > 0 {
		return
	}
	for _, other := range s.Loops {
		agent.Number = max(agent.Number, other.Number)
	}
	agent.Number++
}

// countUngatedAgents counts the agents that make requests though no gate admitted them. While an admitted agent
// has no id it may be any of them, so they are counted only after that.
func (d *decision) countUngatedAgents() {
	if len(d.session.Starting) > 0 {
		return
	}
	isUngated := func(agent *Loop) bool { return agent.Slot == "" && !agent.Ended && !agent.RequestedAt.IsZero() }
	for _, id := range d.session.agentsWhere(isUngated) {
		agent := d.session.Loops[id]
		agent.Slot = id
		agent.Exempt = d.policy.exempts(agent.Model)
		d.session.number(agent)
		d.renewSlot(agent)
		// A teammate that wakes takes a slot again, but has not been started again.
		if !agent.Teammate {
			d.countStart(agent.Exempt)
		}
	}
}

// renewSlot renews a working agent's lease on its slot, and gives the slot back if silence had freed it.
func (d *decision) renewSlot(agent *Loop) {
	if agent.Slot == "" || agent.Exempt || agent.GaveUpSlot {
		return
	}
	renewed := d.newSlot(agent.Slot, d.policy.PeerTTL)
	i := indexOfSlot(d.pool.Slots, renewed.SlotKey)
	if i < 0 {
		d.pool.Slots = append(d.pool.Slots, renewed)
		return
	}
	// Renewing at every step would make every step write the pool.
	if slot := &d.pool.Slots[i]; slot.Term != renewed.Term || !within(slot.Seen, d.now, heartbeat) {
		slot.Lease = renewed.Lease
	}
}

// retakeSlot gives an agent that comes back from a park its slot again.
func (d *decision) retakeSlot() {
	agent := d.loop
	agent.GaveUpSlot = false
	isSpare := d.needsSpareSlot(d.ticket())
	d.renewSlot(agent)
	i := indexOfSlot(d.pool.Slots, d.slotKey(agent.Slot))
	if i < 0 {
		return
	}
	d.pool.Slots[i].Spare = isSpare
	if d.pool.canLend(d.lender()) {
		d.pool.Slots[i].Lender = d.lender()
	}
}

func (d *decision) releaseSlots(matches func(Slot) bool) {
	if d.pool.release(matches) && len(d.pool.Queue) > 0 {
		d.verdict.Wake = true
	}
}

func (d *decision) releaseSlot(id string) {
	key := d.slotKey(id)
	d.releaseSlots(func(slot Slot) bool { return slot.SlotKey == key })
}

// endAgent ends the agent's leases, and keeps only what a resume needs.
func (d *decision) endAgent(id string) {
	s := d.session
	agent := s.Loops[id]
	if agent == nil {
		return
	}
	d.releaseSlot(agent.Slot)
	*agent = Loop{
		Number:   agent.Number,
		Parent:   agent.Parent,
		Depth:    agent.Depth,
		Teammate: agent.Teammate,
		Ended:    true,
		Seen:     agent.Seen,
		Stop:     agent.Stop,
		Halted:   agent.Halted,
	}
	if agent.Stop != nil {
		agent.Stop.Left = 0
	}
	for ticket, t := range s.Tickets {
		if t.Loop == id {
			d.closeTicket(ticket)
		}
	}
	s.forgetEndedAgents(false, endedAgentsKept)
	s.forgetEndedAgents(true, endedTeammatesKept)
}

// forgetEndedAgents keeps only the latest of the ended teammates, or of the other ended agents.
func (s *Session) forgetEndedAgents(teammates bool, kept int) {
	if len(s.Loops) <= kept {
		return
	}
	ended := slices.DeleteFunc(s.agents(), func(id string) bool {
		agent := s.Loops[id]
		// An agent that has not been matched with its admission yet must be remembered until it has.
		unmatched := len(s.Starting) > 0 && agent.Number == 0
		return !agent.Ended || agent.Teammate != teammates || unmatched
	})
	slices.SortStableFunc(ended, func(a, b string) int { return s.Loops[a].Seen.Compare(s.Loops[b].Seen) })
	for _, id := range ended[:max(0, len(ended)-kept)] {
		delete(s.Loops, id)
	}
}
