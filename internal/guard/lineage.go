package guard

import (
	"cmp"
	"time"
)

const ruleLineage = "lineage"

// ParentGrace is how long after its last event a session that is not known to be alive can still have children.
const ParentGrace = time.Minute

// Lineage places a session whose process was started from inside another session.
type Lineage struct {
	Depth int64  `json:"depth"`
	Root  string `json:"root"`
	// Lenders is the slots of the agents that may have started the process.
	Lenders []SlotKey `json:"lenders,omitempty"`
	// Counted means that the process has been counted as a start.
	Counted bool `json:"counted,omitempty"`
}

func lineageRule() *Rule {
	return &Rule{
		Name: ruleLineage, Trips: "A harness process that was started from inside a guarded session is nested deeper than `PROCESS_DEPTH_MAX`.",
		Attended: Allow, Unattended: Drop, LiftGroup: AllLimits, passes: true,
		check: func(d *decision) *Reason {
			depth := d.session.Lineage.Depth
			r := trippedIf(d.ProcessDepthMax > 0 && depth > d.ProcessDepthMax, ruleLineage, depth, d.ProcessDepthMax)
			if r != nil && d.Kind != PromptGate {
				r.Action = Stop
			}
			return r
		},
		fact:   "this session was started from inside others, at depth %d, and the limit is %d",
		limit:  func(p *Policy) []any { return []any{p.ProcessDepthMax + 1, p.ProcessDepthMax} },
		advice: "Do the work in the session that started this one.",
	}
}

// descend works out the lineage of a session that is opening. An attended session is always a root.
func (d *decision) descend() Lineage {
	parent := d.parent
	if parent == nil || d.Attended {
		return Lineage{}
	}
	l := Lineage{Depth: parent.Lineage.Depth + 1, Root: cmp.Or(parent.Lineage.Root, parent.ID)}
	for _, id := range parent.agents() {
		for _, call := range parent.Loops[id].Calls {
			if call.Shell {
				l.Lenders = append(l.Lenders, SlotKey{parent.ID, parent.Loops[id].Slot})
			}
		}
	}
	l.Lenders = append(l.Lenders, parent.Lineage.Lenders...)
	return l
}
