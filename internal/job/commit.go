package job

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"

	"agent-guard/internal/guard/scope"
	"agent-guard/internal/job/ledger"
	"agent-guard/internal/job/tree"
	"agent-guard/internal/sys/home"
)

// A .gitattributes file beside the exported ledgers keeps their line ends, whatever the clone's settings.
const (
	attributesFile = ".gitattributes"
	attributes     = "* -text\n"
)

const pendingVersion = 1

// pending is a run's commit, kept until it has been made.
type pending struct {
	Version int        `json:"v"`
	Place   tree.Place `json:"place"`
	Time    time.Time  `json:"time"`
	// Paths are bytes, as a file's name need not be valid UTF-8.
	Paths   [][]byte `json:"paths"`
	Message string   `json:"message"`
	// SkipHooks is set if the run may have changed what git's hooks do: that must not run before a person has seen it.
	SkipHooks bool `json:"skip_hooks,omitempty"`
	// Postponed is set if the run changed git's configuration. The commit then waits for the next run.
	Postponed bool `json:"postponed,omitempty"`
}

// queueCommit saves the run's commit for commitPending to make. It leaves out the changes of a crashed run: a person
// may have made them since.
func (l *Live) queueCommit(r *Run, report tree.Report) error {
	if !l.Spec.Commit {
		return nil
	}
	changedProtected := slices.ContainsFunc(r.Changes, func(c ledger.Row) bool { return c.Trespass == scope.Protected })
	p := pending{
		Version:   pendingVersion,
		Place:     l.Place,
		Time:      time.Now(),
		Message:   commitMessage(r),
		SkipHooks: report.HooksChanged || changedProtected,
		Postponed: report.ConfigChanged,
	}
	for _, change := range report.Changes {
		madeByJobAlone := change.Committable || change.Mixed && l.leftByEarlierRun(change.Path)
		if madeByJobAlone && r.Outcome != Crashed {
			p.Paths = append(p.Paths, []byte(change.Path))
		}
	}
	return writePending(l.w.path(r.Job, pendingDir, r.ID), p)
}

func writePending(path string, p pending) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), home.DirMode); err != nil {
		return err
	}
	return maybe.WriteFile(path, data, home.FileMode)
}

// eachPending visits the commits that are still to be made in this work tree, in order, up to the first error.
func (w *Workspace) eachPending(job string, visit func(path string, p pending) error) error {
	entries, _ := os.ReadDir(w.path(job, pendingDir))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue // The temporary file of an atomic write.
		}
		path := w.path(job, pendingDir, entry.Name())
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		var p pending
		err = json.Unmarshal(data, &p)
		if err == nil && p.Place != w.Place {
			continue // It belongs to another work tree of the repository.
		}
		if p.Version != pendingVersion {
			return fmt.Errorf("%s cannot be read; delete it, and commit that run by hand", path)
		}
		if err := visit(path, p); err != nil {
			return err
		}
	}
	return nil
}

// untouched returns the commit's paths that nobody has edited since its run.
func (p pending) untouched() (paths []string) {
	for _, path := range p.Paths {
		info, err := os.Lstat(filepath.Join(p.Place.Root, string(path)))
		// A time in the future is no sign of an edit.
		edited := err == nil && info.ModTime().After(p.Time) && !info.ModTime().After(time.Now())
		if !edited {
			paths = append(paths, string(path))
		}
	}
	return paths
}

// leftByEarlierRun reports whether a file was dirty at the start only because an earlier run is not committed yet.
func (l *Live) leftByEarlierRun(path string) bool {
	_, found := slices.BinarySearch(l.Uncommitted, path)
	return found
}

// commitPending makes the job's commits. It has a lock of its own, as git's hooks may take long.
func (w *Workspace) commitPending(job string) error {
	if entries, _ := os.ReadDir(w.path(job, pendingDir)); len(entries) == 0 {
		return nil
	}
	return withLock(w.path(job, "commit-lock"), func() error {
		return w.eachPending(job, func(path string, p pending) error {
			if p.Postponed {
				p.Postponed = false
				if err := writePending(path, p); err != nil {
					return err
				}
				return errors.New("the run changed git's configuration, which a commit would act on; look at .git/config")
			}
			if err := w.commit(job, filepath.Base(path), p); err != nil {
				return err
			}
			return os.Remove(path)
		})
	})
}

// commit commits a run's changes with a copy of its ledger, and adds the commit's id to the ledger.
func (w *Workspace) commit(job, run string, p pending) error {
	exports, err := w.exportLedger(job, run)
	if err != nil {
		return err
	}
	id, err := tree.Commit(w.Place, p.untouched(), exports, p.Message, !p.SkipHooks)
	if id == "" {
		return err
	}
	row := ledger.Row{Type: ledger.Commit, Head: id}
	if err != nil {
		row.Text = err.Error()
	}
	return ledger.Append(w.ledgerPath(job, run), w.Now(), row)
}

// exportLedger copies a run's ledger into the work tree, and returns the files that it wrote, relative to the root.
func (w *Workspace) exportLedger(job, run string) ([]string, error) {
	rows, err := os.ReadFile(w.ledgerPath(job, run))
	if err != nil {
		return nil, err
	}
	// The run may have put a link in the way; a root keeps the copies inside the work tree.
	root, err := os.OpenRoot(w.Root)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	dir := exportDir + "/" + job
	if err := root.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	ledgerCopy := dir + "/" + run + ledgerSuffix
	if err := root.WriteFile(ledgerCopy, rows, 0o666); err != nil {
		return nil, err
	}
	attributesPath := exportDir + "/" + attributesFile
	if err := root.WriteFile(attributesPath, []byte(attributes), 0o666); err != nil {
		return nil, err
	}
	return []string{ledgerCopy, attributesPath}, nil
}

// isExport reports whether a changed file is one that exportLedger wrote, for another job that ended meanwhile.
func (l *Live) isExport(path string) bool {
	name, inside := strings.CutPrefix(path, exportDir+"/")
	if !inside {
		return false
	}
	copied, err := os.ReadFile(filepath.Join(l.Place.Root, path))
	if err != nil {
		return false
	}
	if name == attributesFile && string(copied) == attributes {
		return true
	}
	// A true copy holds a whole run, and the ledger has at most grown since.
	job, file, _ := strings.Cut(name, "/")
	original, _ := os.ReadFile(l.w.path(job, runsDir, file))
	return bytes.Contains(copied, []byte(`"type":"end"`)) && bytes.HasPrefix(original, copied)
}
