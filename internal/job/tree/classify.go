package tree

import (
	"bytes"
	"errors"
	"maps"
	"slices"
)

// classify sets the flags of the changes. Without the ignore rules nothing is called committable or lost.
func (c *comparison) classify(changes []Change) error {
	var untracked []string
	for _, change := range changes {
		if _, tracked := c.start.Repo.Index[change.Path]; !tracked && !isControl(change.Path) {
			untracked = append(untracked, change.Path)
		}
	}
	ignoredAtStart, startErr := c.start.Repo.Ignore.match(untracked)
	ignoredAtEnd, endErr := c.end.Repo.Ignore.match(untracked)
	lostIgnored, lostErr := c.lostIgnored(ignoredAtStart)
	if err := errors.Join(startErr, endErr, lostErr); err != nil {
		return err
	}
	for i := range changes {
		change := &changes[i]
		path := change.Path
		_, trackedAtEnd := c.end.Repo.Index[path]
		_, trackedAtStart := c.start.Repo.Index[path]
		wasUntracked := !trackedAtStart && c.start.Files[path].Kind != absent
		change.Authored = c.history.authored[path]
		change.WasIgnored = ignoredAtStart[path]
		change.Adopted = wasUntracked && (trackedAtEnd || change.Authored)
		change.Ignored = ignoredAtEnd[path] && !trackedAtEnd && !change.Authored
		switch {
		case isControl(path):
		case ignoredAtStart[path]:
			change.LostWork = lostIgnored[path]
		case c.isTrackable(path):
			change.LostWork = c.lostFile(path) || c.lostStaged(path)
			uncommitted := !ignoredAtEnd[path] && c.fileChanged(path) && !c.end.onDisk(path, c.end.Repo.committed(path))
			change.Mixed = uncommitted && c.start.isDirty(path)
			change.Committable = uncommitted && !change.Mixed
		case c.start.isNested(path) || c.end.isNested(path):
			change.Nested = !change.Ignored && c.fileChanged(path)
		}
		change.PulledIn = !change.LostWork && c.pulledIn(path)
	}
	return c.withholdCopies(changes)
}

// lostIgnored returns those of the changed, ignored paths whose content is lost. Builds rewrite what is in ignored
// folders all the time, so a file in one counts only if the whole folder has been emptied.
func (c *comparison) lostIgnored(ignored map[string]bool) (map[string]bool, error) {
	existed := slices.DeleteFunc(slices.Collect(maps.Keys(ignored)), func(path string) bool {
		kind := c.start.Files[path].Kind
		return kind != regular && kind != link
	})
	folders, err := c.start.Repo.Ignore.outermostFolders(existed)
	inUse := map[string]bool{}
	if len(folders) > 0 {
		inUse = foldersAbove(maps.Keys(c.end.Files))
	}
	lost := map[string]bool{}
	for _, path := range existed {
		if folder, inFolder := folders[path]; inFolder {
			lost[path] = !inUse[folder]
		} else {
			lost[path] = c.end.Files[path].Kind == absent || c.overwritten(path)
		}
	}
	return lost, err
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

// lostFile reports whether an uncommitted file is gone, is back at a version that git had, or was overwritten.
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
	reset := !c.history.authored[path] && c.end.onDisk(path, c.end.Repo.committed(path))
	return c.end.Files[path].Kind == absent || reverted || reset || c.overwritten(path)
}

// overwritten reports whether a file lacks a line that it had at the start and that HEAD did not have. If there is
// no copy to tell by, any change of content counts.
func (c *comparison) overwritten(path string) bool {
	how := c.start.Files[path].changeTo(c.end.Files[path])
	if how != "modified" && how != "type" {
		return false
	}
	before := c.start.readCopy(path)
	if before == nil {
		return c.start.Files[path].Stamp.Size > 0
	}
	missing := linesOf(before)
	dropLines(missing, readSmall(c.end.Place.locate(path)))
	if id := c.start.Repo.committed(path).ID; len(missing) > 0 && id != "" {
		committed, _ := gitAt(c.end.Place.Root).run("", "cat-file", "blob", id)
		dropLines(missing, []byte(committed))
	}
	return len(missing) > 0
}

func linesOf(text []byte) map[string]bool {
	lines := map[string]bool{}
	for line := range bytes.Lines(text) {
		lines[string(bytes.TrimRight(line, "\r\n"))] = true
	}
	return lines
}

func dropLines(lines map[string]bool, text []byte) {
	for line := range linesOf(text) {
		delete(lines, line)
	}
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
