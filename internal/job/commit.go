package job

import (
	"cmp"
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
	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/words"
)

// The exported ledgers keep their line ends whatever the clone's settings.
const attributesFile, attributes = ".gitattributes", "* -text\n"

// pending is a run's commit, kept until it has been made.
type pending struct {
	Version int        `json:"v"`
	At      tree.Place `json:"place"`
	Time    time.Time  `json:"time"`
	Paths   [][]byte   `json:"paths"`
	Message string     `json:"message"`
	// What the run put in git's hooks or configuration must not run before a person could have seen it.
	SkipHooks bool `json:"skip_hooks,omitempty"`
	Postponed bool `json:"postponed,omitempty"`
}

// queueCommit leaves out the changes of a crashed run: a person may have made them since.
func (l *Live) queueCommit(r *Run, report tree.Report) error {
	if !l.Spec.Commit {
		return nil
	}
	p := pending{Version: 1, At: l.At, Time: time.Now(), Message: message(r), Postponed: report.ConfigChanged}
	p.SkipHooks = report.HooksChanged || slices.ContainsFunc(r.Changes, func(c ledger.Row) bool { return c.Trespass == scope.Protected })
	for _, change := range report.Changes {
		if (change.Committable || change.Mixed && l.owns(change.Path)) && r.Outcome != Crashed {
			p.Paths = append(p.Paths, []byte(change.Path))
		}
	}
	return writePending(l.w.path(r.Job, "pending", r.ID), p)
}

func writePending(path string, p pending) error {
	data, err := json.Marshal(p)
	return cmp.Or(err, os.MkdirAll(filepath.Dir(path), home.DirMode), maybe.WriteFile(path, data, home.FileMode))
}

// eachPending visits the commits that are still to be made in this work tree, in order, up to the first error.
func (w *Workspace) eachPending(job string, visit func(path string, p pending) error) error {
	entries, _ := os.ReadDir(w.path(job, "pending"))
	for _, entry := range entries {
		path := w.path(job, "pending", entry.Name())
		var p pending
		if data, err := os.ReadFile(path); strings.HasPrefix(entry.Name(), ".") || err == nil && json.Unmarshal(data, &p) == nil && p.At != w.Place {
			continue
		} else if p.Version != 1 {
			return cmp.Or(err, fmt.Errorf("%s cannot be read; delete it, and commit that run by hand", path))
		} else if err := visit(path, p); err != nil {
			return err
		}
	}
	return nil
}

// untouched returns the commit's paths that nobody has edited since its run.
func (p pending) untouched() (paths []string) {
	for _, path := range p.Paths {
		if info, err := os.Lstat(filepath.Join(p.At.Root, string(path))); err != nil || !info.ModTime().After(p.Time) || info.ModTime().After(time.Now()) {
			paths = append(paths, string(path))
		}
	}
	return paths
}

// owns reports whether a file was dirty at the start only because an earlier run of the job is not committed yet.
func (l *Live) owns(path string) bool {
	_, found := slices.BinarySearch(l.Uncommitted, path)
	return found
}

// commitPending makes the job's commits. It has a lock of its own, as git's hooks may take long.
func (w *Workspace) commitPending(job string) error {
	if entries, _ := os.ReadDir(w.path(job, "pending")); len(entries) == 0 {
		return nil
	}
	return withLock(w.path(job, "commit-lock"), func() error {
		return w.eachPending(job, func(path string, p pending) error {
			if p.Postponed {
				p.Postponed = false
				return cmp.Or(writePending(path, p), errors.New("the run changed git's configuration, which a commit would act on; look at .git/config"))
			} else if err := w.commit(job, filepath.Base(path), p); err != nil {
				return err
			}
			return os.Remove(path)
		})
	})
}

func (w *Workspace) commit(job, run string, p pending) error {
	own := w.path(job, "runs", run+suffix)
	rows, err := os.ReadFile(own)
	if err != nil {
		return err
	}
	// The run may have put a link in the way; a root keeps the copies inside the work tree.
	root, err := os.OpenRoot(w.Root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	exports := []string{exportDir + "/" + job + "/" + run + suffix, exportDir + "/" + attributesFile}
	if err := cmp.Or(root.MkdirAll(exportDir+"/"+job, 0o777), root.WriteFile(exports[0], rows, 0o666), root.WriteFile(exports[1], []byte(attributes), 0o666)); err != nil {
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
	return ledger.Append(own, w.Now(), row)
}

// message words a run's commit. Each text of the run's stays on one line, so that none can pose as a trailer.
func message(r *Run) string {
	const subjectWidth, listed = 72, 50
	subject := "Job " + r.Job
	if flags := slices.DeleteFunc(append([]string{r.Outcome}, r.Alarms...), func(flag string) bool { return flag == OK }); len(flags) > 0 {
		subject += " [" + strings.ToUpper(strings.Join(flags, "] [")) + "]"
	}
	first, _, _ := strings.Cut(strings.TrimSpace(r.Summary), "\n")
	headline := []rune(textfile.Plain(cmp.Or(first, words.Count(len(r.Changes), "path", "paths")+" changed")))
	if room := max(20, subjectWidth-len(subject)); len(headline) > room {
		headline = append(headline[:room-1], '…')
	}
	var body []string
	if r.Summary != "" && string(headline) != r.Summary {
		body = append(body, "Summary: "+r.Summary)
	}
	for _, note := range r.Notes {
		body = append(body, "Note: "+note)
	}
	troubles := r.Troubles()
	body = slices.Concat(troubles[:min(len(troubles), listed)], body, []string{r.Spend() + "."})
	for i, line := range body {
		body[i] = "- " + textfile.Plain(line)
	}
	return fmt.Sprintf("%s: %s\n\n%s\n\nAgent-Guard-Run: %s\n", subject, string(headline), strings.Join(body, "\n"), r.ID)
}
