package guard

import (
	"cmp"
	"time"
)

// ParentGrace is how long after its last event a session that is not known to be alive can still have children.
const ParentGrace = time.Minute

// Lineage places a session whose process was started from inside another session.
type Lineage struct {
	Depth int64  `json:"depth"`
	Root  string `json:"root"`
	// Top is the fork of Root from inside which it descends, if it does.
	Top string `json:"top,omitempty"`
	// Lenders is the slots of the agents that may have started the process.
	Lenders []SlotKey `json:"lenders,omitempty"`
	// Counted means that the process has been counted as a start.
	Counted bool `json:"counted,omitempty"`
}

// BudgetKeeper returns the id of the session whose budget this one and its children spend.
func (s *Session) BudgetKeeper() string { return cmp.Or(s.Lineage.Root, s.Original, s.ID) }

// TopFork returns the id of the fork whose stop this session's children follow, or "" if that is no fork.
func (s *Session) TopFork() string {
	if s.Original != "" && s.Lineage.Depth == 0 {
		return s.ID
	}
	return s.Lineage.Top
}

// findLineage places a session that is opening. An attended session is always a root.
func (d *decision) findLineage() Lineage {
	parent := d.parent
	if parent == nil || d.event.Attended {
		return Lineage{}
	}
	l := Lineage{Depth: parent.Lineage.Depth + 1, Root: parent.BudgetKeeper(), Top: parent.TopFork()}
	for _, id := range parent.agents() {
		agent := parent.Loops[id]
		for _, call := range agent.Calls {
			if call.Shell {
				l.Lenders = append(l.Lenders, SlotKey{parent.ID, agent.Slot})
			}
		}
	}
	l.Lenders = append(l.Lenders, parent.Lineage.Lenders...)
	return l
}

func (l Lineage) isUncountedChild() bool { return l.Depth > 0 && !l.Counted }

// countChildProcess counts a child process as a start, at its first prompt.
func (d *decision) countChildProcess() {
	if d.session.Lineage.isUncountedChild() {
		d.session.Lineage.Counted = true
		d.pool.Starts.addShared(d.now, d.spans())
	}
}
