package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard/scope"
	"agent-guard/internal/job/ledger"
	"agent-guard/internal/job/tree"
	"agent-guard/internal/sys/home"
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
	// Attachment is the file that makes a running harness part of the run.
	Attachment string `json:"attachment,omitempty"`

	w *Workspace
	// before is the work tree at the run's start. A run that was loaded from its file reads it when it ends.
	before *tree.Snapshot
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

func (l *Live) save() error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return maybe.WriteFile(l.File(), data, home.FileMode)
}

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
	jobs, err := w.Jobs(name)
	if err != nil {
		return nil, err
	}
	var open []*Run
	for _, s := range jobs {
		err := w.locked(s.Name, func() error {
			runs, err := w.closeCrashed(s.Name)
			open = append(open, slices.DeleteFunc(runs, func(r *Run) bool { return r.Outcome != Running })...)
			return err
		})
		if err != nil {
			return nil, err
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

// textLimit bounds a note or a summary.
const textLimit = 64 << 10

// AddText adds a row of the type ledger.Note or ledger.Summary to the run's ledger.
func (l *Live) AddText(kind, text string) error {
	if len(text) > textLimit {
		return fmt.Errorf("the text is longer than %d KiB", textLimit>>10)
	}
	return ledger.Append(l.Ledger, l.w.Now(), ledger.Row{Type: kind, Text: text})
}

// Wrapped reports whether `run` started the run, and so will end it.
func (l *Live) Wrapped() (bool, error) {
	r := &Run{Ledger: l.Ledger}
	err := r.read()
	return r.wrapper != nil, err
}
