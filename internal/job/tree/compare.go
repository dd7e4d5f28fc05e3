package tree

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Report is what changed since a snapshot.
type Report struct {
	// Head is the commit at the end.
	Head string
	// Branch is the branch at the end. It is empty on a detached HEAD and before the first commit.
	Branch string
	// Changes has one entry for each changed path, sorted by path.
	Changes []Change
	// DroppedCommits were on a local branch at the start and are on none now. Amended and rebased ones do not count.
	DroppedCommits []string
	// LostStashes counts the entries that have left the stash. In a linked work tree it is 0, as they may have been
	// dropped from another.
	LostStashes int
	// Unknown says why part of the comparison could not be made. The tree is not known to be clean then.
	Unknown string
	// ConfigChanged and HooksChanged also cover what git reads from elsewhere: included and global files, core.hooksPath.
	ConfigChanged, HooksChanged bool

	droppedStashes []stash
}

// Change is one changed path.
type Change struct {
	// Path is raw bytes, slash-separated and relative to the root.
	// The common dir's control files begin with ".git/" even in a linked work tree.
	Path string
	// How is added, modified, deleted, mode or type if the file differs.
	// Otherwise it is committed (stashes too) or staged.
	How string
	// LostWork is set when uncommitted work from before the run has been reverted, overwritten or removed.
	LostWork bool
	// PulledIn is set when the content came from somebody else's commit.
	PulledIn bool
	// Committable is set when the run changed the file, it differs from HEAD, it was not dirty at the start,
	// and it is not ignored, a control file, or inside a submodule or nested repository.
	Committable bool
	// Mixed is set when it would be committable, but was dirty at the start.
	Mixed bool
	// Nested is set when it would be committable, but is inside a submodule or nested repository.
	Nested bool
	// Ignored is set when git does not track the path, and ignores it at the end.
	Ignored bool
	// Authored is set when a commit of the run's own changed the path.
	Authored bool
	// WasIgnored is set when git did not track the path at the start, and ignored it.
	WasIgnored bool
	// Adopted is set when the file was there and untracked at the start, and the run staged or committed it.
	Adopted bool
	// CopiesIgnored is set when it would be committable, but is a new copy of an ignored file such as .env.
	CopiesIgnored bool
}

// comparison holds the two ends of a run.
type comparison struct {
	start, end *state
	history    history
	// how holds each changed path.
	how map[string]string
}

// Compare reports what changed since the snapshot. Pass it the same skip as Take.
func (s *Snapshot) Compare(skip func(path string) bool) (Report, error) {
	if s.start == nil {
		return Report{}, errors.New("the snapshot comes from neither Take nor Load")
	}
	skip = orSkipNothing(skip)
	c := comparison{start: s.start, end: readState(s.start.Place, skip, len(s.start.Files)), how: map[string]string{}}
	unknown := slices.Concat(c.start.gaps(), c.end.gaps())
	c.compareFiles()
	var report Report
	if c.end.Repo != nil {
		report.Head = c.end.Repo.Head
		report.Branch = c.end.Repo.Refs.Branch
	}
	usesGit := c.start.Repo != nil && c.end.Repo != nil
	if usesGit {
		var err error
		c.history, err = readHistory(c.start, c.end)
		if err != nil {
			unknown = append(unknown, err.Error())
		}
		c.compareRepos()
		report.DroppedCommits = c.history.dropped
		report.ConfigChanged = c.start.Repo.ConfigDigest != c.end.Repo.ConfigDigest
		report.HooksChanged = c.start.Repo.HooksDigest != c.end.Repo.HooksDigest
		if !report.ConfigChanged && c.how[".git/config"] == "modified" {
			delete(c.how, ".git/config")
		}
		report.droppedStashes = slices.DeleteFunc(slices.Clone(c.start.Repo.Refs.Stashes), func(s stash) bool {
			return slices.Contains(c.end.Repo.Refs.Stashes, s)
		})
		if !c.start.Place.isLinked() {
			report.LostStashes = len(report.droppedStashes)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(c.how)) {
		if isControl(path) || !atOrBelow(path, skip) {
			report.add(Change{Path: path, How: c.how[path]})
		}
	}
	if usesGit {
		if err := c.classify(report.Changes); err != nil {
			unknown = append(unknown, err.Error())
		}
	}
	slices.Sort(unknown)
	report.Unknown = strings.Join(slices.Compact(unknown), "; ")
	return report, nil
}

func (r *Report) add(change Change) {
	r.Changes = append(r.Changes, change)
	switch path := change.Path; {
	case path == ".git" || path == ".git/config" || path == ".git/config.worktree":
		r.ConfigChanged = true
	case strings.HasPrefix(path+"/", ".git/hooks/"):
		r.HooksChanged = true
	}
}

// gaps describes what could not be read.
func (s *state) gaps() []string {
	var gaps []string
	if s.Unknown != "" {
		gaps = append(gaps, s.Unknown)
	}
	if paths := slices.Sorted(maps.Keys(s.Unreadable)); len(paths) > 0 {
		gap := fmt.Sprintf("cannot read %q: %s", cmp.Or(paths[0], "."), s.Unreadable[paths[0]])
		if len(paths) > 1 {
			gap += fmt.Sprintf(" (and %d more)", len(paths)-1)
		}
		gaps = append(gaps, gap)
	}
	return gaps
}

// compareFiles finds the files that differ on the disk. It reads only those whose stamps do not prove them unchanged.
func (c *comparison) compareFiles() {
	var suspects, unread []string
	kept := 0
	for path, now := range c.end.Files {
		before, existed := c.start.Files[path]
		if existed {
			kept++
		}
		sameStatus := before.Stamp == now.Stamp && before.Kind == now.Kind && before.Perm == now.Perm
		if sameStatus && before.Stamp.reliable(c.start.At) {
			c.end.Files[path] = before
			continue
		}
		suspects = append(suspects, path)
		hasIDToCompare := before.ID != "" || c.end.Repo != nil && c.end.Repo.Index[path].Version.ID != ""
		if hasIDToCompare {
			unread = append(unread, path)
		}
	}
	// Look for the deleted files, if there are any.
	if kept < len(c.start.Files) {
		for path := range c.start.Files {
			if c.end.Files[path].Kind == absent {
				suspects = append(suspects, path)
			}
		}
	}
	// Ids can be compared only if they come from the same hash function.
	c.end.hashFiles(unread, c.start.usesSHA1())
	for _, path := range suspects {
		how := c.start.Files[path].changeTo(c.end.Files[path])
		unseen := how == "added" && c.start.isUnreadable(path) || how == "deleted" && c.end.isUnreadable(path)
		if how != "" && !unseen {
			c.how[path] = how
		}
	}
}

// compareRepos adds the changes that the files do not show.
func (c *comparison) compareRepos() {
	note := func(path, how string) { c.how[path] = cmp.Or(c.how[path], how) }
	for path := range c.history.authored {
		note(path, "committed")
	}
	before := c.start.Repo.Index
	now := c.end.Repo.Index
	for path, e := range before {
		if e.Version != now[path].Version {
			note(path, "staged")
		}
	}
	for path := range now {
		if _, existed := before[path]; !existed {
			note(path, "staged")
		}
	}
}
