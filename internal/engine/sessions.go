package engine

import (
	"cmp"
	"os"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

// state loads all that an event's decision needs.
func (d *documents) state(caller Caller, event *guard.Event, now time.Time) guard.State {
	state := guard.State{Session: d.Session(event.Session), Pool: d.Pool()}
	if state.Session == nil {
		state.Session = &guard.Session{}
		d.sessions[event.Session] = state.Session
	}
	if event.Previous != "" {
		state.Previous = d.Session(event.Previous)
	}
	root := state.Session.Lineage.Root
	if state.Session.Opens(event) {
		d.put(processPrefix+caller.Process.Key(), event.Session)
		state.Parent = d.enclosing(caller.Process, caller.ParentKey, now)
		root = ""
		if state.Parent != nil {
			root = cmp.Or(state.Parent.Lineage.Root, state.Parent.ID)
		}
	}
	if run := event.Source.Run; run != "" {
		root = d.runSession(run, now)
	}
	if root != "" {
		state.Root = d.Session(root)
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
	if known {
		return liveness
	}
	switch {
	case proc.Alive(p):
		liveness = guard.Alive
	case proc.Gone(p):
		liveness = guard.Gone
	}
	d.liveness[p] = liveness
	return liveness
}

// Alive implements guard.Machine.
func (d *documents) Alive(p guard.Process) bool { return d.Liveness(p) != guard.Gone }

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
