package job

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard/scope"
	"agent-guard/internal/job/tree"
)

// runFile is the name under which an open run is saved in its folder.
const runFile = "run.json"

// Live is a run that has begun and not ended. It is saved in a file, from which hooks read its settings and write
// scope, and from which another process can end it.
type Live struct {
	engine.Run
	Spec  Spec       `json:"job"`
	Place tree.Place `json:"place"`
	// IsHarness means that the run is known to be a harness's, which should then call the guard.
	IsHarness bool `json:"is_harness,omitempty"`
	// Uncommitted is the files, in order, that earlier runs changed and could not commit.
	Uncommitted []string `json:"uncommitted,omitempty"`
	// Leftovers is the files, in order, that earlier runs wrote and that were not to be committed.
	Leftovers []string `json:"leftovers,omitempty"`
	// Called is the names of the files, in order, that the job's commands and git's hooks may run or read.
	Called []string `json:"called,omitempty"`
	// Watched holds the digests of the settings files outside the work tree.
	Watched map[string]string `json:"watched,omitempty"`
	// Origin stands for the repository in the shared store, for a run that names no job.
	Origin string `json:"origin,omitempty"`
	// Inbox is the file that takes notes where the ledger cannot be written.
	Inbox string `json:"inbox,omitempty"`
	// Attachment is the file that makes a running harness part of the run.
	Attachment string `json:"attachment,omitempty"`

	w *Workspace
	// variables are added to the environment of the command. They may hold a key, and are not saved.
	variables []string
	// before is the work tree at the run's start. A run that was loaded from its file reads it when it ends.
	before *tree.Snapshot
	// tidied is the leftovers in the job's own worktree that this run has removed or put back as they are committed.
	tidied map[string]bool
	// neverStarted is set if the run was killed before its command began.
	neverStarted bool
	// formerRoot is set if the run knew the repository by a path that does not lead to it from here, as in a container.
	formerRoot string
}

// exempt reports whether the final check skips a path. It never skips what is protected.
func (l *Live) exempt(path string) bool {
	if len(l.Spec.Exempt) == 0 || !scope.Matches(l.Spec.Exempt, path, l.WriteScope.FoldCase) {
		return false
	}
	return l.WriteScope.Judge(path) != scope.Protected
}

// dir is the folder that exists while the run is open.
func (l *Live) dir() string { return l.w.path(l.Spec.Name, liveDir, l.ID) }

func (l *Live) snapshotFile() string { return filepath.Join(l.dir(), "snapshot") }

// File is where the run is saved. LoadRun reads it.
func (l *Live) File() string { return filepath.Join(l.dir(), runFile) }

func (l *Live) save() error { return writeJSON(l.File(), l) }

// Attach makes the guarded harness around this process part of the run, and reports whether there is one.
func (l *Live) Attach(e *engine.Engine, mark string) (attached bool, err error) {
	ping(l.Spec.Ping, pingStart, l.w.Warn)
	l.Attachment, err = e.Attach(mark, l.File())
	if err != nil || l.Attachment == "" {
		return false, err
	}
	return true, l.save()
}

// LoadRun returns the run that a file holds.
func (w *Workspace) LoadRun(path string) (*Live, error) {
	l := &Live{}
	err := engine.ReadRun(path, l)
	// The run may be another work tree's: its ledger is JOB/runs/RUN below the private folder.
	own := *w
	own.Place = l.Place
	own.private = filepath.Dir(filepath.Dir(filepath.Dir(l.Ledger)))
	l.w = &own
	return l, err
}

// Current returns the open run of the named job, or the only open run.
func (w *Workspace) Current(name string) (*Live, error) {
	var open []*Run
	for _, s := range w.Jobs(name) {
		err := w.locked(s.Name, func() error {
			runs, err := w.closeCrashed(s.Name)
			open = append(open, slices.DeleteFunc(runs, func(r *Run) bool { return r.Outcome != Running })...)
			return err
		})
		if err != nil {
			return nil, w.explainReadOnly(err)
		}
	}
	switch {
	case len(open) == 0:
		return nil, errors.New("no run is open: it was never started, has ended, or passed its time-out")
	case len(open) > 1:
		return nil, fmt.Errorf("the jobs %s and %s both have a run open; name one with --job", open[0].Job, open[1].Job)
	}
	return w.LoadRun(w.path(open[0].Job, liveDir, open[0].ID, runFile))
}

// Wrapped reports whether `run` started the run, and so will end it.
func (l *Live) Wrapped() (bool, error) {
	r := &Run{Ledger: l.Ledger}
	err := r.read()
	return r.wrapper != nil, err
}
