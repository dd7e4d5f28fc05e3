package job

import (
	"time"

	"agent-guard/internal/sys/proc"
)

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
	runs, err := w.runs(job, runsRead, farFuture)
	if err != nil {
		return nil, err
	}
	for _, r := range runs {
		if !r.crashed(w.Now()) {
			continue
		}
		if r.group != nil && proc.Alive(*r.group) {
			killGroup(r.group.PID)
		}
		l, err := w.LoadRun(w.path(job, liveDir, r.ID, runFile))
		if err != nil {
			// It was killed before it was saved, so its command never started.
			l = &Live{Spec: Spec{Name: job}, Place: w.Place, w: w}
			l.ID = r.ID
			l.Ledger = r.Ledger
		}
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
