package codex

import (
	"encoding/json"
	"slices"

	"agent-guard/internal/guard"
)

// loopMemory is what the hooks of one loop hand on to each other within a turn. It holds only ids and counts.
type loopMemory struct {
	// Responding means that a response has begun and not ended, and Fresh that no hook has seen a call of it.
	Responding bool `json:",omitempty"`
	Fresh      bool `json:",omitempty"`
	// RespondedAt is when the last response ended, in Unix milliseconds.
	RespondedAt int64 `json:",omitempty"`
	// Held is a response that waits for the news of how the session is billed.
	Held *guard.Usage `json:",omitempty"`
	// Starting is the call that is starting or resuming an agent. A loop makes those one at a time.
	Starting string `json:",omitempty"`
	// Open is the calls other than commands that have no result yet, and Failed those that the transcript says failed.
	Open   []string `json:",omitempty"`
	Failed []string `json:",omitempty"`
	// SentStop means that a call was answered with a stop, and ReadStop that the model has responded to that.
	SentStop bool `json:",omitempty"`
	ReadStop bool `json:",omitempty"`
}

// sessionMemory is what all of a session's hooks share.
type sessionMemory struct {
	Headless bool `json:",omitempty"`
	// Billed means that Codex has said whether there are plan windows.
	Billed bool `json:",omitempty"`
	// Windows is the newest reading, which came with the response that ended at ReadAt.
	Windows  []guard.Window `json:",omitempty"`
	ReadAt   int64          `json:",omitempty"`
	Reported bool           `json:",omitempty"`
	// Running is the agents whose end has not been reported.
	Running []string `json:",omitempty"`
}

func (a *adapter) recall() {
	a.load("session", &a.session)
	a.load("loop "+a.Agent, &a.loop)
}

func (a *adapter) remember() {
	if a.Event == "SubagentStop" {
		take(&a.session.Running, a.Agent)
	}
	a.store("session", a.session)
	a.store("loop "+a.Agent, a.loop)
}

func (a *adapter) load(key string, into any) { _ = json.Unmarshal([]byte(a.memo.Get(key)), into) }

func (a *adapter) store(key string, value any) {
	data, _ := json.Marshal(value)
	if string(data) == "{}" {
		data = nil
	}
	a.memo.Set(key, string(data))
}

// take removes an id from a list, and reports whether it was there.
func take(ids *[]string, id string) bool {
	before := len(*ids)
	*ids = slices.DeleteFunc(*ids, func(other string) bool { return other == id })
	return len(*ids) < before
}
