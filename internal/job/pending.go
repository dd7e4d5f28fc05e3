package job

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/job/ledger"
	"agent-guard/internal/job/tree"
)

const pendingVersion = 1

// pending is a run's commit, kept until it has been made.
type pending struct {
	Version int        `json:"v"`
	Place   tree.Place `json:"place"`
	Time    time.Time  `json:"time"`
	// Head and Branch are where the run ended. Branch is empty on a detached HEAD.
	Head   string `json:"head,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Paths are bytes, as a file's name need not be valid UTF-8. Digests has what each held at the run's end.
	Paths   [][]byte `json:"paths"`
	Digests []string `json:"digests,omitempty"`
	Message string   `json:"message"`
	// SkipHooks and Postponed are how the first release marked a run that had changed git's hooks or settings.
	SkipHooks bool `json:"skip_hooks,omitempty"`
	Postponed bool `json:"postponed,omitempty"`

	run string
}

// queueCommit saves the run's commit for commitPending to make.
func (l *Live) queueCommit(r *Run, report tree.Report, paths []string) error {
	if !l.Spec.Commit {
		return nil
	}
	p := pending{
		Version: pendingVersion, Place: l.Place, Time: time.Now(),
		Head: report.Head, Branch: report.Branch, Message: commitMessage(r, l.Place.WantsConventionalCommits()),
		Digests: digestsOf(l.Place.Root, paths),
	}
	for _, path := range paths {
		p.Paths = append(p.Paths, []byte(path))
	}
	return writeJSON(l.w.path(r.Job, pendingDir, r.ID), p)
}

func digestsOf(root string, paths []string) (digests []string) {
	for _, path := range paths {
		digests = append(digests, digestOf(filepath.Join(root, path)))
	}
	return digests
}

// pendingCommits returns, in order, the commits that are still to be made in this work tree or in the job's own.
func (w *Workspace) pendingCommits(job string) (queue []pending, err error) {
	entries, _ := os.ReadDir(w.path(job, pendingDir))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue // The temporary file of an atomic write.
		}
		path := w.path(job, pendingDir, entry.Name())
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		p := pending{run: entry.Name()}
		if json.Unmarshal(data, &p) != nil || p.Version != pendingVersion {
			return nil, fmt.Errorf("%s cannot be read; delete it, and commit that run by hand", path)
		}
		if p.Place.Is(w.Place) || p.Place.Root == w.worktreeOf(job) && exists(p.Place.Root) {
			queue = append(queue, p)
		}
	}
	return queue, nil
}

// movePendingCommits makes the commits that wait in a worktree follow it to its new place.
func (w *Workspace) movePendingCommits(job, from string, to tree.Place) error {
	entries, _ := os.ReadDir(w.path(job, pendingDir))
	for _, entry := range entries {
		path := w.path(job, pendingDir, entry.Name())
		data, _ := os.ReadFile(path)
		var p pending
		// One that cannot be read is for pendingCommits to report.
		if json.Unmarshal(data, &p) == nil && p.Version == pendingVersion && p.Place.Root == from {
			p.Place = to
			if err := writeJSON(path, p); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pending) paths() []string {
	paths := make([]string, len(p.Paths))
	for i, path := range p.Paths {
		paths[i] = string(path)
	}
	return paths
}

// drop takes changes out of a commit that has no digests.
func (p *pending) drop(changes []ledger.Row) {
	dropped := map[string]bool{}
	for _, change := range changes {
		dropped[change.Path] = len(p.Digests) == 0
	}
	p.Paths = slices.DeleteFunc(p.Paths, func(path []byte) bool { return dropped[string(path)] })
}

// untouched returns the commit's paths that still hold what its run left there.
func (p *pending) untouched() (paths []string) {
	for i, path := range p.paths() {
		file := filepath.Join(p.Place.Root, path)
		hasDigest := i < len(p.Digests)
		if hasDigest && digestOf(file) == p.Digests[i] || !hasDigest && !editedSince(file, p.Time) {
			paths = append(paths, path)
		}
	}
	return paths
}

func editedSince(file string, then time.Time) bool {
	info, err := os.Lstat(file)
	// A time in the future is no sign of an edit.
	return err == nil && info.ModTime().After(then) && !info.ModTime().After(time.Now())
}
