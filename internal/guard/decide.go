// Package guard holds every rule. It is pure: it does no I/O, reads no clock and knows no harness.
package guard

import (
	"maps"
	"slices"
	"time"
)

// Decide applies one event to the state, which it changes in place, and returns the verdict with every reason.
// The event must have passed Validate and Digest.
func Decide(policy *Policy, state State, event *Event, now time.Time) Verdict {
	if policy.Mode == Off {
		return Verdict{Action: Allow}
	}
	d := &decision{
		Policy: policy, Event: event, now: now,
		session: state.Session, pool: state.Pool, parent: state.Parent, previous: state.Previous, root: state.Root,
		verdict: Verdict{Action: Allow},
	}
	d.arrive()
	handlers[event.Kind](d)
	return d.verdict
}

// decision is one event on its way to a verdict.
type decision struct {
	*Policy
	*Event
	now time.Time

	session, parent, previous, root *Session
	pool                            *Pool
	// loop is the one in which the event happens.
	loop    *Loop
	verdict Verdict
}

var handlers = map[Kind]func(*decision){
	PromptGate:   (*decision).promptGate,
	AgentGate:    (*decision).agentGate,
	ToolGate:     (*decision).toolGate,
	RequestGate:  (*decision).requestGate,
	CompactGate:  (*decision).compactGate,
	SessionStart: (*decision).succeed,
	SessionEnd:   (*decision).sessionEnd,
	AgentStarted: (*decision).agentStarted,
	ToolResult:   (*decision).toolResult,
	Response:     (*decision).response,
	Compacted:    (*decision).compacted,
	TurnEnd:      (*decision).turnEnd,
	Answered:     (*decision).answered,
	Cancelled:    func(d *decision) { d.closeTicket(d.Ticket) },
	Tick:         (*decision).tick,
	Command:      (*decision).command,
}

// arrive brings the session up to date, whatever the event.
func (d *decision) arrive() {
	s := d.session
	s.Attended, s.Lacks = d.Attended, d.Source.Lacks
	opening := s.Opens(d.Event)
	if opening {
		d.open()
	}
	if d.root == nil || s.Lineage.Root == "" && d.Source.Run == "" {
		d.root = s
	}
	d.root.Events++
	d.verdict.Events = d.root.Events
	s.see(d.now)
	if d.Kind == PromptGate || d.Kind == RequestGate {
		s.Ended = false
	}
	d.followOrders(opening)
	d.loop = s.loop(d.Loop)
	if d.Kind != Tick {
		d.loop.Seen = d.now
	}
	d.settleBudget()
	d.tellIfAlone()
}

// Opens reports whether the event begins the session, or takes it up again.
func (s *Session) Opens(e *Event) bool {
	return s.ID == "" || !s.Process.Is(e.Source.Process) || s.Ended && e.Kind == SessionStart
}

// open begins a session, or takes it up again in a new process.
func (d *decision) open() {
	s := d.session
	s.ID, s.Opened, s.Alone = d.Session, d.now, false
	d.closeAll()
	s.Harness, s.Account, s.Process = d.Source.Harness, d.Source.Account, d.Source.Process
	s.Ended, s.CannotAsk, s.Billing = false, false, ""
	s.Lineage = d.descend()
	s.HarnessUSD = unknownTotal
	if d.Kind == SessionStart && d.TotalUSD != nil {
		s.HarnessUSD = *d.TotalUSD
	}
	main := s.loop(mainLoop)
	main.Halted, main.Churn.Warm = false, false
	if main.Stop != nil && !ruleNamed[main.Stop.Rule].passes {
		main.Stop = nil
	}
}

// succeed ends the session that this one replaces, and takes over its agents, which go on running.
func (d *decision) succeed() {
	s, old := d.session, d.previous
	if old == nil || old == s || old.Process != s.Process {
		return
	}
	ending := State{Session: old, Pool: d.pool}.outside(d.Policy, d.now)
	ending.followOrders(false)
	for _, id := range old.agents() {
		if !old.Loops[id].Ended {
			s.Loops[id] = old.Loops[id]
			delete(old.Loops, id)
		}
	}
	s.Starting, s.Billing, old.Starting = old.Starting, old.Billing, nil
	for i := range d.pool.Slots {
		for _, key := range []*SlotKey{&d.pool.Slots[i].SlotKey, &d.pool.Slots[i].Lender} {
			if key.Session == old.ID {
				key.Session = s.ID
			}
		}
	}
	ending.sessionEnd()
}

func (d *decision) sessionEnd() {
	d.share()
	d.closeAll()
	d.session.Ended = true
	d.session.loop(mainLoop).Progress.Memory = nil
}

// closeAll lets go of all that the session's process had open.
func (d *decision) closeAll() {
	s := d.session
	for id := range s.Tickets {
		d.closeTicket(id)
	}
	for _, id := range s.agents() {
		d.endAgent(id)
	}
	d.release(func(slot Slot) bool { return slot.Session == s.ID })
	s.Starting, s.Asking = nil, nil
	s.loop(mainLoop).rest()
}

func (l *Loop) rest() { l.Requesting, l.Calls = false, nil }

func (d *decision) turnEnd() {
	d.closeResponse()
	d.loop.Progress.Answered, d.loop.Progress.Reopened = false, false
	d.share()
	if d.LockedOut {
		d.lockOut()
	}
	if d.Loop != mainLoop {
		d.handBack()
		d.endAgent(d.Loop)
		return
	}
	d.loop.rest()
	if d.session.CompactAfterTurn {
		d.session.CompactAfterTurn = false
		d.verdict.Action = Compact
	}
}

// tick drops whatever the adapter no longer has in hand, so that a lost event leaks nothing.
func (d *decision) tick() {
	s := d.session
	lost := func(id string) bool { return !slices.Contains(d.Open, id) }
	for _, id := range slices.Collect(maps.Keys(s.Tickets)) {
		if lost(id) {
			d.closeTicket(id)
		}
	}
	for ticket := range s.Starting {
		if lost(ticket) {
			d.abandonStart(ticket)
		}
	}
	for _, id := range s.agents() {
		if lost(id) {
			d.endAgent(id)
		} else if s.Loops[id] != nil && s.busy(id) {
			d.keepSlot(s.Loops[id])
		}
	}
	if s.Asking != nil && lost(s.Asking.ID) {
		s.Asking = nil
	}
	d.share()
}

// record adds a row to the journal.
func (d *decision) record(what string, r Reason) *Record {
	d.verdict.Records = append(d.verdict.Records, Record{
		Time: d.now, Harness: d.session.Harness, Session: ShortID(d.Session),
		What: what, Rule: r.Rule, Tool: d.Tool, Context: contextBucket(d.loop.Context),
		Window: r.window.Kind, Percent: r.window.Percent, Observed: d.Mode == Observe, Step: d.loop.Sent, Agent: d.Loop != mainLoop, Path: r.path,
	})
	return &d.verdict.Records[len(d.verdict.Records)-1]
}
