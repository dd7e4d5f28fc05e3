// Package transcript is what a harness's record of a loop comes to, in terms that no harness has.
package transcript

import (
	"hash/maphash"
	"slices"
	"time"
	"unsafe"

	"agent-guard/internal/guard"
)

// File is one loop's transcript.
type File struct {
	Harness, Path string
	// Session and Agent name the loop. Reading the file may correct them.
	Session, Agent string
	Modified       time.Time
}

// Log is what one file holds.
type Log struct {
	File
	// Project is the folder in which the loop worked.
	Project string
	// Parent is the agent that started this one, and Call the ticket of the call that did.
	Parent, Call string
	// Helper marks the requests that a harness makes for itself, which are spend and no agent's.
	Helper bool
	// Borrows means that the file holds lines that name another session.
	Borrows    bool
	Unattended bool
	// Billing is empty where the file does not tell.
	Billing guard.Billing

	Requests []Request
	LockOuts []LockOut
	Skipped  Skipped

	// Prepare is set if Steps are wanted. It completes an event as the engine would.
	Prepare func(*guard.Event)
	Steps   []Step
	// Windows is the plan's windows after each response, by its place, where a harness records them.
	Windows map[int32][]guard.Window

	// Agents is the logs of the agents that the same file holds, by their ids. Loop fills it.
	Agents map[string]*Log

	places map[uint64]int
	// event is reused, as there are millions.
	event guard.Event
}

// Request is one billed response. Times are in Unix milliseconds.
type Request struct {
	// Key is the same in every copy of the response. Twin is too, and also in a replay of it under another request's id.
	Key, Twin uint64
	At        int64
	guard.Usage
	Model string
	// Extra marks work that is billed on top of another request, and is not one itself.
	Extra bool
	// Aside marks a copy that yields to its twin.
	Aside bool
	// Unfinished means that its final count of output was never written.
	Unfinished bool
	// Copy is set once another file has been found to own the response.
	Copy bool
}

// LockOut is a spent plan window. ResetsAt is 0 and Window empty where the file does not tell.
type LockOut struct {
	At, ResetsAt int64
	Window       string
}

// Step is an event, cut down to what a decision needs.
type Step struct {
	At int64
	// Line is the same in every copy of the line that the step comes from.
	Line        uint64
	Kind        guard.Kind
	Origin      guard.Origin
	Ticket      string
	Fingerprint uint32
	// Request is a response's place in Requests.
	Request                    int32
	CacheSeconds               int32
	Failed, MidTurn, Automatic bool
}

var seed = maphash.MakeSeed()

// Key joins ids into one that holds within this process.
func Key(parts ...[]byte) (key uint64) {
	for _, part := range parts {
		key = Mix(key, int64(maphash.Bytes(seed, part)))
	}
	return key
}

// Mix joins numbers to a key.
func Mix(key uint64, numbers ...int64) uint64 {
	for _, n := range numbers {
		key = (key ^ uint64(n)) * 0x9e3779b97f4a7c15
		key ^= key >> 32
	}
	return key
}

// Add records a response, and returns its place and whether it is new to this file. Of a response that is
// written several times the largest counts hold, since early lines have placeholders.
func (l *Log) Add(r Request) (place int, isNew bool) {
	if place, seen := l.places[r.Key]; seen {
		l.Requests[place].Merge(r)
		return place, false
	}
	if l.places == nil {
		l.places = map[uint64]int{}
	}
	l.places[r.Key] = len(l.Requests)
	l.Requests = append(l.Requests, r)
	return len(l.Requests) - 1, true
}

// Loop returns the log of an agent whose lines are in its session's file, or for "" the file's own.
func (l *Log) Loop(agent string) *Log {
	if agent == "" {
		return l
	} else if l.Agents == nil {
		l.Agents = map[string]*Log{}
	}
	if l.Agents[agent] == nil {
		log := &Log{File: l.File, Project: l.Project, Unattended: l.Unattended, Billing: l.Billing, Prepare: l.Prepare}
		log.Agent, l.Agents[agent] = agent, log
	}
	return l.Agents[agent]
}

// Close frees what only reading needs.
func (l *Log) Close() {
	for _, agent := range l.Agents {
		agent.Close()
	}
	l.places, l.Prepare, l.event = nil, nil, guard.Event{}
	l.Requests, l.Steps = slices.Clone(l.Requests), slices.Clone(l.Steps)
}

// Merge takes in another copy of the response.
func (r *Request) Merge(other Request) {
	r.Unfinished = r.Unfinished && other.Unfinished
	if other.Tokens() >= r.Tokens() {
		r.Usage = other.Usage
	}
}

// Borrow returns a line's bytes as a string, without a copy. It is valid as long as the line is.
func Borrow(part []byte) string { return unsafe.String(unsafe.SliceData(part), len(part)) }

// Gate adds the step of an event that has a fingerprint.
func (l *Log) Gate(step Step, event guard.Event) {
	l.event = event
	l.event.Kind = step.Kind
	l.Prepare(&l.event)
	step.Fingerprint, step.Origin = l.event.Fingerprint, l.event.Origin
	l.Steps = append(l.Steps, step)
}
