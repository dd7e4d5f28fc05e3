package job

import (
	"time"

	"agent-guard/internal/guard"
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
		return overdue || !r.mayHaveSurvivors()
	}
	// The wrapper is in another pid namespace, such as a dev container's, so only the time can tell.
	return !now.Before(r.deadline.Add(unseenWrapperGrace))
}

// mayHaveSurvivors reports whether anything that the command of a killed wrapper started may still run.
func (r *Run) mayHaveSurvivors() bool {
	outOfSight := r.group != nil && proc.Liveness(*r.group) == guard.Unknown
	return outOfSight || len(survivors(r.ID, r.group)) > 0
}

// killSurvivors ends all that is left of a crashed run's command, so that nothing writes after the final check.
func (r *Run) killSurvivors() {
	for began := time.Now(); time.Since(began) < survivorGrace; time.Sleep(5 * time.Millisecond) {
		left := survivors(r.ID, r.group)
		if len(left) == 0 {
			return
		}
		for _, pid := range left {
			kill(pid)
		}
	}
}

// closeOthersCrashed closes the crashed runs of the other jobs, which may have changed what steers this one.
func (w *Workspace) closeOthersCrashed(job string) {
	for _, other := range folderNames(w.private) {
		if other == job || !w.hasOpenRun(other) {
			continue
		}
		// A fault in another job's ledger is for that job to report.
		_ = w.locked(other, func() error {
			_, err := w.closeCrashed(other)
			return err
		})
	}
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
		r.killSurvivors()
		l := w.loadCrashed(r)
		if _, err := l.close(Exit{Outcome: Crashed}); err != nil {
			return nil, err
		}
		if err := r.read(); err != nil {
			return nil, err
		}
		w.announce(r, l.Spec.Contacts)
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
		// A run is saved before its command starts. If one has started, the file was lost since.
		bare.neverStarted = r.wrapper != nil && r.group == nil
		return bare
	}
	if !sameFile(saved.Ledger, r.Ledger) {
		bare.formerRoot = saved.Place.Root
		return bare
	}
	return saved
}
