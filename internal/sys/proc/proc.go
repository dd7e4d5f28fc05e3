// Package proc identifies processes by id and start time, so that a reused id is never mistaken for its last owner.
package proc

import "agent-guard/internal/guard"

// ancestorsLimit bounds the walk up the process tree.
const ancestorsLimit = 64

// Info is a process with its parent's id and its group's.
type Info struct {
	guard.Process
	Parent, Group int
	// Name is its program's, cut to 15 bytes.
	Name string
}

// Find returns the process with this id. A zombie has ended.
func Find(pid int) (guard.Process, bool) {
	info, ok := Inspect(pid)
	return info.Process, ok
}

// Alive reports whether that very process still runs.
func Alive(p guard.Process) bool {
	found, ok := Find(p.PID)
	return ok && found == p
}

// Ancestors returns the processes above this one, the nearest first.
func Ancestors(pid int) []guard.Process {
	var all []guard.Process
	info, ok := Inspect(pid)
	for ok && info.Parent > 0 && len(all) < ancestorsLimit {
		if info, ok = Inspect(info.Parent); ok {
			all = append(all, info.Process)
		}
	}
	return all
}
