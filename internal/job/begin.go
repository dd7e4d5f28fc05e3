package job

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/guard/scope"
	"agent-guard/internal/job/ledger"
	"agent-guard/internal/job/tree"
	"agent-guard/internal/sys/home"
	"agent-guard/internal/words"
)

const (
	lockTimeout = 2 * time.Minute
	raceTimeout = 30 * time.Second
)

// Options is what a run needs from the program around it.
type Options struct {
	// Wrapper is the process that runs the command. A run that an agent starts itself has none.
	Wrapper *guard.Process
	Files   config.Files
	// ProtectedPaths is the files that steer the harnesses, and Programs their commands' names.
	ProtectedPaths, Programs []string
}

// Live is a run that has begun. It is frozen in a file, from which another process can end it.
type Live struct {
	engine.Run
	Spec Spec       `json:"job"`
	At   tree.Place `json:"place"`
	// IsHarness means that the run is known to be a harness's, which should then call the guard.
	IsHarness bool `json:"is_harness,omitempty"`
	// Uncommitted is the files, in order, that earlier runs changed and could not commit.
	Uncommitted []string `json:"uncommitted,omitempty"`
	// Attachment is the file that makes a running harness part of the run.
	Attachment string `json:"attachment,omitempty"`

	w      *Workspace
	before *tree.Snapshot
}

// locked runs a function under the job's lock, in a file that nothing ever replaces.
func (w *Workspace) locked(job string, do func() error) error {
	return withLock(w.path(job, "lock"), do)
}

func withLock(path string, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), home.DirMode); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(path, flock.SetPermissions(home.FileMode))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return cmp.Or(do(), lock.Unlock())
}

// Begin starts a run, or returns a *Halt. The start is on the disk before it returns.
func (w *Workspace) Begin(s *Spec, o Options) (*Live, error) {
	o.Files.Repository = append(o.Files.Repository, config.Layer{Source: "job " + s.Name, Values: s.Settings, Tightens: true})
	if problems := o.Files.Resolve().Problems; len(problems) > 0 {
		return nil, errors.New(problems[0])
	} else if s.Commit && w.CommonDir == "" {
		return nil, fmt.Errorf("there is no repository to commit to: %s", cmp.Or(w.Unknown, w.Root+" is not in one"))
	}
	l := &Live{Spec: *s, At: w.Place, w: w, IsHarness: o.Wrapper == nil || namesAny(s.Command, o.Programs)}
	s = &l.Spec
	s.Exempt = append(slices.Clip(s.Exempt), w.ownOutputs()...)
	l.Run = engine.Run{Version: engine.RunVersion, Files: o.Files.WithSharingOf(config.Layer{}), WriteScope: w.fence(s, o.ProtectedPaths)}
	if err := l.claimInTurn(o.Wrapper); err != nil {
		return nil, err
	}
	if err := l.prepare(); err != nil {
		_, endErr := l.End(Exit{Code: ExitGuardFailed, Outcome: GuardFailed})
		return nil, cmp.Or(err, endErr)
	}
	return l, nil
}

// ownOutputs returns the files in the work tree to which this process's output was redirected, where the system tells.
func (w *Workspace) ownOutputs() (names []string) {
	for _, descriptor := range []string{"1", "2"} {
		if path, err := os.Readlink("/proc/self/fd/" + descriptor); err == nil && strings.HasPrefix(path, w.Root+"/") {
			names = append(names, w.name(path, w.Root))
		}
	}
	return names
}

func namesAny(command, programs []string) bool {
	return slices.ContainsFunc(strings.Fields(strings.Join(command, " ")), func(word string) bool { return slices.Contains(programs, filepath.Base(word)) })
}

// claimInTurn claims a run, waiting out those that other starters have claimed a moment before.
func (l *Live) claimInTurn(wrapper *guard.Process) error {
	for began := time.Now(); ; time.Sleep(25 * time.Millisecond) {
		again := false
		err := l.w.locked(l.Spec.Name, func() error {
			err := l.claim(wrapper)
			if halt, ok := errors.AsType[*Halt](err); ok {
				if again = halt.soon && time.Since(began) < raceTimeout; !again {
					return cmp.Or(l.w.recordRefusal(l.Spec.Name, halt), err)
				}
			}
			return err
		})
		if !again {
			if _, refused := errors.AsType[*Halt](err); refused {
				ping(l.Spec.Ping, ExitRefused, l.w.Warn)
			}
			return err
		}
	}
}

// claim counts the runs and adds one. Call it under the lock.
func (l *Live) claim(wrapper *guard.Process) error {
	w, s := l.w, &l.Spec
	runs, err := w.closeCrashed(s.Name)
	if err = cmp.Or(err, w.noteSchedule(s)); err != nil {
		return err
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
	l.Ledger = w.path(s.Name, "runs", l.ID+suffix)
	start := ledger.Row{Type: ledger.Start, Job: s.Name, Run: l.ID, Scope: s.Scope, Deadline: now.Add(s.Timeout).UTC(), Process: wrapper}
	if wrapper != nil {
		start.Program = filepath.Base(s.Command[0])
	}
	return cmp.Or(ledger.Append(l.Ledger, now, start), syncDir(filepath.Dir(l.Ledger)))
}

// recordRefusal keeps one row for a minute's refusals of one kind.
func (w *Workspace) recordRefusal(job string, halt *Halt) error {
	now := w.Now()
	recent, err := w.events(job, now.Truncate(time.Minute))
	if err != nil || slices.ContainsFunc(recent, func(r ledger.Row) bool { return r.Type == ledger.Refusal && r.Outcome == halt.Rule }) {
		return err
	}
	return ledger.Append(w.path(job, refusalsFile(now)), now, ledger.Row{Type: ledger.Refusal, Job: job, Outcome: halt.Rule, Text: halt.Reason})
}

// prepare commits what earlier runs could not, notes how the work tree is, and freezes the run.
func (l *Live) prepare() (err error) {
	if err := l.w.commitPending(l.Spec.Name); err != nil {
		l.w.Warn("an earlier run is still not committed: %v", err)
		_ = l.w.eachPending(l.Spec.Name, func(_ string, p pending) error {
			l.Uncommitted = append(l.Uncommitted, p.untouched()...)
			return nil
		})
		slices.Sort(l.Uncommitted)
	}
	if l.before, err = tree.Take(l.At, l.exempt); err != nil {
		return fmt.Errorf("look at the work tree: %w", err)
	}
	if links := l.before.OutwardLinks; len(links) > 0 && len(l.Spec.Scope) > 0 {
		l.w.Warn("the final check cannot see writes through %s, such as %q", words.Count(len(links), "link that leaves the work tree", "links that leave the work tree"), links[0])
	}
	return cmp.Or(os.MkdirAll(l.file(""), home.DirMode), l.before.Save(l.file("snapshot")), l.freeze())
}

// exempt reports whether the final check skips a path. It never skips what is protected.
func (l *Live) exempt(path string) bool {
	return len(l.Spec.Exempt) > 0 && scope.Matches(l.Spec.Exempt, path, l.WriteScope.FoldCase) && l.WriteScope.Judge(path) != scope.Protected
}

func (l *Live) file(name string) string { return l.w.path(l.Spec.Name, "live", l.ID, name) }

// Frozen is the file that holds the run's policy.
func (l *Live) Frozen() string { return l.file("run.json") }

func (l *Live) freeze() error {
	data, err := json.Marshal(l)
	return cmp.Or(err, maybe.WriteFile(l.Frozen(), data, home.FileMode))
}

// Attach makes the guarded harness around this process part of the run, and reports whether there is one.
func (l *Live) Attach(e *engine.Engine, mark string) (attached bool, err error) {
	ping(l.Spec.Ping, pingStart, l.w.Warn)
	if l.Attachment, err = e.Attach(mark, l.Frozen()); err != nil || l.Attachment == "" {
		return false, err
	}
	return true, l.freeze()
}

// LoadRun returns the run that a file holds.
func (w *Workspace) LoadRun(path string) (*Live, error) {
	l := &Live{}
	err := engine.ReadRun(path, l)
	// The run may be another work tree's: its ledger is JOB/runs/RUN below the private folder.
	own := *w
	own.Place, own.private = l.At, filepath.Dir(filepath.Dir(filepath.Dir(l.Ledger)))
	l.w = &own
	return l, err
}

// Current returns the open run of the named job, or the only open run.
func (w *Workspace) Current(name string) (*Live, error) {
	jobs, err := w.Jobs(name)
	var open []*Run
	for _, s := range jobs {
		err = cmp.Or(err, w.locked(s.Name, func() error {
			runs, err := w.closeCrashed(s.Name)
			open = append(open, slices.DeleteFunc(runs, func(r *Run) bool { return r.Outcome != Running })...)
			return err
		}))
	}
	switch {
	case err != nil:
		return nil, err
	case len(open) == 0:
		return nil, errors.New("no run is open: it was never started, has ended, or passed its time-out")
	case len(open) > 1:
		return nil, fmt.Errorf("the jobs %s and %s both have a run open; name one with --job", open[0].Job, open[1].Job)
	}
	return w.LoadRun(w.path(open[0].Job, "live", open[0].ID, "run.json"))
}
