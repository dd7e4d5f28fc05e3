package guard

import (
	"cmp"
	"maps"
	"time"
)

// Opens reports whether the event begins the session, or takes it up again.
func (s *Session) Opens(e *Event) bool {
	return s.ID == "" || !s.Process.Is(e.Source.Process) || s.Ended && e.Kind == SessionStart
}

// InUse reports whether the session's process still has it open. Another process that takes it up then gets a Fork.
func (s *Session) InUse(policy *Policy, machine Machine, now time.Time) bool {
	if s.ID == "" || s.Ended {
		return false
	}
	liveness := machine.Liveness(s.Process)
	return liveness == Alive || liveness == Unknown && within(s.Seen, now, policy.PeerTTL)
}

// Fork returns the session of a second process that works on this conversation at the same time. It has its own
// loops and leases, so that neither process ends the other's. The budget, the fuse and the agents' counts stay here.
func (s *Session) Fork(id string) *Session {
	main := s.loop(mainLoop)
	copied := &Loop{Model: main.Model, Context: main.Context, CacheSeconds: main.CacheSeconds, CachedAt: main.CachedAt}
	return &Session{
		ID:       id,
		Original: s.ID,
		Loops:    map[string]*Loop{mainLoop: copied},
		Lifts:    maps.Clone(s.Lifts),
		Order:    s.Order,
		Ranking:  s.Ranking,
	}
}

// openSession begins a session, or takes it up again in a new process.
func (d *decision) openSession() {
	s := d.session
	e := d.event
	s.ID = cmp.Or(s.ID, e.Session)
	d.releaseAll()
	s.Harness = e.Source.Harness
	s.Account = e.Source.Account
	s.Process = e.Source.Process
	s.Opened = d.now
	s.Ended = false
	s.Ticks = false
	s.CannotAsk = false
	s.ToldOfDisconnect = false
	s.Billing = ""
	s.Lineage = d.findLineage()
	s.HarnessUSD = unknownTotal
	if e.Kind == SessionStart && e.TotalUSD != nil {
		s.HarnessUSD = *e.TotalUSD
	}
	main := s.loop(mainLoop)
	main.Halted = false
	main.Churn.Warm = false
	// The rule of any other stop is checked afresh.
	if main.Stop != nil && !main.Stop.ends(withCause) {
		main.Stop = nil
	}
}

// takeOverSession ends the session that this one replaces, and takes over its agents, which go on running
// or waiting.
func (d *decision) takeOverSession() {
	s := d.session
	old := d.previous
	if old == nil || old == s || !old.Process.Is(s.Process) {
		return
	}
	ending := State{Session: old, Pool: d.pool}.outside(d.policy, d.now)
	ending.followOrders(false)
	for _, id := range old.agents() {
		if !old.Loops[id].Ended {
			s.Loops[id] = old.Loops[id]
			delete(old.Loops, id)
		}
	}
	s.Billing = old.Billing
	s.Ranking = old.Ranking
	if approval := old.Task.Approval; approval != nil {
		approval.FromUSD += s.familyUSD() - old.familyUSD()
		approval.Outlived = true
		s.Task.Approval = approval
	}
	s.Starting = old.Starting
	old.Starting = nil
	s.Tickets = old.Tickets
	old.Tickets = nil
	s.Asking = old.Asking
	moveSlots(d.pool.Slots, old.ID, s.ID)
	moveSlots(d.pool.Queue, old.ID, s.ID)
	ending.endSession()
}

func (d *decision) endSession() {
	d.flushSpend()
	d.releaseAll()
	d.session.Ended = true
	d.session.loop(mainLoop).Progress.forgetEnded()
}

// releaseAll ends every lease of the session.
func (d *decision) releaseAll() {
	s := d.session
	for id := range s.Tickets {
		d.closeTicket(id)
	}
	for _, id := range s.agents() {
		d.endAgent(id)
	}
	d.releaseSlots(func(slot Slot) bool { return slot.Session == s.ID })
	s.Starting = nil
	s.Asking = nil
	s.Task.Approval = nil
	s.loop(mainLoop).Release = nil
	s.loop(mainLoop).FanOut = FanOut{}
	s.loop(mainLoop).becomeIdle()
}

func (d *decision) endTurn() {
	d.closeResponse()
	d.loop.endRelease()
	d.loop.Progress.Answered = false
	d.loop.Progress.Reopened = false
	d.flushSpend()
	if d.event.LockedOut {
		d.lockOut()
	}
	if d.inAgent() {
		d.countEnd()
		d.tellParentOfStop()
		d.endAgent(d.event.Loop)
		return
	}
	d.loop.becomeIdle()
}

// tick takes the adapter's word for what is still open, and ends the rest, so that a lost event leaks nothing.
func (d *decision) tick() {
	s := d.session
	s.Ticks = true
	open := make(map[string]bool, len(d.event.Open))
	for _, id := range d.event.Open {
		open[id] = true
	}
	lost := func(id string) bool { return !open[id] }
	for id, ticket := range s.Tickets {
		if lost(id) {
			d.closeTicket(id)
		} else {
			ticket.Seen = d.now
		}
	}
	for id := range s.Starting {
		if lost(id) {
			d.abandonStart(id)
		}
	}
	for _, id := range s.agents() {
		if lost(id) {
			d.endAgent(id)
		} else if s.Loops[id] != nil && s.busy(id) {
			d.renewSlot(s.Loops[id])
		}
	}
	if s.Asking != nil && lost(s.Asking.ID) {
		s.Asking = nil
	}
	d.flushSpend()
}
