package job

import (
	"time"

	"agent-guard/internal/sys/proc"
)

// unseenWrapperGrace is how long after the deadline a wrapper that cannot be seen from here is left to end its run:
// its command gets time to end, and the final check follows.
const unseenWrapperGrace = time.Minute

// crashed reports whether an open run will never be ended by whoever began it.
func (r *Run) crashed(now time.Time) bool {
	overdue := !now.Before(r.deadline)
	switch {
	case r.Outcome != Running:
		return false
	case r.wrapper == nil:
		// An agent began the run, and no process stands for it.
		return overdue
	case proc.Alive(*r.wrapper):
		return false
	case proc.Gone(*r.wrapper):
		// The run stays open while its command may still write.
		return overdue || r.group == nil || groupGone(*r.group)
	}
	// The wrapper is in another pid namespace, such as a dev container's, so only the time can tell.
	return !now.Before(r.deadline.Add(unseenWrapperGrace))
}

// closeCrashed ends the job's crashed runs, and returns all its runs. Call it under the lock.
func (w *Workspace) closeCrashed(job string) ([]*Run, error) {
	runs, err := w.runs(job, runsRead, farFuture)
	if err != nil {
		return nil, err
	}
	for _, r := range runs {
		if !r.crashed(w.Now()) {
			continue
		}
		// An id from another namespace may be that of any process here, so only one known to be alive is signalled.
		if r.group != nil && proc.Alive(*r.group) {
			killGroup(r.group.PID)
		}
		l := w.loadCrashed(r)
		if _, err := l.close(Exit{Outcome: Crashed}); err != nil {
			return nil, err
		}
		if err := r.read(); err != nil {
			return nil, err
		}
		l.announce(r)
	}
	return runs, nil
}

// loadCrashed returns a crashed run as it was saved, or else just enough of it to close its ledger.
func (w *Workspace) loadCrashed(r *Run) *Live {
	bare := &Live{Spec: Spec{Name: r.Job}, Place: w.Place, w: w}
	bare.ID = r.ID
	bare.Ledger = r.Ledger
	saved, err := w.LoadRun(w.path(r.Job, liveDir, r.ID, runFile))
	if err != nil {
		// It was killed before it was saved, so its command never started.
		return bare
	}
	if !sameFile(saved.Ledger, r.Ledger) {
		bare.formerRoot = saved.Place.Root
		return bare
	}
	return saved
}
