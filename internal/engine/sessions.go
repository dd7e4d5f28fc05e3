package engine

import (
	"os"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

// forkSeparator joins a conversation's id to the key of a second process that works on it.
const forkSeparator = "#"

func forkID(id, processKey string) string {
	if processKey == "" {
		return id
	}
	return id + forkSeparator + processKey
}

// sessionID returns the id of the session in which a process works on a conversation. That is the conversation's own
// id, unless another process had it open first.
func (t *Tx) sessionID(conversation string) string {
	original := t.docs.Session(conversation)
	if original == nil || original.Process.Is(t.caller.Process) {
		return conversation
	}
	id := forkID(conversation, t.caller.Process.Key())
	if fork := t.docs.Session(id); fork != nil && !fork.Ended || original.InUse(t.engine.policy(), t.docs, t.now) {
		return id
	}
	return conversation
}

// SessionID returns the id under which Status lists the caller's session of a conversation.
func (e *Engine) SessionID(caller Caller, conversation string) string {
	id := conversation
	_ = e.view(func(docs *documents, now time.Time) {
		id = (&Tx{engine: e, caller: caller, docs: docs, now: now}).sessionID(conversation)
	})
	return id
}

// session returns the caller's session for a conversation, which may be new.
func (t *Tx) session(conversation string) (id string, s *guard.Session) {
	docs := t.docs
	id = t.sessionID(conversation)
	switch {
	case docs.Session(id) != nil:
	case id == conversation:
		docs.sessions[id] = &guard.Session{}
	default:
		docs.sessions[id] = docs.Session(conversation).Fork(id)
	}
	return id, docs.sessions[id]
}

func (d *documents) originalOf(s *guard.Session) *guard.Session {
	if s.Original == "" {
		return nil
	}
	return d.Session(s.Original)
}

// state loads all that an event's decision needs.
func (t *Tx) state(event *guard.Event) guard.State {
	docs := t.docs
	id, session := t.session(event.Session)
	state := guard.State{Session: session, Original: docs.originalOf(session), Pool: docs.Pool(), Machine: docs}
	if event.Previous != "" {
		state.Previous = docs.Session(t.sessionID(event.Previous))
	}
	root := session.Lineage.Root
	top := session.Lineage.Top
	if session.Opens(event) {
		docs.put(processPrefix+t.caller.Process.Key(), id)
		state.Parent = docs.enclosing(t.caller.Process, t.caller.ParentKey, t.now)
		root = ""
		top = ""
		if state.Parent != nil {
			root = state.Parent.BudgetKeeper()
			top = state.Parent.TopFork()
		}
	}
	if run := event.Source.Run; run != "" {
		root = docs.runSession(run, t.now)
	}
	if root != "" {
		state.Root = docs.Session(root)
	}
	if top != "" {
		state.Top = docs.Session(top)
	}
	return state
}

// runSession returns the id of the session that keeps the budget of a job's run. It has no events of its own.
func (d *documents) runSession(run string, now time.Time) string {
	id := "run-" + run
	if d.Session(id) == nil {
		d.sessions[id] = &guard.Session{ID: id, Ended: true, Seen: now}
	}
	return id
}

// Liveness implements guard.Machine.
func (d *documents) Liveness(p guard.Process) guard.Liveness {
	liveness, known := d.liveness[p]
	if !known {
		liveness = d.look(p)
		d.liveness[p] = liveness
	}
	return liveness
}

// sessionOf returns the latest session of a harness process, or nil.
func (d *documents) sessionOf(p guard.Process) *guard.Session {
	var id string
	if !d.get(processPrefix+p.Key(), &id) {
		return nil
	}
	if session := d.Session(id); session != nil && session.Process.SharesNamespace(p) {
		return session
	}
	return nil
}

// enclosing returns the guarded session from inside which a process was started, or nil. The process tree tells
// even if the environment was emptied, and the inherited key tells even if the process was detached.
func (d *documents) enclosing(p guard.Process, parentKey string, now time.Time) *guard.Session {
	for _, ancestor := range proc.Ancestors(p.PID) {
		if session := d.sessionOf(ancestor); session != nil {
			return session
		}
	}
	parent, ok := guard.ParseProcess(parentKey)
	if !ok || parent.Is(p) {
		return nil
	}
	session := d.sessionOf(parent)
	if session == nil {
		return nil
	}
	// The key does not say in which namespace it holds.
	parent.Namespace = session.Process.Namespace
	if d.Liveness(parent) == guard.Alive || now.Sub(session.Seen) < guard.ParentGrace {
		return session
	}
	return nil
}

// Inside reports whether this process, which inherited the key, runs inside a guarded session.
func (e *Engine) Inside(parentKey string) (inside bool) {
	if parent, ok := guard.ParseProcess(parentKey); ok && proc.Alive(parent) {
		return true
	}
	if _, err := os.Stat(e.dir); err != nil {
		return false
	}
	self, _ := proc.Find(os.Getpid())
	_ = e.view(func(docs *documents, now time.Time) { inside = docs.enclosing(self, parentKey, now) != nil })
	return inside
}

// live returns the sessions that have not ended and whose process may still run.
func (d *documents) live() []*guard.Session {
	var all []*guard.Session
	for _, id := range d.ids(livePrefix) {
		if s := d.Session(id); s != nil && d.Liveness(s.Process) != guard.Gone {
			all = append(all, s)
		}
	}
	return all
}
