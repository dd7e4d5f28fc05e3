package guard

import (
	"cmp"
	"time"
)

// Ticket is an event that a gate holds, until it is allowed or turned away. Each poll renews its lease.
type Ticket struct {
	Lease
	Kind  Kind      `json:"kind"`
	Loop  string    `json:"loop,omitempty"`
	Since time.Time `json:"since"`
	// Call is the tool call that waits with an agent.
	Call string `json:"call,omitempty"`
	// Model, Workflow and Switchable describe an agent, as its event does.
	Model      string `json:"model,omitempty"`
	Workflow   bool   `json:"workflow,omitempty"`
	Switchable bool   `json:"switchable,omitempty"`
	// Approved means that a person has said yes to the agent, so its wait for a slot has no limit.
	Approved bool     `json:"approved,omitempty"`
	Parking  *Parking `json:"parking,omitempty"`
	// Rule is why it waits, and WaitingSince when that wait began.
	Rule         string    `json:"rule,omitempty"`
	WaitingSince time.Time `json:"waiting_since,omitzero"`
	// Queued means that the agent has a place in the pool's queue, and has been counted as a start.
	Queued bool `json:"queued,omitempty"`
	// Asked is the reasons that await an answer, and Choice is that answer unless it was a yes.
	Asked  []Asked `json:"asked,omitempty"`
	Choice Choice  `json:"choice,omitempty"`
	// Granted is the rules that a yes has let it pass.
	Granted []string `json:"granted,omitempty"`
}

const (
	// longestSleep bounds a sleep, in case nothing wakes the sleeper early.
	longestSleep = 4 * time.Second
	// A transaction reads and writes all that waits. With slackPerWaiter, those for polls become as much rarer as they
	// become dearer. longestSlack is well within the time after which a shim gives the guard up.
	slackPerWaiter = 500 * time.Microsecond
	longestSlack   = time.Second
)

// ticket returns the event's ticket. A new one is stored only if the gate holds it.
func (d *decision) ticket() *Ticket {
	e := d.event
	if t := d.session.Tickets[e.Ticket]; t != nil {
		return t
	}
	t := &Ticket{Kind: e.Kind, Loop: e.Loop, Since: d.now, Call: e.Call}
	if e.Kind == AgentGate {
		t.Model = cmp.Or(e.Model, d.loop.Model)
		t.Workflow = e.Workflow
		t.Switchable = e.Can.Switch
	}
	return t
}

// hold keeps the ticket at the gate, to be asked about again after a sleep.
func (d *decision) hold(t *Ticket, sleep time.Duration) {
	t.Lease = Lease{Owner: d.event.Waiter, Seen: d.now, Term: ticketTerm}
	put(&d.session.Tickets, d.event.Ticket, t)
	d.verdict.Action = Wait
	d.verdict.RetryMS = min(max(sleep, time.Millisecond), longestSleep).Milliseconds()
	if crowd := max(len(d.session.Tickets), len(d.pool.Queue)); crowd > manyAtOnce {
		d.verdict.SlackMS = min(time.Duration(crowd)*slackPerWaiter, longestSlack).Milliseconds()
	}
}

func (d *decision) closeTicket(id string) {
	if t := d.session.Tickets[id]; t != nil && t.Queued {
		d.pool.dequeue(d.slotKey(id))
		d.verdict.Wake = true
	}
	delete(d.session.Tickets, id)
}

func (d *decision) cancelled() { d.closeTicket(d.event.Ticket) }
