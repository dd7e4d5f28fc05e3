package job

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/job/ledger"
	"agent-guard/internal/job/tree"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/words"
)

// The exit codes of a run, besides the command's own.
const (
	ExitRefused     = 120
	ExitOutOfScope  = 121
	ExitStopped     = 122
	ExitTimedOut    = 124
	ExitGuardFailed = 125
	exitCannotRun   = 126
	exitNotFound    = 127
	exitSignalBase  = 128
)

// textLimit bounds a note or a summary.
const textLimit = 64 << 10

// Exit is how a command ended. Without an outcome, its code decides.
type Exit struct {
	Code    int
	Outcome string
}

// Say adds a ledger.Note or a ledger.Summary.
func (l *Live) Say(kind, text string) error {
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

// End checks the scope, closes the ledger, commits and tells whoever should know.
func (l *Live) End(exit Exit) (r *Run, err error) {
	err = l.w.locked(l.Spec.Name, func() (err error) {
		r, err = l.close(exit)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the run's ledger was removed while it ran: %w", err)
	}
	if err != nil {
		l.announce(&Run{ID: l.ID, Job: l.Spec.Name, Outcome: GuardFailed, Exit: new(ExitGuardFailed)})
		return nil, err
	}
	// The record is whole, so a signal need not wait for a slow git hook.
	signal.Reset(Signals...)
	commitErr := l.w.commitPending(l.Spec.Name)
	if err := r.read(); err != nil {
		return nil, err
	}
	if commitErr != nil && l.Spec.Commit && r.Commit == "" {
		r.CommitProblem, r.Exit = fmt.Sprintf("the run is not committed, and the next run tries again: %v", commitErr), new(cmp.Or(*r.Exit, ExitGuardFailed))
		err = ledger.Append(l.Ledger, l.w.Now(), ledger.Row{Type: ledger.Commit, Text: r.CommitProblem})
	}
	l.announce(r)
	return r, err
}

// close writes the run's last rows. Call it under the lock.
func (l *Live) close(exit Exit) (*Run, error) {
	r := &Run{ID: l.ID, Job: l.Spec.Name, Ledger: l.Ledger}
	if err := r.read(); err != nil {
		return nil, err
	} else if r.Outcome != Running {
		return nil, fmt.Errorf("run %s has already ended: %s", r.ID, r.Outcome)
	}
	report := l.compare()
	for _, change := range report.Changes {
		r.Changes = append(r.Changes, l.judge(change, r))
	}
	l.warn(r, report)
	r.Outcome, r.Exit = r.conclude(exit)
	end := ledger.Row{Type: ledger.End, Outcome: r.Outcome, Exit: r.Exit, Calls: r.HookCalls, Alarms: r.Alarms, Warnings: r.Warnings, Head: report.Head}
	if l.before != nil && l.before.Head != report.Head {
		end.Text = "HEAD was " + cmp.Or(l.before.Head, "unborn")
	}
	err := cmp.Or(l.queueCommit(r, report), ledger.Append(l.Ledger, l.w.Now(), append(r.Changes, end)...))
	if err != nil {
		return nil, err
	}
	l.endEverywhere()
	if attached, _ := os.ReadFile(l.Attachment); string(attached) == l.Frozen() {
		_ = os.Remove(l.Attachment)
	}
	return r, os.RemoveAll(l.file(""))
}

func (l *Live) compare() (report tree.Report) {
	var err error
	if l.before == nil {
		l.before, err = tree.Load(l.file("snapshot"))
	}
	if err == nil {
		report, err = l.before.Compare(l.exempt)
	}
	if err != nil {
		report.Unknown = err.Error()
	}
	report.Unknown = cmp.Or(report.Unknown, l.At.Unknown)
	return report
}

func (l *Live) judge(change tree.Change, r *Run) ledger.Row {
	row := ledger.Row{Type: ledger.Change, Path: change.Path, How: change.How, LostWork: change.LostWork, PulledIn: change.PulledIn}
	if !change.PulledIn && !l.isExport(change.Path) {
		row.Trespass = l.WriteScope.Judge(change.Path)
	}
	row.Refused = row.Trespass != "" && slices.ContainsFunc(r.Verdicts, func(v guard.Record) bool { return v.Path == change.Path && !v.Observed })
	return row
}

// isExport reports whether a file is one that the guard itself put in the work tree, for another job meanwhile.
func (l *Live) isExport(path string) bool {
	name, inside := strings.CutPrefix(path, exportDir+"/")
	if !inside {
		return false
	}
	copied, err := os.ReadFile(filepath.Join(l.At.Root, path))
	job, file, _ := strings.Cut(name, "/")
	own, _ := os.ReadFile(l.w.path(job, "runs", file))
	return err == nil && (name == attributesFile && string(copied) == attributes || bytes.Contains(copied, []byte(`"type":"end"`)) && bytes.HasPrefix(own, copied))
}

// warn adds to the run what a person should know besides its outcome.
func (l *Live) warn(r *Run, report tree.Report) {
	add := func(alarm, format string, args ...any) {
		r.Alarms, r.Warnings = append(r.Alarms, alarm), append(r.Warnings, fmt.Sprintf(format, args...))
	}
	if report.Unknown != "" {
		add("unchecked", "the scope check is incomplete: %s", report.Unknown)
	}
	if r.HookCalls == 0 && l.IsHarness {
		add("unguarded", "the run was unguarded: the harness never called the guard; `agent-guard doctor` may say why")
	}
	if i := slices.IndexFunc(r.Changes, func(c ledger.Row) bool { return c.LostWork }); i >= 0 {
		add("lost work", "uncommitted work from before the run was moved or lost, in %q", r.Changes[i].Path)
	}
	if dropped := report.DroppedCommits; len(dropped) > 0 {
		add("lost commits", "the branch lost %s from before the run, such as %s", words.Count(len(dropped), "commit", "commits"), dropped[0])
	}
	if i := slices.IndexFunc(report.Changes, func(c tree.Change) bool { return c.Mixed && !l.owns(c.Path) }); i >= 0 && l.Spec.Commit {
		add("left uncommitted", "%q had uncommitted changes before the run, so the run's changes to it are not committed", report.Changes[i].Path)
	}
}

// conclude names the gravest thing that happened. A crashed run has no exit code.
func (r *Run) conclude(exit Exit) (outcome string, code *int) {
	stopped := slices.ContainsFunc(r.Verdicts, func(v guard.Record) bool {
		return !v.Observed && !v.Agent && slices.Contains([]guard.Action{guard.Stop, guard.Drop, guard.WindDown}, guard.Action(v.What))
	})
	switch {
	case exit.Outcome == Crashed:
		return Crashed, nil
	case len(r.Violations()) > 0:
		return OutOfScope, new(ExitOutOfScope)
	case exit.Outcome != "":
		return exit.Outcome, &exit.Code
	case stopped:
		return Stopped, new(ExitStopped)
	case exit.Code != 0:
		return Failed, &exit.Code
	}
	return OK, &exit.Code
}

// crashed reports whether an open run will never be ended by whoever began it.
func (r *Run) crashed(now time.Time) bool {
	switch {
	case r.Outcome != Running || r.wrapper != nil && proc.Alive(*r.wrapper):
		return false
	case !now.Before(r.deadline):
		return true
	}
	return r.wrapper != nil && (r.group == nil || !groupLives(*r.group))
}

// closeCrashed ends the job's crashed runs, and returns all its runs. Call it under the lock.
func (w *Workspace) closeCrashed(job string) ([]*Run, error) {
	runs, err := w.runs(job, runsRead, never)
	for _, r := range runs {
		if !r.crashed(w.Now()) {
			continue
		}
		if r.group != nil && proc.Alive(*r.group) {
			killGroup(r.group.PID)
		}
		l, loadErr := w.LoadRun(w.path(job, "live", r.ID, "run.json"))
		if loadErr != nil {
			// It was killed before it was frozen, so its command never started.
			l = &Live{Spec: Spec{Name: job}, At: w.Place, w: w}
			l.ID, l.Ledger = r.ID, r.Ledger
		}
		_, err := l.close(Exit{Outcome: Crashed})
		if err = errors.Join(err, r.read()); err != nil {
			return nil, err
		}
		l.announce(r)
	}
	return runs, err
}
