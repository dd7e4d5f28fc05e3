package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"agent-guard/internal/guard/scope"
	"agent-guard/internal/job/tree"
)

// worktreesDir holds the worktrees of the jobs that have a branch. They lie outside the repository, where none of
// the project's tools comes upon them.
func worktreesDir() string {
	data := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(data) {
		user, _ := os.UserHomeDir()
		data = filepath.Join(user, ".local", "share")
	}
	return resolved(filepath.Join(data, "agent-guard", "worktrees"))
}

// worktreeOf is the folder in which a job with a branch runs. It is the same each time, for the sake of caches.
func (w *Workspace) worktreeOf(job string) string {
	repository := filepath.Base(filepath.Dir(w.CommonDir)) + "-" + shortHash(w.CommonDir)
	return filepath.Join(worktreesDir(), repository, job)
}

// enterWorktree moves the run into the job's own worktree. One that an earlier run left work in is used again.
func (l *Live) enterWorktree() error {
	s := &l.Spec
	user := l.w.Place
	name := l.baseName()
	base := l.w.CommitOf(name)
	if base == "" {
		return fmt.Errorf("%.80q names no commit for the branch %s to start from", name, s.Branch)
	}
	dir := l.w.worktreeOf(s.Name)
	own, err := l.wholeWorktree(dir, base)
	if err != nil {
		return fmt.Errorf("make a worktree for the branch %s: %w", s.Branch, err)
	}
	below, err := filepath.Rel(user.Root, cmp.Or(s.WorkDir, l.w.dir))
	if err != nil {
		return err
	}
	l.Place = own
	s.WorkDir = filepath.Join(dir, below)
	return nil
}

// wholeWorktree returns the job's worktree. It makes one if there is none, or if a run was killed while making it.
func (l *Live) wholeWorktree(dir, base string) (tree.Place, error) {
	if err := l.w.reclaimWorktree(&l.Spec); err != nil {
		return tree.Place{}, err
	}
	unfinished := l.w.path(l.Spec.Name, unfinishedFile)
	if own, err := tree.Locate(dir); err == nil && own.Root == dir && own.CommonDir == l.w.CommonDir {
		if !exists(unfinished) {
			return own, nil
		}
		if err := own.RemoveWorktree(); err != nil {
			return own, err
		}
	}
	if other := l.w.CheckedOutAt(l.Spec.Branch); other != "" && other != dir {
		return tree.Place{}, fmt.Errorf("it is already checked out in %s; switch to another branch there, "+
			"or remove that worktree", other)
	}
	if err := os.WriteFile(unfinished, nil, 0o600); err != nil {
		return tree.Place{}, err
	}
	own, err := l.furnishWorktree(dir, base)
	return own, errors.Join(err, os.Remove(unfinished))
}

// reclaimWorktree takes over the worktree that the job kept before its repository was moved, if there is one.
func (w *Workspace) reclaimWorktree(s *Spec) error {
	old := w.CheckedOutAt(s.Branch)
	dir := w.worktreeOf(s.Name)
	if old == dir || !isBelow(worktreesDir(), old) || filepath.Base(old) != s.Name {
		return nil
	}
	if !exists(old) {
		w.ForgetWorktree(old)
		return nil
	}
	// After a copy, the worktree still belongs to the original repository.
	if former, err := tree.Locate(old); err != nil || exists(former.CommonDir) {
		return err
	}
	own, err := w.MoveWorktree(old, dir)
	if err != nil {
		return fmt.Errorf("the repository has moved, and the worktree in %s could not follow it: %w", old, err)
	}
	return w.movePendingCommits(s.Name, old, own)
}

func (l *Live) baseName() string {
	if l.Spec.Base != "" {
		return l.Spec.Base
	}
	return l.w.MainBranch()
}

// furnishWorktree makes the worktree, with what a checkout lacks: submodules, and the job's copies.
func (l *Live) furnishWorktree(dir, base string) (own tree.Place, err error) {
	own, err = l.w.AddWorktree(dir, l.Spec.Branch, base)
	defer func() {
		// Half a worktree must not be taken for a whole one.
		if err != nil && own.Root != "" {
			_ = own.RemoveWorktree()
		}
	}()
	if err != nil {
		return own, err
	}
	l.checkOutSubmodules(own)
	for _, path := range l.Spec.Copy {
		from := resolved(filepath.Join(l.w.Root, path))
		if _, err := os.Lstat(from); errors.Is(err, fs.ErrNotExist) {
			l.w.Warn("there is no %q to copy into the job's worktree", path)
		} else if err := tree.CopyRelinked(from, filepath.Join(dir, path), l.w.relinkInto(dir)); err != nil {
			return own, err
		}
	}
	return own, nil
}

// relinkInto points a copied link that leads into the user's work tree at the same place in the job's worktree.
// The final check would not see a write through the original.
func (w *Workspace) relinkInto(worktree string) func(link, target string) string {
	return func(link, target string) string {
		if !filepath.IsAbs(target) {
			return target
		}
		name, err := filepath.Rel(w.Root, resolved(target))
		if err != nil || !filepath.IsLocal(name) {
			return target
		}
		inside := filepath.Join(worktree, name)
		if relative, err := filepath.Rel(resolved(filepath.Dir(link)), inside); err == nil {
			return relative
		}
		return inside
	}
}

func (l *Live) checkOutSubmodules(own tree.Place) {
	if err := own.CheckOutSubmodules(); err != nil {
		l.w.Warn("the submodules in the job's worktree are missing or out of date: %v", err)
	}
}

// discardedWrites returns the ignored files that the agent itself wrote in the job's worktree.
func (l *Live) discardedWrites(r *Run) []string {
	if l.Spec.Branch == "" {
		return nil
	}
	written := slices.DeleteFunc(slices.Clone(r.Written), func(path string) bool {
		return filepath.IsAbs(path) || l.exempt(path) || !exists(filepath.Join(l.Place.Root, path))
	})
	if len(written) == 0 {
		return nil
	}
	return l.Place.Ignored(written...)
}

// tidyWorktree removes the job's worktree, which frees its branch, unless work is left in it or a run needs it.
// It returns the folder if work is left.
func (w *Workspace) tidyWorktree(s *Spec) (kept string) {
	dir := w.worktreeOf(s.Name)
	own, err := tree.Locate(dir)
	if err != nil || own.Root != dir {
		return ""
	}
	err = w.locked(s.Name, func() error {
		runs, err := w.runs(s.Name, 1, farFuture)
		if err != nil || slices.ContainsFunc(runs, func(r *Run) bool { return r.Outcome == Running }) {
			return err
		}
		if w.holdsWork(s, own) {
			kept = dir
			return nil
		}
		return own.RemoveWorktree()
	})
	if err != nil {
		w.Warn("the job's worktree could not be removed: %v", err)
	}
	return kept
}

// holdsWork reports whether removing the job's worktree could lose anything.
func (w *Workspace) holdsWork(s *Spec, own tree.Place) bool {
	queue, err := w.pendingCommits(s.Name)
	if err != nil || len(queue) > 0 || len(w.unreviewed()) > 0 || own.Busy() != "" {
		return true
	}
	disposable := slices.Concat(s.Exempt, s.Copy)
	dirty, err := own.Dirty()
	isWork := func(path string) bool { return !scope.Matches(disposable, path, false) }
	return err != nil || slices.ContainsFunc(dirty, isWork)
}
