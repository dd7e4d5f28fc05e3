package engine

import (
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

const (
	sweepInterval = 24 * time.Hour
	// sessionMemory is how long an ended session is kept, for the sake of a resume.
	sessionMemory = 30 * 24 * time.Hour
	unseenMemory  = 7 * 24 * time.Hour
)

// sweep, once a day, ends the sessions of dead processes and forgets what is old. It reports whether it ran.
func (d *documents) sweep(policy *guard.Policy, now time.Time) bool {
	defer d.catchDamage()
	var last time.Time
	if d.get(sweptKey, &last) && now.Sub(last).Abs() < sweepInterval {
		return false
	}
	d.put(sweptKey, now)
	d.endDeadSessions(policy, now)
	for _, id := range d.ids(pastPrefix) {
		if now.Sub(d.pastSeen(id)) > sessionMemory {
			d.tx.Delete(pastPrefix + id)
		}
	}
	d.forgetProcesses(now)
	d.forgetMemos()
	return true
}

// endDeadSessions takes a process that cannot be seen for dead once it has been silent for unseenMemory.
func (d *documents) endDeadSessions(policy *guard.Policy, now time.Time) {
	for _, id := range d.ids(livePrefix) {
		s := d.Session(id)
		if s == nil {
			continue
		}
		liveness := d.Liveness(s.Process)
		if liveness == guard.Gone || liveness == guard.Unknown && now.Sub(s.Seen) > unseenMemory {
			end := &guard.Event{Kind: guard.SessionEnd, Session: id, Source: guard.Source{Process: s.Process}}
			guard.Decide(policy, guard.State{Session: s, Pool: d.Pool()}, end, s.Seen)
		}
	}
}

func (d *documents) forgetProcesses(now time.Time) {
	for _, key := range d.ids(processPrefix) {
		var id string
		d.get(processPrefix+key, &id)
		process, _ := guard.ParseProcess(key)
		// By now the sweep has loaded every session that was live.
		if d.sessions[id] == nil && now.Sub(d.pastSeen(id)) > guard.ParentGrace && !proc.Alive(process) {
			d.tx.Delete(processPrefix + key)
		}
	}
}

// forgetMemos deletes the memos and cursors whose session or process is no longer known.
func (d *documents) forgetMemos() {
	known := func(id string) bool { return d.sessions[id] != nil || d.tx.Get(pastPrefix+id) != nil }
	for _, id := range d.ids(sessionMemoPrefix) {
		if !known(id) {
			d.tx.Delete(sessionMemoPrefix + id)
		}
	}
	for _, name := range d.ids(cursorPrefix) {
		if id, _, _ := strings.Cut(name, cursorSeparator); !known(id) {
			d.tx.Delete(cursorPrefix + name)
		}
	}
	for _, key := range d.ids(processMemoPrefix) {
		if d.tx.Get(processPrefix+key) == nil {
			d.tx.Delete(processMemoPrefix + key)
		}
	}
}

func (d *documents) pastSeen(id string) time.Time {
	var session struct {
		Seen time.Time `json:"seen"`
	}
	d.get(pastPrefix+id, &session)
	return session.Seen
}
