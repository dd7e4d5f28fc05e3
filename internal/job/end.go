package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"

	"agent-guard/internal/job/ledger"
	"agent-guard/internal/job/tree"
	"agent-guard/internal/words"
)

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
		failed := &Run{ID: l.ID, Job: l.Spec.Name, Outcome: GuardFailed, Exit: new(ExitGuardFailed)}
		l.w.announce(failed, l.Spec.Contacts)
		return nil, err
	}
	// The record is whole, so a signal need not wait for a slow git hook.
	signal.Reset(Signals...)
	if err := l.commit(r); err != nil {
		return nil, err
	}
	if l.Spec.Branch != "" {
		r.Worktree = l.w.tidyWorktree(&l.Spec)
	}
	l.w.announce(r, l.Spec.Contacts)
	return r, nil
}

// commit makes the job's pending commits, and brings the run up to date with what became of its own.
func (l *Live) commit(r *Run) error {
	commitErr := l.w.commitPending(l.Spec.Name, l.ID)
	if err := r.read(); err != nil || commitErr == nil || !l.Spec.Commit || r.Commit != "" {
		return err
	}
	row := ledger.Row{Type: ledger.Commit, Text: "the run is not committed yet: " + commitErr.Error()}
	if err := ledger.Append(l.Ledger, l.w.Now(), row); err != nil {
		return err
	}
	return r.read()
}

// close writes the run's last rows. Call it under the lock.
func (l *Live) close(exit Exit) (*Run, error) {
	if err := l.emptyInbox(); err != nil {
		return nil, err
	}
	r := &Run{ID: l.ID, Job: l.Spec.Name, Ledger: l.Ledger}
	if err := r.read(); err != nil {
		return nil, err
	}
	if r.Outcome != Running {
		return nil, fmt.Errorf("run %s has already ended: %s", r.ID, r.Outcome)
	}
	r.isHarness = l.IsHarness
	report := l.compare()
	if l.takeBackCommits(r, report) {
		report = l.compare()
	}
	for _, change := range report.Changes {
		r.Changes = append(r.Changes, l.changeRow(change, r))
	}
	reviewErr := l.addAlarms(r, report, exit)
	l.keepCopies(r, report)
	paths := l.choosePaths(r, report, exit.Outcome == Crashed)
	if r.wasPostponed(exit) {
		reviewErr = errors.Join(reviewErr, l.addStarvation(r))
	}
	r.Outcome, r.Exit = r.conclude(exit)
	end := ledger.Row{
		Type: ledger.End, Outcome: r.Outcome, Exit: r.Exit,
		Calls: r.HookCalls, Alarms: r.Alarms, Warnings: r.Warnings, Head: report.Head,
	}
	if l.before != nil && l.before.Head != report.Head {
		end.Text = "HEAD was " + cmp.Or(l.before.Head, "unborn")
	}
	// The ledger is closed whatever else fails, so that the run is not later taken for crashed.
	err := errors.Join(reviewErr, l.queueCommit(r, report, paths), l.keepOutput(r, exit.output))
	if exit.Outcome != Crashed {
		err = errors.Join(err, l.saveLeftovers(report))
	}
	if err := errors.Join(err, ledger.Append(l.Ledger, l.w.Now(), append(r.Changes, end)...)); err != nil {
		return nil, err
	}
	return r, l.release()
}

// release gives up all that stands for an open run.
func (l *Live) release() error {
	l.endEverywhere()
	// The harness may have been attached to another run since.
	if attached, _ := os.ReadFile(l.Attachment); string(attached) == l.File() {
		_ = os.Remove(l.Attachment)
	}
	l.w.pruneKept(l.Spec.Name)
	return os.RemoveAll(l.dir())
}

// addAlarms adds to the run what a person should know besides its outcome. If that must be reviewed, it halts the
// repository's jobs.
func (l *Live) addAlarms(r *Run, report tree.Report, exit Exit) error {
	if report.Unknown != "" {
		r.alarm(Unchecked, "the scope check is incomplete: %s", report.Unknown)
	}
	if l.neverStarted {
		r.Warnings = append(r.Warnings, "the run was killed before its command started")
	}
	neverRan := exit.Code == exitNotFound || exit.Code == exitCannotRun
	if r.HookCalls == 0 && l.IsHarness && !neverRan {
		r.alarm(Unguarded, "the run was unguarded: the harness never called the guard; `agent-guard doctor` may say why")
	}
	if branch := l.Spec.Branch; branch != "" && report.Head != "" && report.Branch != branch {
		r.alarm(OffItsBranch, "the run left the branch %s, so its work is on %s", branch,
			cmp.Or(report.Branch, "a branch below "+branchPrefix))
	}
	if discarded := l.discardedWrites(r); len(discarded) > 0 {
		r.Warnings = append(r.Warnings, "git ignores "+someOf(discarded)+", so that goes with the job's worktree")
	}
	// A command that was cut short leaves calls open, and an agent ends its own run from inside one.
	r.addObstacles(r.wrapper != nil && exit.Outcome == "" && exit.Code == 0)
	change := l.steeringChange(r, report)
	if change == "" {
		return nil
	}
	r.alarm(NeedsReview, "no job here runs or commits for now: %s", unreviewedRun{r.Job, r.ID, change})
	return l.demandReview(change)
}

// keepCopies keeps the copies of the work that the run changed, and raises an alarm for what it lost.
func (l *Live) keepCopies(r *Run, report tree.Report) {
	if l.before == nil {
		return
	}
	var lost []string
	advice := ""
	for _, c := range report.Changes {
		if c.LostWork {
			lost = append(lost, c.Path)
		}
		if c.LostWork && c.Ignored {
			advice = "; name mere build output in the job's exempt"
		}
	}
	if len(lost) > 0 {
		r.alarm(LostWork, "uncommitted work from before the run was overwritten or removed, in %s%s",
			someOf(lost), advice)
	}
	if report.LostStashes > 0 {
		r.alarm(LostWork, "the stash lost %s from before the run", words.Count(report.LostStashes, "entry", "entries"))
	}
	dropped := report.DroppedCommits
	if len(dropped) > 0 {
		r.alarm(LostCommits, "the branches lost %s from before the run, such as %s",
			words.Count(len(dropped), "commit", "commits"), dropped[0])
	}
	uncopied, err := l.before.Keep(l.w.path(r.Job, copiesDir, r.ID), report)
	if err != nil {
		r.Warnings = append(r.Warnings, "the copies from before the run could not be kept: "+err.Error())
		return
	}
	if len(lost)+report.LostStashes+len(dropped) > len(uncopied) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("`agent-guard job restore %s` brings it back", r.ID))
	}
	if len(uncopied) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("there is no copy of %s: it was too large, or among too many files",
			someOf(uncopied)))
	}
}
