package guard

import (
	"fmt"
	"slices"
	"time"

	"agent-guard/internal/words"
)

// To park a loop is to hold it alive, sending nothing and holding no slot, until it can go on by itself.

// Parking is a ticket's wait for a plan window's reset, or for spare room.
type Parking struct {
	Window string `json:"window"`
	// Until is the reset. It follows a clock that is set back, so that a park never lasts longer than was said.
	Until time.Time `json:"until"`
	// LeavesAt is the ticket's turn to leave, once nothing holds it any more.
	LeavesAt time.Time `json:"leaves_at,omitzero"`
}

// Release lets a main loop use the reserve for a turn that the person began while it was parked, or would have been.
type Release struct {
	// After is how many requests the loop will have sent before the one that carries the person's words.
	After int64 `json:"after"`
	// MidTurn means that those words may come only with the next turn.
	MidTurn bool `json:"mid_turn,omitempty"`
}

const (
	// leavingGap is the time between two loops that leave a park. The first response then tells the later ones
	// whether the window has really been reset.
	leavingGap = 250 * time.Millisecond
	// longestLeaving bounds the wait for one's turn, whatever the clock does.
	longestLeaving = time.Minute
)

// lastToReset trips on the window that resets last of those that are at least that full and that match.
// It runs at every step, so it copies nothing.
func (d *decision) lastToReset(rule string, percent float64, matches func(*Reading) bool) *Reason {
	if d.session.Billing != OnPlan {
		return nil
	}
	var last *Reading
	for _, r := range d.accountReadings() {
		counts := reached(r.Percent, percent) && d.now.Before(r.ends()) && (matches == nil || matches(r))
		if counts && (last == nil || r.ends().After(last.ends())) {
			last = r
		}
	}
	if last == nil || d.hasWaitedFor(last.Window) {
		return nil
	}
	reason := d.windowTripped(rule, last)
	reason.parksUntilReset = d.canPark(last.Window)
	return reason
}

// hasWaitedFor reports whether the event's park has lasted until the window's reset, though the clock says otherwise.
func (d *decision) hasWaitedFor(w Window) bool {
	t := d.session.Tickets[d.event.Ticket]
	return t != nil && t.Parking != nil && t.Parking.Window == w.Kind && !d.now.Before(t.Parking.Until)
}

// canPark reports whether the window's reset is near enough to be waited for.
func (d *decision) canPark(w Window) bool {
	if w.ResetsAt.IsZero() {
		return false
	}
	t := d.session.Tickets[d.event.Ticket]
	hasBegun := t != nil && t.Parking != nil && t.Parking.Window == w.Kind
	return hasBegun && d.mayPark() || d.canParkUntil(w.ResetsAt)
}

func (d *decision) mayPark() bool { return d.policy.Park > 0 && d.canHoldRequests() }

// canParkUntil reports whether the work can wait that long. Only a job's time-out hurries work of low priority.
func (d *decision) canParkUntil(until time.Time) bool {
	p := d.policy
	left := until.Sub(d.now)
	switch {
	case !d.mayPark():
		return false
	case !p.Deadline.IsZero() && !d.session.watched():
		// A tenth more leaves some time for the work itself.
		return d.now.Add(left + left/10).Before(p.Deadline)
	case d.session.priority() == Low:
		return true
	case d.session.watched():
		return left <= p.Park
	}
	return left <= p.Queue
}

// parking is the wait that the reason calls for.
func (r Reason) parking() Parking {
	if !r.roomAt.IsZero() {
		return Parking{Window: forRoom, Until: r.roomAt}
	}
	return Parking{Window: r.window.Kind, Until: r.window.ResetsAt}
}

// park holds the ticket until the last of the reasons' resets.
func (d *decision) park(t *Ticket, reasons []Reason) {
	last := slices.MaxFunc(reasons, func(a, b Reason) int { return a.parking().Until.Compare(b.parking().Until) })
	parking := last.parking()
	if t.Parking == nil || t.Parking.Window != parking.Window || !t.Parking.LeavesAt.IsZero() {
		d.tellOfPark(t, last)
		t.Parking = &parking
		d.record(string(Park), last)
		d.alertOfPark(t.Parking, last)
	}
	if t.awaitsRoom() {
		// Other work may have taken more of the room meanwhile.
		t.Parking.Until = parking.Until
	}
	t.Rule = last.Rule
	t.Asked = nil
	t.WaitingSince = time.Time{}
	d.giveUpSlot()
	d.hold(t, t.Parking.Until.Sub(d.now))
}

// tellOfPark tells the person when a session's first loop parks, and briefly when its main turn follows.
func (d *decision) tellOfPark(t *Ticket, r Reason) {
	until, parked := d.session.parked()
	if parked > 0 && (!t.holdsUpTurn() || d.session.parksTurn()) {
		return
	}
	// A harness without commands may have shown an agent's notice in that agent's thread alone.
	hasRead := parked > 0 && !d.session.Lacks.Slash
	switch {
	case !hasRead || r.parking().Until.Sub(until).Abs() >= time.Minute:
		d.notify(d.parkNotice(r))
	case t.Kind == AgentGate && d.session.takesCommands():
		d.notify("a new agent is parked." + turnWaits)
	default:
		d.notify("the main loop is parked too.")
	}
}

const turnWaits = " This turn waits too, as does anything you type, unless you press Esc."

func (d *decision) parkNotice(r Reason) string {
	if !r.roomAt.IsZero() {
		return parkForRoomText(r.Fact, words.Clock(r.roomAt, d.now)) + d.howToUnpark()
	}
	return parkText(r.Fact) + d.howToUnpark()
}

func parkText(fact string) string {
	return "parked until the reset: " + fact + ". Nothing is spent meanwhile, and the work then goes on by itself."
}

// howToUnpark is a sentence for the person. A child process gets none: a model reads what it prints.
func (d *decision) howToUnpark() string {
	if d.session.Lineage.Depth > 0 {
		return ""
	}
	if d.session.priority() == Low {
		return d.howToRaise()
	}
	if !d.session.takesCommands() {
		return " `agent-guard allow` releases it, and `agent-guard stop` ends it."
	}
	prompts := " Any prompt of yours lets the main loop go on at once, in the reserve."
	if t := d.ticket(); t.Kind == AgentGate && t.holdsUpTurn() {
		prompts = turnWaits
	}
	return prompts + " `/agent-guard allow` releases all, and `/agent-guard stop` ends it."
}

// parked returns how many of the session's loops and new agents are parked, and until when.
func (s *Session) parked() (until time.Time, n int) {
	for _, t := range s.Tickets {
		if t.isParked() {
			n++
			if t.Parking.Until.After(until) {
				until = t.Parking.Until
			}
		}
	}
	return until, n
}

// holdsUpTurn reports whether the main loop's turn waits for the ticket. It goes on beside a workflow.
func (t *Ticket) holdsUpTurn() bool { return t.Loop == mainLoop && !t.Workflow }

func (s *Session) parksTurn() bool {
	for _, t := range s.Tickets {
		if t.holdsUpTurn() && t.isParked() {
			return true
		}
	}
	return false
}

// parksLoop reports whether the loop's own next step is parked.
func (s *Session) parksLoop(id string) bool {
	for _, t := range s.Tickets {
		if t.Loop == id && t.Kind != AgentGate && t.isParked() {
			return true
		}
	}
	return s.Loops[id].GaveUpSlot
}

func (t *Ticket) isParked() bool { return t.Parking != nil && t.Parking.LeavesAt.IsZero() }

// parkedText says what is parked, until when, and how to release or end it. It is empty if nothing is.
func (s *Session) parkedText(now time.Time) string {
	until, n := s.parked()
	if n == 0 {
		return ""
	}
	text := fmt.Sprintf("%d parked until %s", n, words.Clock(until, now))
	if s.priority() == Low {
		return text
	}
	command := "agent-guard"
	if s.takesCommands() {
		command = "/" + command
	}
	return text + " (" + command + " allow, or stop)"
}

// giveUpSlot frees the slot of an agent whose request is parked. It queues for one again when it goes on.
func (d *decision) giveUpSlot() {
	if d.inAgent() && d.event.Kind != AgentGate && d.event.Kind != ToolGate {
		d.loop.GaveUpSlot = true
		d.releaseSlot(d.loop.Slot)
	}
}

// awaitsTurnToLeave holds a ticket that nothing parks any more until its turn has come, and reports whether it did.
func (d *decision) awaitsTurnToLeave(t *Ticket) bool {
	if t.Parking == nil || d.loop.Release != nil && d.event.Kind != AgentGate {
		return false
	}
	if t.Parking.LeavesAt.IsZero() {
		next := d.pool.NextToLeave
		if next.Before(d.now) || !within(next, d.now, longestLeaving) {
			next = d.now
		}
		t.Parking.LeavesAt = next
		d.pool.NextToLeave = next.Add(leavingGap)
	}
	left := t.Parking.LeavesAt.Sub(d.now)
	if left <= 0 {
		return false
	}
	d.hold(t, left)
	if left <= longestSleep {
		// A late poll would close the gap to the next that leaves.
		d.verdict.SlackMS = 0
	}
	return true
}

// releaseForPrompt lets a new prompt past the reserve. A person's gets its whole turn. Any other gets one request,
// since only a response can tell that the window was reset early. Work of low priority gets neither.
func (d *decision) releaseForPrompt() {
	e := d.event
	loop := d.loop
	if !e.MidTurn {
		loop.Release = nil
	}
	isFull := func(r *Reading) bool { return reached(r.Percent, d.policy.LimitDenyPercent) }
	if !slices.ContainsFunc(current(d.accountReadings(), d.now), isFull) || d.session.priority() == Low {
		return
	}
	if e.Origin == FromPerson && d.session.watched() {
		loop.Release = &Release{After: loop.Sent, MidTurn: e.MidTurn}
		if d.session.parksLoop(e.Loop) {
			// The request that is parked goes without what was typed.
			loop.Release.After++
			d.notify("your prompt lets this turn go on, and it may fill the window. Esc ends the turn.")
		}
		d.verdict.Wake = true
		return
	}
	loop.Probes = !e.MidTurn && d.promptMayProbe()
}

// promptMayProbe reports whether the prompt may send a request to renew the plan's reading. A schedule would
// otherwise spend the reserve a request at a time, so it must find the reading old.
func (d *decision) promptMayProbe() bool {
	if d.event.Origin == FromSchedule {
		plan := d.pool.Plans[d.session.Account]
		return plan != nil && !within(plan.Seen, d.now, d.policy.Window)
	}
	return d.event.Origin == FromHeadless || d.event.Origin == FromPerson
}

// reviewRelease ends the main loop's release once it has answered the person's words. A goal or a Stop hook that
// reopens the turn then finds the park again.
func (l *Loop) reviewRelease() {
	if l.Release != nil && l.Progress.Answered && l.Sent > l.Release.After {
		l.Release = nil
	}
}

// endRelease ends it with its turn, unless the person's words are still to be sent.
func (l *Loop) endRelease() {
	if l.Release != nil && (!l.Release.MidTurn || l.Sent > l.Release.After) {
		l.Release = nil
	}
}
