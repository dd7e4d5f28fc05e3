package job

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// catchUp puts the job's worktree on its branch, and brings in what the base has gained.
func (l *Live) catchUp() error {
	branch := l.Spec.Branch
	if l.Place.Branch() != branch {
		if err := l.Place.Switch(branch); err != nil {
			return fmt.Errorf("put %s back on the branch %s: %w", l.Place.Root, branch, err)
		}
	}
	name := l.baseName()
	base := l.w.CommitOf(name)
	fork := l.Place.RewrittenFork(name, exportDir)
	if fork != "" || !l.Place.Holds(base) {
		keepSubmodules := l.hasWorkInSubmodules()
		if err := l.follow(name, base, fork); err != nil {
			return err
		}
		if !keepSubmodules {
			l.checkOutSubmodules(l.Place)
		}
	}
	l.Place.SettleIndex()
	return os.MkdirAll(l.Spec.WorkDir, 0o777)
}

// follow makes the job's branch hold the base's commit. Given the fork of a rewritten base, it rebases, since a
// merge would bring back what the user took out.
func (l *Live) follow(name, base, fork string) error {
	branch := l.Spec.Branch
	if fork != "" {
		if err := l.Place.Replay(fork, base); err != nil {
			return fmt.Errorf("%s was rewritten, and the branch %s cannot follow it: %w; rebase it yourself, "+
				"or delete the branch and lose its work", name, branch, err)
		}
		l.w.Warn("%s was rewritten, so the branch %s was rebased onto it", name, branch)
		return nil
	}
	message := "Merge " + name + " into " + branch
	// A squash of the branch, known by its ledgers, is merged first. Later edits of the same lines would conflict
	// otherwise. If this fails, the last merge decides.
	if squash := l.Place.LastToChange(base, exportDir+"/"+l.Spec.Name); squash != "" {
		_ = l.Place.Merge(squash, message)
	}
	if err := l.Place.Merge(base, message); err != nil {
		return fmt.Errorf("%s cannot be merged into the branch %s: %w; merge it yourself, "+
			"or delete the branch and lose its work", name, branch, err)
	}
	return nil
}

// hasWorkInSubmodules reports whether an earlier run may have left work in one. Git lists those as folders.
func (l *Live) hasWorkInSubmodules() bool {
	if !exists(filepath.Join(l.Place.Root, ".gitmodules")) {
		return false
	}
	dirty, err := l.Place.Dirty()
	return err != nil || slices.ContainsFunc(dirty, func(path string) bool {
		return exists(filepath.Join(l.Place.Root, path, ".git"))
	})
}
