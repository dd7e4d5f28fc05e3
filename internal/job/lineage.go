//go:build unix

package job

import (
	"slices"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

// lookInterval is how often a command's descendants are listed where their orphans cannot be adopted.
const lookInterval = 250 * time.Millisecond

// lineage is the descendants of a command that have been seen, which it remembers after their parents have ended.
type lineage struct {
	members map[guard.Process]bool
	// groups holds their groups, for as long as these have a process. Until then no other group gets the id.
	groups map[int]bool
}

// update takes in the processes that now run, but for those in the strangers' groups.
func (l *lineage) update(all []proc.Info, strangers []int) {
	members, groups, pids := map[guard.Process]bool{}, map[int]bool{}, map[int]bool{}
	// A child may be listed before its parent.
	for grew := true; grew; {
		grew = false
		for _, p := range all {
			belongs := l.members[p.Process] || l.groups[p.Group] || groups[p.Group] || pids[p.Parent]
			if belongs && !pids[p.PID] && !slices.Contains(strangers, p.Group) {
				members[p.Process], groups[p.Group], pids[p.PID] = true, true, true
				grew = true
			}
		}
	}
	l.members, l.groups = members, groups
}

// follow keeps the lineage up to date until the function that it returns is called.
func (l *lineage) follow(strangers []int) (stop func()) {
	stopping := make(chan struct{})
	go func() {
		for {
			l.update(proc.All(), strangers)
			select {
			case <-stopping:
				return
			case <-time.After(lookInterval):
			}
		}
	}()
	// The send returns only between two updates.
	return func() { stopping <- struct{}{} }
}
