package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

const (
	sweepInterval = 24 * time.Hour
	// sessionMemory is how long an ended session is kept, for the sake of a resume.
	sessionMemory = 30 * 24 * time.Hour
)

// Mark names a harness process to the processes that it starts.
func Mark(p guard.Process) string { return fmt.Sprintf("%d.%d", p.PID, p.Started) }

func parseMark(mark string) (p guard.Process, ok bool) {
	_, err := fmt.Sscanf(mark, "%d.%d", &p.PID, &p.Started)
	return p, err == nil
}

func (d *documents) sessionOf(p guard.Process) *guard.Session {
	var id string
	if !d.get(processPrefix+Mark(p), &id) {
		return nil
	}
	return d.Session(id)
}

// enclosing returns the guarded session from inside which a process was started, or nil. The process tree
// tells even if the environment was emptied, and the mark tells even if the process was detached.
func (d *documents) enclosing(p guard.Process, mark string, now time.Time) *guard.Session {
	for _, ancestor := range proc.Ancestors(p.PID) {
		if session := d.sessionOf(ancestor); session != nil {
			return session
		}
	}
	parent, ok := parseMark(mark)
	if !ok || parent == p {
		return nil
	}
	if session := d.sessionOf(parent); session != nil && (proc.Alive(parent) || now.Sub(session.Seen) < guard.MarkLife) {
		return session
	}
	return nil
}

// Inside reports whether this process, which inherited the mark, runs inside a guarded session.
func (e *Engine) Inside(mark string) bool {
	parent, marked := parseMark(mark)
	inside := marked && proc.Alive(parent)
	if _, err := os.Stat(e.dir); err == nil && !inside {
		self, _ := proc.Find(os.Getpid())
		_ = e.view(func(docs *documents, now time.Time) { inside = docs.enclosing(self, mark, now) != nil })
	}
	return inside
}

// sweep, once a day, ends the sessions of dead processes and forgets old ones. It reports whether it ran.
func (d *documents) sweep(policy *guard.Policy, now time.Time) bool {
	var last time.Time
	if d.get(sweptKey, &last) && now.Sub(last).Abs() < sweepInterval {
		return false
	}
	d.put(sweptKey, now)
	for _, id := range d.ids(livePrefix) {
		if s := d.Session(id); s != nil && !proc.Alive(s.Process) {
			end := &guard.Event{Kind: guard.SessionEnd, Session: id, Source: guard.Source{Process: s.Process}}
			guard.Decide(policy, guard.State{Session: s, Pool: d.Pool()}, end, s.Seen)
		}
	}
	for _, id := range d.ids(pastPrefix) {
		if now.Sub(d.pastSeen(id)) > sessionMemory {
			d.tx.Delete(pastPrefix + id)
		}
	}
	for _, mark := range d.ids(processPrefix) {
		var id string
		d.get(processPrefix+mark, &id)
		if p, _ := parseMark(mark); d.sessions[id] == nil && now.Sub(d.pastSeen(id)) > guard.MarkLife && !proc.Alive(p) {
			d.tx.Delete(processPrefix + mark)
		}
	}
	return true
}

func (d *documents) pastSeen(id string) time.Time {
	var session struct {
		Seen time.Time `json:"seen"`
	}
	d.get(pastPrefix+id, &session)
	return session.Seen
}

// live returns the sessions whose process runs.
func (d *documents) live() []*guard.Session {
	var all []*guard.Session
	for _, id := range d.ids(livePrefix) {
		if s := d.Session(id); s != nil && proc.Alive(s.Process) {
			all = append(all, s)
		}
	}
	return all
}

func (e *Engine) pruneMemos() {
	entries, _ := os.ReadDir(e.MemoDir())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && e.Now().Sub(info.ModTime()) > sessionMemory {
			_ = os.Remove(filepath.Join(e.MemoDir(), entry.Name()))
		}
	}
}
