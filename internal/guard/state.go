package guard

import (
	"cmp"
	"slices"
	"time"
)

// State is all that one decision reads and changes.
type State struct {
	Session *Session
	Pool    *Pool
	// Machine is nil in a replay, where no process can die. Nothing is reaped then.
	Machine Machine
	// Original is the session of which this one is a Fork, if it is one.
	Original *Session
	// Parent is the session from inside which this one's process was started. It is read only while the session opens.
	Parent *Session
	// Previous is the session that a start replaces.
	Previous *Session
	// Root is the session whose budget this one spends, if that is another one.
	Root *Session
	// Top is the fork from inside which this session descends, if it does. Its stop then counts, and not Root's.
	Top *Session
}

// Billing is how a session's work is paid for.
type Billing string

// The kinds of billing. A session's is unknown until its first response.
const (
	OnPlan  Billing = "plan"
	Metered Billing = "metered"
	// Overage is metered work beside a plan: one of its windows is full, or none accounts for the work.
	Overage Billing = "overage"
)

// Session is what the guard remembers of one conversation in one process. The zero value is a new one.
type Session struct {
	ID      string    `json:"id"`
	Harness string    `json:"harness"`
	Account string    `json:"account"`
	Process Process   `json:"process"`
	Opened  time.Time `json:"opened"`
	Seen    time.Time `json:"seen"`
	// Original is the id of the session of which this one is a Fork.
	Original string `json:"original,omitempty"`
	// ToldOfSettings is a checksum of the problems in the settings of which it has been told.
	ToldOfSettings uint32 `json:"told_of_settings,omitempty"`
	// ToldOfDisconnect means that it has been told that the shared store is out of reach.
	ToldOfDisconnect bool `json:"alone,omitempty"`
	Ended            bool `json:"ended,omitempty"`
	Attended         bool `json:"attended,omitempty"`
	// Ticks means that its shim sends ticks, which it does for as long as an agent runs.
	Ticks bool `json:"ticks,omitempty"`
	// CannotAsk means that the last question could not be shown.
	CannotAsk bool    `json:"cannot_ask,omitempty"`
	Lacks     Lacks   `json:"lacks,omitzero"`
	Billing   Billing `json:"billing,omitempty"`
	LockedOut bool    `json:"locked_out,omitempty"`
	Lineage   Lineage `json:"lineage,omitzero"`
	Ranking   Ranking `json:"ranking,omitzero"`

	Loops map[string]*Loop `json:"loops"`
	// Starting is the agents that were admitted and have no id yet, by ticket.
	Starting map[string]*Start  `json:"starting,omitempty"`
	Tickets  map[string]*Ticket `json:"tickets,omitempty"`

	Asking  *Asking           `json:"asking,omitempty"`
	Answers map[string]Answer `json:"answers,omitempty"`
	Task    Task              `json:"task,omitzero"`

	// Lifts is until when each group's limits are lifted.
	Lifts map[LiftGroup]time.Time `json:"lifts,omitempty"`
	// Order is the serial number of the last of the pool's orders that this session has seen.
	Order int64 `json:"order,omitempty"`
	// SharedOrder is that of the last which was carried out on what it shares with its forks, by any of them.
	SharedOrder int64 `json:"shared_order,omitempty"`

	// Events counts the events of all the sessions whose root this is.
	Events int64 `json:"events,omitempty"`

	Starts        int64     `json:"starts,omitempty"`
	AgentTokens   int64     `json:"agent_tokens,omitempty"`
	RefusedStarts Moments   `json:"refused_starts,omitempty"`
	FusedAt       time.Time `json:"fused_at,omitzero"`
	// FusedBy is the rule whose refusal blew the fuse.
	FusedBy string `json:"fused_by,omitempty"`

	// USD is what the session has cost, and HarnessUSD the harness's own total when it was last read.
	USD        float64 `json:"usd,omitempty"`
	HarnessUSD float64 `json:"harness_usd,omitempty"`
	// ChildUSD is what its child processes have cost.
	ChildUSD float64 `json:"child_usd,omitempty"`
	Budget   Budget  `json:"budget,omitzero"`
	Batch    Batch   `json:"batch,omitzero"`
	// HiddenKey and Unpriced outlast the process.
	HiddenKey HiddenKey      `json:"hidden_key,omitzero"`
	Unpriced  UnpricedNotice `json:"unpriced,omitzero"`
}

// Loop is a session's main conversation, or one agent in it.
type Loop struct {
	// Number counts the session's agents from 1. The main loop's is 0.
	Number   int64  `json:"number,omitempty"`
	Parent   string `json:"parent,omitempty"`
	Depth    int64  `json:"depth,omitempty"`
	Teammate bool   `json:"teammate,omitempty"`
	Exempt   bool   `json:"exempt,omitempty"`
	// Slot names the agent's place in the pool. It is empty until the agent has been counted.
	Slot  string    `json:"slot,omitempty"`
	Ended bool      `json:"ended,omitempty"`
	Seen  time.Time `json:"seen"`

	Model        string    `json:"model,omitempty"`
	Context      int64     `json:"context,omitempty"`
	CacheSeconds int64     `json:"cache_seconds,omitempty"`
	Requesting   bool      `json:"requesting,omitempty"`
	RequestedAt  time.Time `json:"requested_at,omitzero"`
	// CachedAt is when the last request that succeeded was sent.
	CachedAt time.Time `json:"cached_at,omitzero"`
	// Sent counts requests, and Requests those that succeeded.
	Sent     int64   `json:"sent,omitempty"`
	Requests int64   `json:"requests,omitempty"`
	Tokens   int64   `json:"tokens,omitempty"`
	USD      float64 `json:"usd,omitempty"`
	Pace     Pace    `json:"pace,omitzero"`

	// Calls is the open calls, by ticket.
	Calls map[string]*Call `json:"calls,omitempty"`
	// Notes wait for a verdict that can carry them to the model.
	Notes []string `json:"notes,omitempty"`
	// Noted is the rules whose one note has been given.
	Noted    []string           `json:"noted,omitempty"`
	Refusals map[string]Refusal `json:"refusals,omitempty"`

	Failure       Failure       `json:"failure,omitzero"`
	HeavyCalls    Moments       `json:"heavy_calls,omitempty"`
	Progress      Progress      `json:"progress,omitzero"`
	Churn         Churn         `json:"churn,omitzero"`
	Calling       Calling       `json:"calling,omitzero"`
	FanOut        FanOut        `json:"fan_out,omitzero"`
	OwnCompaction OwnCompaction `json:"own_compaction,omitzero"`

	// Approved means that the session's Approval covers the agent.
	Approved bool `json:"approved,omitempty"`
	// WoundDown means that it has read a note to hand back, so its result is partial even if its stop has ended since.
	WoundDown bool `json:"wound_down,omitempty"`
	// GaveUpSlot means that the agent is parked, or has been and has not got a slot again.
	GaveUpSlot bool     `json:"gave_up_slot,omitempty"`
	Release    *Release `json:"release,omitempty"`
	// Probes means that its next request may pass the reserve, to renew the plan's reading.
	Probes bool `json:"probes,omitempty"`
	// Unasked counts the requests that have passed while a question about the loop was due, and AskedPrompt is the
	// fingerprint of a prompt that was dropped in order to ask about it. Both belong to Lacks.Answers.
	Unasked     int64  `json:"unasked,omitempty"`
	AskedPrompt uint32 `json:"asked_prompt,omitempty"`
	// Halted means that a person ordered a stop while this loop was alive.
	Halted bool      `json:"halted,omitempty"`
	Stop   *Stopping `json:"stop,omitempty"`
}

// mainLoop is the key of a session's main conversation.
const mainLoop = ""

func (s *Session) loop(id string) *Loop {
	loop := s.Loops[id]
	if loop == nil {
		loop = &Loop{}
		if id != mainLoop {
			loop.Depth = 1
			loop.Halted = s.loop(mainLoop).Halted
		}
		put(&s.Loops, id, loop)
	}
	return loop
}

// agents returns the ids of the session's agents in the order in which they started.
func (s *Session) agents() []string { return s.agentsWhere(func(*Loop) bool { return true }) }

// agentsWhere is agents for those that match. It sorts no others.
func (s *Session) agentsWhere(matches func(*Loop) bool) (ids []string) {
	for id, loop := range s.Loops {
		if id != mainLoop && matches(loop) {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b string) int {
		return cmp.Or(cmp.Compare(s.Loops[a].Number, s.Loops[b].Number), cmp.Compare(a, b))
	})
	return ids
}

// watched reports whether a person is there, and attended whether they can also be asked.
func (s *Session) watched() bool  { return s.Attended && !s.CannotAsk }
func (s *Session) attended() bool { return s.watched() && !s.Lacks.Dialog }

// busy reports whether the loop has a request, a call, a wait or a question open.
func (s *Session) busy(id string) bool { return s.waits(id) || s.working(id) }

// waits reports whether a gate holds one of the loop's events.
func (s *Session) waits(id string) bool {
	for _, ticket := range s.Tickets {
		if ticket.Loop == id {
			return true
		}
	}
	return false
}

// working reports whether the loop is known to have a request or a call open.
func (s *Session) working(id string) bool {
	return !s.Lacks.EndReports && (s.Loops[id].Requesting || len(s.Loops[id].Calls) > 0)
}

func (l *Loop) becomeIdle() {
	l.Requesting = false
	l.Calls = nil
	l.Calling = Calling{}
}

// Active reports whether the session is worth showing: it has had an event lately, or is known to be busy.
func (s *Session) Active(p *Policy, machine Machine, now time.Time) bool {
	if !s.InUse(p, machine, now) {
		return false
	}
	for id := range s.Loops {
		if s.busyWithoutOrphans(id, machine) {
			return true
		}
	}
	return within(s.Seen, now, p.PeerTTL)
}
