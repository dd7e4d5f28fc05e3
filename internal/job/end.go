package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/job/ledger"
	"agent-guard/internal/job/tree"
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

// Exit is how a command ended. Without an outcome, its code decides.
type Exit struct {
	Code    int
	Outcome string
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
		r.CommitProblem = fmt.Sprintf("the run is not committed, and the next run tries again: %v", commitErr)
		if *r.Exit == 0 {
			r.Exit = new(ExitGuardFailed)
		}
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
	}
	if r.Outcome != Running {
		return nil, fmt.Errorf("run %s has already ended: %s", r.ID, r.Outcome)
	}
	report := l.compare()
	for _, change := range report.Changes {
		r.Changes = append(r.Changes, l.changeRow(change, r))
	}
	l.addAlarms(r, report)
	r.Outcome, r.Exit = r.conclude(exit)
	end := ledger.Row{
		Type: ledger.End, Outcome: r.Outcome, Exit: r.Exit,
		Calls: r.HookCalls, Alarms: r.Alarms, Warnings: r.Warnings, Head: report.Head,
	}
	if l.before != nil && l.before.Head != report.Head {
		end.Text = "HEAD was " + cmp.Or(l.before.Head, "unborn")
	}
	// The ledger is closed even if the commit cannot be queued, so that the run is not later taken for crashed.
	queueErr := l.queueCommit(r, report)
	appendErr := ledger.Append(l.Ledger, l.w.Now(), append(r.Changes, end)...)
	if err := cmp.Or(queueErr, appendErr); err != nil {
		return nil, err
	}
	l.endEverywhere()
	// The harness may have been attached to another run since.
	if attached, _ := os.ReadFile(l.Attachment); string(attached) == l.File() {
		_ = os.Remove(l.Attachment)
	}
	return r, os.RemoveAll(l.dir())
}

// compare finds what changed in the work tree during the run. If it cannot, the report's Unknown says why.
func (l *Live) compare() (report tree.Report) {
	if l.formerRoot != "" {
		return tree.Report{Unknown: "the run worked in " + l.formerRoot + ", which is not this repository's path here"}
	}
	var err error
	if l.before == nil {
		l.before, err = tree.Load(l.snapshotFile())
	}
	if err == nil {
		report, err = l.before.Compare(l.exempt)
	}
	if err != nil {
		report.Unknown = err.Error()
	}
	report.Unknown = cmp.Or(report.Unknown, l.Place.Unknown)
	return report
}

// changeRow judges a change against the write scope, and returns its row for the ledger.
func (l *Live) changeRow(change tree.Change, r *Run) ledger.Row {
	row := ledger.Row{
		Type: ledger.Change, Path: change.Path, How: change.How,
		LostWork: change.LostWork, PulledIn: change.PulledIn,
	}
	if !change.PulledIn && !l.isExport(change.Path) {
		row.Trespass = l.WriteScope.Judge(change.Path)
	}
	refusedIt := func(v guard.Record) bool { return v.Path == change.Path && !v.Observed }
	row.Refused = row.Trespass != "" && slices.ContainsFunc(r.Verdicts, refusedIt)
	return row
}

// addAlarms adds to the run what a person should know besides its outcome.
func (l *Live) addAlarms(r *Run, report tree.Report) {
	add := func(alarm, format string, args ...any) {
		r.Alarms = append(r.Alarms, alarm)
		r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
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
		add("lost commits", "the branch lost %s from before the run, such as %s",
			words.Count(len(dropped), "commit", "commits"), dropped[0])
	}
	dirtyBefore := func(c tree.Change) bool { return c.Mixed && !l.leftByEarlierRun(c.Path) }
	if i := slices.IndexFunc(report.Changes, dirtyBefore); i >= 0 && l.Spec.Commit {
		add("left uncommitted", "%q had uncommitted changes before the run, so the run's changes to it are not committed",
			report.Changes[i].Path)
	}
}

// stopsSession reports whether a verdict ended the work of a whole session, and not only of one agent.
func stopsSession(v guard.Record) bool {
	stops := []guard.Action{guard.Stop, guard.Drop, guard.WindDown}
	return !v.Observed && !v.Agent && slices.Contains(stops, guard.Action(v.What))
}

// conclude names the gravest thing that happened. A crashed run has no exit code.
func (r *Run) conclude(exit Exit) (outcome string, code *int) {
	switch {
	case exit.Outcome == Crashed:
		return Crashed, nil
	case len(r.Violations()) > 0:
		return OutOfScope, new(ExitOutOfScope)
	case exit.Outcome != "":
		return exit.Outcome, &exit.Code
	case slices.ContainsFunc(r.Verdicts, stopsSession):
		return Stopped, new(ExitStopped)
	case exit.Code != 0:
		return Failed, &exit.Code
	}
	return OK, &exit.Code
}
