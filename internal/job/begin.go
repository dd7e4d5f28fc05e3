package job

import (
	"cmp"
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
	"agent-guard/internal/sys/home"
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
}

// Begin starts a run, or returns a *Halt. The start is on the disk before it returns.
func (w *Workspace) Begin(s *Spec, o Options) (*Live, error) {
	jobSettings := config.Layer{Source: "job " + s.Name, Values: s.Settings, Tightens: true}
	o.Files.Repository = append(o.Files.Repository, jobSettings)
	if problems := o.Files.Resolve().Problems; len(problems) > 0 {
		return nil, errors.New(problems[0])
	}
	if s.Commit && w.CommonDir == "" {
		return nil, fmt.Errorf("there is no repository to commit to: %s", cmp.Or(w.Unknown, w.Root+" is not in one"))
	}
	l := &Live{Spec: *s, Place: w.Place, w: w, IsHarness: o.Wrapper == nil || namesAny(s.Command, o.Programs)}
	l.Spec.Exempt = append(slices.Clip(s.Exempt), w.ownOutputs()...)
	l.Run = engine.Run{
		Version:    engine.RunVersion,
		Files:      o.Files.WithSharingOf(config.Layer{}),
		WriteScope: w.writeScope(&l.Spec, o.ProtectedPaths),
	}
	if err := l.claimInTurn(o.Wrapper); err != nil {
		return nil, err
	}
	if err := l.prepare(); err != nil {
		// The error that stopped the run matters more than one in closing it.
		_, _ = l.End(Exit{Code: ExitGuardFailed, Outcome: GuardFailed})
		return nil, err
	}
	return l, nil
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
	began := time.Now()
	for {
		retry := false
		err := l.w.locked(l.Spec.Name, func() error {
			err := l.claim(wrapper)
			halt, halted := errors.AsType[*Halt](err)
			retry = halted && halt.raced && time.Since(began) < raceTimeout
			if halted && !retry {
				if err := l.w.recordRefusal(l.Spec.Name, halt); err != nil {
					return err
				}
			}
			return err
		})
		if !retry {
			if _, refused := errors.AsType[*Halt](err); refused {
				ping(l.Spec.Ping, ExitRefused, l.w.Warn)
			}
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
	if err := w.noteSchedule(s); err != nil {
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
	l.Ledger = w.ledgerPath(s.Name, l.ID)
	start := ledger.Row{
		Type: ledger.Start, Job: s.Name, Run: l.ID,
		Scope: s.Scope, Deadline: now.Add(s.Timeout).UTC(), Process: wrapper,
	}
	if wrapper != nil {
		start.Program = filepath.Base(s.Command[0])
	}
	if err := ledger.Append(l.Ledger, now, start); err != nil {
		return err
	}
	return syncDir(filepath.Dir(l.Ledger))
}

// recordRefusal keeps one row for a minute's refusals of one kind.
func (w *Workspace) recordRefusal(job string, halt *Halt) error {
	now := w.Now()
	recent, err := w.events(job, now.Truncate(time.Minute))
	if err != nil {
		return err
	}
	for _, row := range recent {
		if row.Type == ledger.Refusal && row.Outcome == halt.Rule {
			return nil
		}
	}
	row := ledger.Row{Type: ledger.Refusal, Job: job, Outcome: halt.Rule, Text: halt.Reason}
	return ledger.Append(w.path(job, refusalsFile(now)), now, row)
}

// prepare commits what earlier runs could not, takes a snapshot of the work tree, and saves the run.
func (l *Live) prepare() error {
	if err := l.w.commitPending(l.Spec.Name); err != nil {
		l.w.Warn("an earlier run is still not committed: %v", err)
		_ = l.w.eachPending(l.Spec.Name, func(_ string, p pending) error {
			l.Uncommitted = append(l.Uncommitted, p.untouched()...)
			return nil
		})
		slices.Sort(l.Uncommitted)
	}
	before, err := tree.Take(l.Place, l.exempt)
	if err != nil {
		return fmt.Errorf("look at the work tree: %w", err)
	}
	l.before = before
	if links := before.OutwardLinks; len(links) > 0 && len(l.Spec.Scope) > 0 {
		count := words.Count(len(links), "link that leaves the work tree", "links that leave the work tree")
		l.w.Warn("the final check cannot see writes through %s, such as %q", count, links[0])
	}
	if err := os.MkdirAll(l.dir(), home.DirMode); err != nil {
		return err
	}
	if err := before.Save(l.snapshotFile()); err != nil {
		return err
	}
	return l.save()
}
