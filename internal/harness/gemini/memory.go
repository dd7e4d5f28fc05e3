package gemini

import (
	"slices"

	"agent-guard/internal/transport/hook"
)

// session is what the hooks of one session hand on to each other. Whatever a person or a model wrote is kept as a
// keyed digest. The names in its JSON must stay, for the sessions that run through an upgrade.
type session struct {
	// Loops is the main loop, and then the agents that have not ended.
	Loops []*loop
	// Transcript is the digest of the path that the last hook named.
	Transcript string `json:",omitempty"`
	// Prompted means that this process has sent a prompt. TypedAt is when the log of typed prompts had last changed then.
	Prompted bool  `json:",omitempty"`
	TypedAt  int64 `json:"Typed,omitempty"`
	// DelegatedAt is when, in Unix seconds, the main loop began the calls whose agents are at work, or 0.
	DelegatedAt int64 `json:"Delegated,omitempty"`
	// SentAt is the time of the main loop's last message, in Unix milliseconds, and Model that of its last request.
	SentAt int64  `json:",omitempty"`
	Model  string `json:",omitempty"`
	// AsksAt is the tools whose calls may carry a question.
	AsksAt []string `json:",omitempty"`
}

// loop is what is known of the loop that writes one transcript.
type loop struct {
	gateState
	// File is the name of an agent's transcript, a UUID, and Task the digest of its first message.
	File, Task string `json:",omitempty"`
	// RespondedAt is the time of the last response that was counted, in Unix milliseconds, or 0.
	RespondedAt int64 `json:"At,omitempty"`
	// Answered means that the agent has given its result.
	Answered bool `json:",omitempty"`
	// Scheduled is the last response's calls that have not come to their gate, and Running those that have.
	Scheduled, Running []*call `json:",omitempty"`
}

// gateState is how far a loop has come through the guard's gates. It stands apart from what the loop's transcript
// tells, because agents with the same task can be given each other's: see correctTwins.
type gateState struct {
	// ID is the guard's name for the loop. It is empty for the main loop.
	ID string `json:",omitempty"`
	// MessageWaits means that the transcript has a message whose request has not come to its gate.
	MessageWaits bool `json:"Due,omitempty"`
	// Requesting means that a request has, and that its response has not been seen.
	Requesting bool `json:",omitempty"`
	// Gated means that the agent has come to the gate for agents, and Admitted that it has passed.
	Gated, Admitted bool `json:",omitempty"`
	// Refusal and Note are the guard's words, until a hook comes that can give them to the model.
	Refusal, Note string `json:",omitempty"`
}

func (l *loop) isAgent() bool { return l.ID != "" }

type call struct {
	// Tool and Input are digests.
	Tool, Input string
	Ticket      string `json:",omitempty"`
	// Prompt is set in a call that starts an agent, and Agent once that agent has been seen.
	Prompt *excerpt `json:",omitempty"`
	Agent  string   `json:",omitempty"`
	// Asks means that the call carries a question.
	Asks bool `json:",omitempty"`
}

const memoKey = "session"

func newSession() *session { return &session{Loops: []*loop{{}}} }

func loadSession(c *hook.Call) *session {
	s := &session{}
	c.Memo.Load(memoKey, s)
	if len(s.Loops) == 0 {
		s.takeOverOldMemo(c)
	}
	if len(s.Loops) == 0 {
		return newSession()
	}
	return s
}

// takeOverOldMemo loads what the first release left, whose digests were plain checksums, and puts a key on those.
func (s *session) takeOverOldMemo(c *hook.Call) {
	const oldKey = "loops"
	c.Memo.Load(oldKey, s)
	c.Memo.Set(oldKey, "")
	s.Transcript = c.Fingerprint(s.Transcript)
	for _, l := range s.Loops {
		l.Task = c.Fingerprint(l.Task)
		for _, old := range slices.Concat(l.Scheduled, l.Running) {
			old.Tool = c.Fingerprint(old.Tool)
			old.Input = c.Fingerprint(old.Input)
			if old.Prompt != nil {
				old.Prompt = &excerpt{Length: old.Prompt.Length, Digest: c.Fingerprint(old.Prompt.Digest)}
			}
		}
	}
}

func (s *session) save(c *hook.Call) { c.Memo.Store(memoKey, s) }

func (s *session) main() *loop     { return s.Loops[0] }
func (s *session) agents() []*loop { return s.Loops[1:] }

// loopOf returns nil if no loop has this id.
func (s *session) loopOf(id string) *loop {
	return bestMatch(s.Loops, func(l *loop) bool { return l.ID == id })
}

// without removes an item from a list, in place.
func without[T comparable](items []T, gone T) []T {
	return slices.DeleteFunc(items, func(item T) bool { return item == gone })
}
