package codex

import (
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/transport/hook"
)

// memory is what a session's hooks hand on to each other. It holds only ids, counts and keyed digests. The names in
// its JSON must stay, for the sessions that run through an upgrade.
type memory struct {
	call    *hook.Call
	session session
	// loops is those that have been loaded, by their ids.
	loops map[string]*loop
}

// session is what all of a session's loops share.
type session struct {
	Headless bool `json:",omitempty"`
	// BillingKnown means that Codex has said whether there are plan windows.
	BillingKnown bool `json:"Billed,omitempty"`
	// Windows is the newest plan reading. It came with the response that began at WindowsAt, in Unix milliseconds.
	Windows         []guard.Window `json:",omitempty"`
	WindowsAt       int64          `json:"ReadAt,omitempty"`
	WindowsReported bool           `json:"Reported,omitempty"`
	// Running is the agents whose end has not been reported.
	Running ids `json:",omitempty"`
	// Names is the latest agents that a call may resume by name.
	Names []agentName `json:",omitempty"`
}

type agentName struct {
	// Name is a keyed digest.
	Name, Agent string
}

// loop is what is known of one loop's turn. It is forgotten at the turn's end.
type loop struct {
	// id is empty for the main loop.
	id string

	// UnreportedRequest means that a response has begun, and that no hook has seen a call of it.
	UnreportedRequest bool `json:"Fresh,omitempty"`
	// RespondedAt is when the last response began, in Unix milliseconds.
	RespondedAt int64 `json:",omitempty"`
	// Held and HeldModel are that response, while it waits for the news of how the session is billed.
	Held      *guard.Usage `json:",omitempty"`
	HeldModel string       `json:",omitempty"`
	// Starting is the call that is starting or resuming an agent. A loop makes those one at a time.
	Starting string `json:",omitempty"`
	// Open is the calls other than commands that have no result yet.
	Open ids `json:",omitempty"`
	// Failed is the calls that the transcript says have failed, until their results come.
	Failed ids `json:",omitempty"`
	// These follow a stop on its way to the model: see stop.go.
	StopGiven bool `json:",omitempty"`
	StopSent  bool `json:"SentStop,omitempty"`
	StopRead  bool `json:"ReadStop,omitempty"`
	// Parting is the guard's notices of a stop, for the Interrupt hook: an interrupted hook's answer is never read.
	Parting []string `json:",omitempty"`
}

func loadMemory(call *hook.Call) memory {
	m := memory{call: call, loops: map[string]*loop{}}
	call.Memo.Load("session", &m.session)
	return m
}

func (m *memory) loopOf(id string) *loop {
	if m.loops[id] == nil {
		m.loops[id] = &loop{id: id}
		m.call.Memo.Load("loop "+id, m.loops[id])
	}
	return m.loops[id]
}

func (m *memory) save() {
	m.call.Memo.Store("session", m.session)
	for id, l := range m.loops {
		m.call.Memo.Store("loop "+id, l)
	}
}

// listLimit bounds each list in the memory, since the event that would take an item out may never come.
const listLimit = 64

// ids is a set that forgets its oldest member when it is full.
type ids []string

func (s *ids) has(id string) bool { return slices.Contains(*s, id) }

func (s *ids) add(id string) {
	if !s.has(id) {
		*s = hook.AppendBounded(*s, id, listLimit)
	}
}

func (s *ids) remove(id string) {
	*s = slices.DeleteFunc(*s, func(other string) bool { return other == id })
}
