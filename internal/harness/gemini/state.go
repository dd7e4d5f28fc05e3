package gemini

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"agent-guard/internal/transport/hook"
)

// state is what the hooks of a session know of its loops. No payload names its loop, so each is matched with
// what the transcripts say that a loop is about to do. All that a person or a model wrote is kept as a digest.
type state struct {
	// Loops is the main loop, and then the agents that have not ended.
	Loops []*loop
	// Transcript is the digest of the path that this process has been followed at.
	Transcript string `json:",omitempty"`
	// Prompted means that this process has sent a prompt, and Typed is the time of the log of typed prompts then.
	Prompted bool  `json:",omitempty"`
	Typed    int64 `json:",omitempty"`
	// Delegated is when, in Unix seconds, the main loop began the calls whose agents are at work.
	Delegated int64 `json:",omitempty"`
}

// loop is what one transcript tells.
type loop struct {
	passage
	// File is the name of an agent's transcript, a UUID, and Task the digest of its first message.
	File, Task string `json:",omitempty"`
	// Response is the digest of the last response that was counted, and At its time.
	Response string `json:",omitempty"`
	At       int64  `json:",omitempty"`
	// Answered means that the agent has given its result.
	Answered bool `json:",omitempty"`
	// Scheduled is the calls that have not come to their gate, and Running those that have.
	Scheduled, Running []*call `json:",omitempty"`
}

// passage is a loop's way through the gates. Agents with the same task can be given each other's, until one responds.
type passage struct {
	// ID is the guard's name for the loop.
	ID string `json:",omitempty"`
	// Due means that a message waits to be sent, and Requesting that its response has not been seen.
	Due, Requesting bool `json:",omitempty"`
	// Gated means that the agent has come to its gate, and Admitted that it has passed.
	Gated, Admitted bool `json:",omitempty"`
	// Refusal and Note are the guard's words, until a hook comes that can give them to the model.
	Refusal, Note string `json:",omitempty"`
}

type call struct {
	// Tool and Input are digests.
	Tool, Input string
	Ticket      string `json:",omitempty"`
	// Prompt is set in a call that starts an agent, and Agent once that has been seen.
	Prompt *excerpt `json:",omitempty"`
	Agent  string   `json:",omitempty"`
}

func loadState(memo *hook.Memo) *state {
	s := &state{}
	if json.Unmarshal([]byte(memo.Get("loops")), s) != nil || len(s.Loops) == 0 {
		s = &state{Loops: []*loop{{}}}
	}
	return s
}

func (s *state) save(memo *hook.Memo) {
	data, _ := json.Marshal(s)
	memo.Set("loops", string(data))
}

func (s *state) main() *loop     { return s.Loops[0] }
func (s *state) agents() []*loop { return s.Loops[1:] }

func (s *state) loop(id string) *loop {
	return first(s.Loops, func(l *loop) bool { return l.ID == id })
}

// first returns the first item that passes the earliest test that any does, or nil.
func first[T any](items []*T, tests ...func(*T) bool) *T {
	for _, test := range tests {
		if i := slices.IndexFunc(items, test); i >= 0 {
			return items[i]
		}
	}
	return nil
}

func without[T comparable](items []T, gone T) []T {
	return slices.DeleteFunc(items, func(item T) bool { return item == gone })
}

func digest[T string | []byte](text T) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// excerpt finds a text inside another without keeping it. An agent's template may wrap the prompt that it was given.
type excerpt struct {
	Length int
	// Sum is that of its bytes, which spares nearly every place a digest.
	Sum    byte
	Digest string
}

func excerptOf(text string) *excerpt {
	e := &excerpt{Length: len(text), Digest: digest(text)}
	for i := range len(text) {
		e.Sum += text[i]
	}
	return e
}

func (e *excerpt) in(text string) bool {
	var sum byte
	for i := range len(text) {
		start := i + 1 - e.Length
		if sum += text[i]; start > 0 {
			sum -= text[start-1]
		}
		if start >= 0 && sum == e.Sum && digest(text[start:i+1]) == e.Digest {
			return true
		}
	}
	return false
}
