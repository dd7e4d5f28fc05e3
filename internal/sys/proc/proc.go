// Package proc identifies processes by id and start time, so that a reused id is never mistaken for its last owner.
//
// An id means something only in its own namespace. A process in another one, such as a dev container that shares
// this home, is neither Alive nor Gone.
package proc

import (
	"time"

	"agent-guard/internal/guard"
)

// ancestorsLimit bounds the walk up the process tree.
const ancestorsLimit = 64

// Namespaces that the system gives no number. Linux's own numbers are far above these.
const (
	// blindNamespace is that of a process which can see no others, as on Linux without /proc.
	blindNamespace = iota + 1
	linuxNamespace
	darwinNamespace
	windowsNamespace
)

// Info is a process with its parent's id and its group's.
type Info struct {
	guard.Process
	Parent, Group int
	// Name is its program's, which may be cut to 15 bytes. On Windows it is in lower case, and without .exe.
	Name string
}

// Find returns the process with this id, and whether it can be seen to run. A zombie has ended.
func Find(pid int) (guard.Process, bool) {
	info, ok := Inspect(pid)
	if !ok {
		return guard.Process{PID: pid, Namespace: namespace()}, false
	}
	return info.Process, true
}

// Liveness tells whether that very process still runs. One that was stored without a namespace is taken to be in this.
func Liveness(p guard.Process) guard.Liveness {
	own := namespace()
	if own == blindNamespace || p.Namespace != 0 && p.Namespace != own {
		return guard.Unknown
	}
	if found, ok := Find(p.PID); ok && found.Is(p) {
		return guard.Alive
	}
	return guard.Gone
}

// Alive reports whether the process is known to run.
func Alive(p guard.Process) bool { return Liveness(p) == guard.Alive }

// Gone reports whether the process is known to have ended.
func Gone(p guard.Process) bool { return Liveness(p) == guard.Gone }

// StartTime returns when a process began, or the zero time if that is not known.
func StartTime(p guard.Process) time.Time {
	if p.Started == 0 {
		return time.Time{}
	}
	return startTime(p.Started)
}

// ParentOf describes a process's parent, if that runs. On Windows an orphan keeps its parent's id, which a later
// process may have been given.
func ParentOf(child Info) (Info, bool) {
	parent, ok := Inspect(child.Parent)
	isLater := child.Started != 0 && parent.Started > child.Started
	return parent, ok && child.Parent > 0 && !isLater
}

// Ancestors returns the processes above this one, the nearest first.
func Ancestors(pid int) []guard.Process {
	var all []guard.Process
	info, ok := Inspect(pid)
	for ok && len(all) < ancestorsLimit {
		info, ok = ParentOf(info)
		if ok {
			all = append(all, info.Process)
		}
	}
	return all
}

// Unseen stands for a process of which not even the id is known. It is neither Alive nor Gone.
var Unseen = guard.Process{Namespace: blindNamespace}
