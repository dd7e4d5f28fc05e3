// Package proc identifies processes by id and start time, so that a reused id is never mistaken for its last owner.
package proc

import "agent-guard/internal/guard"

// ancestorsLimit bounds the walk up the process tree.
const ancestorsLimit = 64

// Find returns the process with this id. A zombie has ended.
func Find(pid int) (guard.Process, bool) {
	started, _, ok := inspect(pid)
	return guard.Process{PID: pid, Started: started}, ok
}

// Alive reports whether that very process still runs.
func Alive(p guard.Process) bool {
	found, ok := Find(p.PID)
	return ok && found == p
}

// Ancestors returns the processes above this one, the nearest first.
func Ancestors(pid int) []guard.Process {
	var all []guard.Process
	_, parent, _ := inspect(pid)
	for parent > 0 && len(all) < ancestorsLimit {
		started, next, ok := inspect(parent)
		if !ok {
			break
		}
		all, parent = append(all, guard.Process{PID: parent, Started: started}), next
	}
	return all
}
