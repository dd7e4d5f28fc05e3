package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"agent-guard/internal/job/ledger"
	"agent-guard/internal/job/tree"
	"agent-guard/internal/words"
)

// branchPrefix begins the names of the branches that the guard chooses itself.
const branchPrefix = "agent-guard/"

// commitPending makes the job's commits in order, up to the first that fails. It has a lock of its own, as git's
// hooks may take long. It announces the trouble of any run but the current one, whose end does that.
func (w *Workspace) commitPending(job, current string) error {
	if entries, _ := os.ReadDir(w.path(job, pendingDir)); len(entries) == 0 {
		return nil
	}
	return withLock(w.path(job, "commit-lock"), func() error {
		queue, err := w.pendingCommits(job)
		if err != nil {
			return err
		}
		for i, p := range queue {
			if w.awaitsReview(job, p) {
				return fmt.Errorf("it waits until a person has looked, and has run `agent-guard job check %s --reviewed`", job)
			}
			row, err := w.commit(job, p, queue[i+1:])
			if err != nil {
				return err
			}
			if len(row.Alarms) > 0 && p.run != current {
				w.announceLateCommit(job, p.run, row)
			}
			if err := os.Remove(w.path(job, pendingDir, p.run)); err != nil {
				return err
			}
		}
		return nil
	})
}

// awaitsReview reports whether git's hooks or settings may be a run's work. A commit would act on them.
func (w *Workspace) awaitsReview(job string, p pending) bool {
	if p.SkipHooks || p.Postponed {
		events, _ := w.events(job, w.Now())
		if reviewedAt(events).Before(p.Time) {
			return true
		}
	}
	return len(w.unreviewed()) > 0
}

// commit commits a run's changes with a copy of its ledger, and returns the row that it adds to the ledger.
// A file that has been edited since is left out, which is trouble unless a later run's commit has it.
func (w *Workspace) commit(job string, p pending, later []pending) (ledger.Row, error) {
	r := &Run{ID: p.run, Job: job, Ledger: w.ledgerPath(job, p.run)}
	if err := r.read(); err != nil {
		return ledger.Row{}, err
	}
	// The first release queued the changes outside the scope too.
	p.drop(r.Violations())
	c := commitment{w: w, pending: p, job: job, paths: p.untouched()}
	row, err := c.make()
	if row.Head == "" {
		return row, errors.Join(err, c.acceptRewrites())
	}
	if err != nil {
		row.Warnings = append(row.Warnings, err.Error())
	}
	accountedFor := setOf(c.paths)
	for _, next := range later {
		for _, path := range next.paths() {
			accountedFor[path] = true
		}
	}
	if left := slices.DeleteFunc(p.paths(), func(path string) bool { return accountedFor[path] }); len(left) > 0 {
		row.Alarms = []string{LeftUncommitted}
		row.Warnings = append(row.Warnings, fmt.Sprintf("the commit of run %s lacks %s that changed again before it "+
			"could be made, such as %q", p.run, words.Count(len(left), "file", "files"), left[0]))
	}
	return row, ledger.Append(r.Ledger, w.Now(), row)
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// commitment is one attempt at a pending commit.
type commitment struct {
	pending
	w   *Workspace
	job string
	// paths is what goes into the commit, besides the ledger.
	paths []string
}

// make commits where the run was, and returns the ledger's row. If that has a Head, the commit was made despite
// any error.
func (c *commitment) make() (row ledger.Row, err error) {
	row = ledger.Row{Type: ledger.Commit, Branch: c.Place.Branch()}
	// Without a Head, the run was before the first commit, or its branch was not recorded.
	stayed := c.Head == "" || row.Branch == c.Branch && (c.Branch != "" || c.Place.Holds(c.Head))
	if !stayed {
		row.Branch = c.Branch
		if row.Branch == "" {
			row.Branch = c.ownBranch()
		}
		row.Head, err = c.commitOn(row.Branch)
		return row, err
	}
	row.Head, err = c.commitIn(c.Place)
	if row.Head != "" && row.Branch == "" {
		var holdErr error
		row.Branch, holdErr = c.Place.HoldHead(branchPrefix+c.job, c.ownBranch())
		err = errors.Join(err, holdErr)
	}
	return row, err
}

func (c *commitment) ownBranch() string { return branchPrefix + c.job + "-" + c.run }

func (c *commitment) commitIn(place tree.Place) (id string, err error) {
	exports, undo, err := c.w.exportLedger(place.Root, c.job, c.run)
	if err == nil {
		id, err = c.commitPastFormatters(place, exports)
	}
	if id == "" {
		undo()
	}
	return id, err
}

// commitPastFormatters tries once more if a hook rewrote the files and then refused them, as formatters do.
func (c *commitment) commitPastFormatters(place tree.Place, exports []string) (id string, err error) {
	before := digestsOf(place.Root, c.paths)
	id, err = tree.Commit(place, c.paths, exports, c.Message)
	if id != "" || slices.Equal(before, digestsOf(place.Root, c.paths)) {
		return id, err
	}
	return tree.Commit(place, c.paths, exports, c.Message)
}

// acceptRewrites saves what the hooks of a failed commit made of its files, so that the next attempt does not take
// that for a person's edit.
func (c *commitment) acceptRewrites() error {
	attempted := setOf(c.paths)
	rewritten := false
	for i, digest := range c.Digests {
		if path := string(c.Paths[i]); attempted[path] {
			c.Digests[i] = digestOf(filepath.Join(c.Place.Root, path))
			rewritten = rewritten || c.Digests[i] != digest
		}
	}
	if !rewritten {
		return nil
	}
	return writeJSON(c.w.path(c.job, pendingDir, c.run), c.pending)
}

// commitOn commits on a branch that the work tree has left, by way of a temporary one. The changes then leave the
// work tree, as they would have at the switch.
func (c *commitment) commitOn(branch string) (id string, err error) {
	scratch, err := os.MkdirTemp("", "agent-guard-branch-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	there, err := c.Place.AddWorktree(filepath.Join(scratch, c.job), branch, c.Head)
	if there.Root != "" {
		defer func() { _ = there.RemoveWorktree() }()
	}
	if err != nil {
		return "", err
	}
	changedThere, err := there.ChangedSince(c.Head)
	if err != nil {
		return "", err
	}
	c.paths = slices.DeleteFunc(c.paths, func(path string) bool { return changedThere[path] })
	if err := there.CopyChanges(c.Place, c.paths); err != nil {
		return "", err
	}
	id, err = c.commitIn(there)
	if err != nil {
		return id, err
	}
	return id, c.Place.Discard(c.paths)
}
