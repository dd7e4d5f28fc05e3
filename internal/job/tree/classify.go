package tree

import (
	"errors"
	"slices"
)

// classify sets the flags of the changes. Without the ignore rules nothing is called committable or lost.
func (c *comparison) classify(changes []Change) error {
	var untracked []string
	for _, change := range changes {
		if _, tracked := c.start.Repo.Index[change.Path]; !tracked && c.isTrackable(change.Path) {
			untracked = append(untracked, change.Path)
		}
	}
	ignoredAtStart, startErr := c.start.Repo.Ignore.match(untracked)
	ignoredAtEnd, endErr := c.end.Repo.Ignore.match(untracked)
	if err := errors.Join(startErr, endErr); err != nil {
		return err
	}
	for i := range changes {
		change := &changes[i]
		path := change.Path
		if c.isTrackable(path) && !ignoredAtStart[path] {
			change.LostWork = c.lostFile(path) || c.lostStaged(path)
			uncommitted := !ignoredAtEnd[path] && c.fileChanged(path) && !c.end.onDisk(path, c.end.Repo.committed(path))
			change.Mixed = uncommitted && c.start.isDirty(path)
			change.Committable = uncommitted && !change.Mixed
		}
		change.PulledIn = !change.LostWork && c.pulledIn(path)
	}
	return nil
}

// isTrackable reports whether this repository could track a path as a file.
func (c *comparison) isTrackable(path string) bool {
	return !isControl(path) && !c.start.isNested(path) && !c.end.isNested(path) &&
		!c.start.isUnreadable(path) && !c.end.isUnreadable(path) &&
		c.start.Files[path].Kind != special && c.end.Files[path].Kind != special
}

func (c *comparison) fileChanged(path string) bool {
	return c.start.Files[path].changeTo(c.end.Files[path]) != ""
}

// lostFile reports whether an uncommitted file is gone, or is back at a version that git had.
func (c *comparison) lostFile(path string) bool {
	committed := c.start.Repo.committed(path)
	staged := c.start.Repo.Index[path].Version
	if !c.fileChanged(path) || c.start.onDisk(path, committed) {
		return false
	}
	// The work is safe if the run committed it.
	if slices.ContainsFunc(c.history.kept[path], c.start.Files[path].holds) {
		return false
	}
	reverted := c.end.onDisk(path, committed) || c.end.onDisk(path, staged) && !c.start.onDisk(path, staged)
	// A reset to another commit discards the work as well.
	overwritten := !c.history.authored[path] && c.end.onDisk(path, c.end.Repo.committed(path))
	return c.end.Files[path].Kind == absent || reverted || overwritten
}

// lostStaged reports whether a version that only the index held is gone.
func (c *comparison) lostStaged(path string) bool {
	committed := c.start.Repo.committed(path)
	staged := c.start.Repo.Index[path].Version
	wasStaged := staged != committed && staged != (version{})
	unstagedSince := c.end.Repo.Index[path].Version == committed
	return wasStaged && unstagedSince && !c.start.onDisk(path, staged) && !c.end.onDisk(path, staged)
}

// pulledIn reports whether somebody else's commits account for all that changed at a path.
func (c *comparison) pulledIn(path string) bool {
	pulled := c.history.pulled[path]
	staged := c.end.Repo.Index[path].Version
	if len(pulled) == 0 || c.history.authored[path] {
		return false
	}
	if staged != c.start.Repo.Index[path].Version && !slices.Contains(pulled, staged) {
		return false
	}
	return !c.fileChanged(path) || slices.ContainsFunc(pulled, func(v version) bool { return c.end.onDisk(path, v) })
}
