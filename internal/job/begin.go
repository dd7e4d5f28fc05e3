package job

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/job/ledger"
	"agent-guard/internal/job/tree"
	"agent-guard/internal/words"
)

// raceTimeout bounds how long a starter waits for runs that began a moment before its own.
const raceTimeout = 30 * time.Second

// Options is what a run needs from the program around it.
type Options struct {
	// Wrapper is the process that runs the command. A run that an agent starts itself has none.
	Wrapper *guard.Process
	Files   config.Files
	// ProtectedPaths is the files that configure the harnesses. No run may change them.
	ProtectedPaths []string
	// Programs is the names of the harnesses' commands.
	Programs []string
	// Variables are what the harnesses need in the environment of a run, as NAME=VALUE.
	Variables []string
}

// Begin starts a run. The start is on the disk before it returns. A run that is refused, with a *Halt, or that cannot
// start is recorded and announced.
func (w *Workspace) Begin(s *Spec, o Options) (*Live, error) {
	l, err := w.newRun(s, o)
	if err == nil {
		err = l.claimInTurn(o.Wrapper)
	}
	if isReadOnly(err) && o.Wrapper == nil {
		return nil, w.explainReadOnly(err)
	}
	if err != nil {
		w.ReportUnstarted(s.Name, s, err)
		return nil, err
	}
	if err := l.prepare(o); err != nil {
		l.abandon(err)
		return nil, err
	}
	return l, nil
}

// newRun checks all that can be checked before a run is counted.
func (w *Workspace) newRun(s *Spec, o Options) (*Live, error) {
	jobSettings := config.Layer{Source: "job " + s.Name, Values: s.Settings, Tightens: true}
	o.Files.Repository = append(o.Files.Repository, jobSettings)
	if err := w.checkSettings(o.Files); err != nil {
		return nil, err
	}
	if w.CommonDir != "" {
		if err := tree.CheckGit(w.Place); err != nil {
			return nil, err
		}
	}
	if err := s.check(w.Place); err != nil {
		return nil, err
	}
	if err := s.CheckUnwrapped(); err != nil && o.Wrapper == nil {
		return nil, err
	}
	variables, err := readVariables(s.EnvFile)
	l := &Live{Spec: *s, Place: w.Place, w: w, variables: append(variables, o.Variables...)}
	l.IsHarness = o.Wrapper == nil || namesAny(s.Command, o.Programs)
	l.Run = engine.Run{Version: engine.RunVersion, Files: o.Files.WithSharingOf(config.Layer{})}
	return l, err
}

// checkSettings returns the first mistake in the settings. A limit that is looser than one beneath it is no mistake:
// the tighter one holds, and the person is told.
func (w *Workspace) checkSettings(files config.Files) error {
	lenient := files
	lenient.Repository = slices.Clone(files.Repository)
	for i := range lenient.Repository {
		lenient.Repository[i].Tightens = false
	}
	if mistakes := lenient.Resolve().Problems; len(mistakes) > 0 {
		return errors.New(mistakes[0])
	}
	for _, ignored := range files.Resolve().Problems {
		w.Warn("%s", ignored)
	}
	return nil
}

// abandon closes a run whose command was never started.
func (l *Live) abandon(cause error) {
	r := &Run{ID: l.ID, Job: l.Spec.Name, Outcome: NotStarted, Exit: new(ExitGuardFailed)}
	r.Warnings = []string{cause.Error()}
	end := ledger.Row{Type: ledger.End, Outcome: r.Outcome, Exit: r.Exit, Warnings: r.Warnings}
	// The error that stopped the run matters more than one in closing it.
	_ = errors.Join(l.emptyInbox(), ledger.Append(l.Ledger, l.w.Now(), end), l.release())
	if l.Spec.Branch != "" {
		l.w.tidyWorktree(&l.Spec)
	}
	l.w.tell(l.Spec.Contacts, r.notice())
}

// ownOutputs returns the files in the work tree to which this process's output was redirected, where the system tells.
func (w *Workspace) ownOutputs() (names []string) {
	for _, descriptor := range []string{"1", "2"} {
		if path, err := os.Readlink("/proc/self/fd/" + descriptor); err == nil && strings.HasPrefix(path, w.Root+"/") {
			names = append(names, w.scopeName(path, w.Root))
		}
	}
	return names
}

// namesAny reports whether any word of the command, also inside an `sh -c` string, is one of the programs.
func namesAny(command, programs []string) bool {
	for word := range strings.FieldsSeq(strings.Join(command, " ")) {
		if slices.Contains(programs, filepath.Base(word)) {
			return true
		}
	}
	return false
}

// claimInTurn claims a run, waiting out those that other starters have claimed a moment before.
func (l *Live) claimInTurn(wrapper *guard.Process) error {
	l.w.closeOthersCrashed(l.Spec.Name)
	began := time.Now()
	for {
		err := l.w.locked(l.Spec.Name, func() error { return l.claim(wrapper) })
		halt, halted := errors.AsType[*Halt](err)
		if !halted || !halt.raced || time.Since(began) > raceTimeout {
			return err
		}
		time.Sleep(25 * time.Millisecond)
	}
}

// claim records the start of a run if the job admits one, and otherwise returns a *Halt. Call it under the lock.
func (l *Live) claim(wrapper *guard.Process) error {
	w := l.w
	s := &l.Spec
	runs, err := w.closeCrashed(s.Name)
	if err != nil {
		return err
	}
	if unreviewed := w.unreviewed(); len(unreviewed) > 0 {
		return &Halt{Rule: "review", Reason: fmt.Sprintf("job %s waits for a review: %s", s.Name, unreviewed[0])}
	}
	if err := w.noteSchedule(s); err != nil {
		return err
	}
	if halt := l.awaitsGit(runs); halt != nil {
		return halt
	}
	now := w.Now()
	events, err := w.events(s.Name, now)
	if err != nil {
		return err
	}
	l.ID = now.UTC().Format(idLayout) + "-" + strings.ToLower(rand.Text()[:6])
	if halt := l.admitEverywhere(runs, reviewedAt(events), now); halt != nil {
		return halt
	}
	l.Ledger = w.ledgerPath(s.Name, l.ID)
	l.Deadline = now.Add(s.Timeout).UTC()
	start := ledger.Row{
		Type: ledger.Start, Job: s.Name, Run: l.ID,
		Scope: s.Scope, Deadline: l.Deadline, Process: wrapper,
	}
	if wrapper != nil {
		start.Program = filepath.Base(s.Command[0])
	}
	if err := ledger.Append(l.Ledger, now, start); err != nil {
		return err
	}
	return syncDir(filepath.Dir(l.Ledger))
}

// awaitsGit refuses a run while a person is in the middle of something that would undo the run's work.
func (l *Live) awaitsGit(runs []*Run) *Halt {
	place := l.Place
	if l.Spec.Branch != "" {
		place.Root = l.w.worktreeOf(l.Spec.Name)
	}
	// What an open run is in the middle of is an overlap.
	isOpen := slices.ContainsFunc(runs, func(r *Run) bool { return r.Outcome == Running })
	busy := place.Busy()
	if busy == "" || isOpen {
		return nil
	}
	return &Halt{Rule: "busy", Reason: fmt.Sprintf("job %s cannot work in %s: %s", l.Spec.Name, place.Root, busy)}
}

// prepare readies the work tree, takes a snapshot of it and a copy of its uncommitted work, and saves the run.
func (l *Live) prepare(o Options) error {
	s := &l.Spec
	if err := l.w.rememberContacts(s); err != nil {
		return err
	}
	if s.Branch != "" {
		if err := l.enterWorktree(); err != nil {
			return err
		}
	} else {
		s.Exempt = append(slices.Clip(s.Exempt), l.w.ownOutputs()...)
	}
	l.commitEarlierRuns()
	if s.Branch != "" {
		if err := l.catchUp(); err != nil {
			return err
		}
	}
	hooks := l.Place.Hooks()
	l.WriteScope = l.writeScope(hooks.Dir, o.ProtectedPaths)
	l.Watched = l.watchSettings()
	l.Called = l.calledFiles(hooks.Text)
	l.Leftovers = l.readLeftovers()
	if err := l.takeSnapshot(); err != nil {
		return err
	}
	if o.Wrapper != nil {
		l.openInbox()
	}
	return l.save()
}

// commitEarlierRuns tries the commits that failed, and notes the files of those that fail again.
func (l *Live) commitEarlierRuns() {
	err := l.w.commitPending(l.Spec.Name, l.ID)
	if err == nil {
		return
	}
	l.w.Warn("an earlier run is still not committed: %v", err)
	queue, _ := l.w.pendingCommits(l.Spec.Name)
	for _, p := range queue {
		l.Uncommitted = append(l.Uncommitted, p.untouched()...)
	}
	slices.Sort(l.Uncommitted)
}

func (l *Live) takeSnapshot() (err error) {
	l.before, err = tree.Take(l.Place, l.exempt)
	if err != nil {
		return fmt.Errorf("look at the work tree: %w", err)
	}
	if links := l.before.OutwardLinks; len(links) > 0 && len(l.Spec.Scope) > 0 {
		count := words.Count(len(links), "link that leaves the work tree", "links that leave the work tree")
		l.w.Warn("the final check cannot see writes through %s, such as %q", count, links[0])
	}
	// The ignored files in the job's own worktree are copies already.
	skipped, err := l.before.Copy(filepath.Join(l.dir(), copiesDir), l.Spec.Branch == "")
	if err != nil {
		return fmt.Errorf("copy the uncommitted work: %w", err)
	}
	if len(skipped) > 0 {
		l.w.Warn("there is too much uncommitted work to copy: `job restore` could not bring back %s", someOf(skipped))
	}
	return l.before.Save(l.snapshotFile())
}
