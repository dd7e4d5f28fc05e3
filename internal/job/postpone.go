package job

import (
	"slices"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/words"
)

// longestPostponement is how long a job's runs may be postponed, one after another, before that is trouble.
const longestPostponement = 3 * 24 * time.Hour

// wasPostponed reports whether only its low priority kept the run from beginning its work. A harness that is stopped
// exits with 0 or 1, so any other code is the command's own.
func (r *Run) wasPostponed(exit Exit) bool {
	stops := slices.DeleteFunc(slices.Clone(r.Verdicts), func(v guard.Record) bool { return !stopsSession(v) })
	hasOtherCause := slices.ContainsFunc(stops, func(v guard.Record) bool { return v.Rule != guard.RuleLowPriority })
	didNothing := r.Requests == 0 && len(r.Changes) == 0
	return len(stops) > 0 && !hasOtherCause && didNothing && exit.Outcome == "" && exit.Code <= 1
}

// addStarvation raises an alarm for a postponed run if the job has had no room for too long.
func (l *Live) addStarvation(r *Run) error {
	now := l.w.Now()
	runs, err := l.w.runs(r.Job, runsRead, now.Add(-2*longestPostponement))
	if waited := now.Sub(postponedSince(runs, r)); waited >= longestPostponement {
		r.alarm(Starved, "the plan has had no spare room for this job of low priority for %s", words.Duration(waited))
	}
	return err
}

// postponedSince is the start of the unbroken row of postponed runs that ends with the last.
func postponedSince(runs []*Run, last *Run) time.Time {
	since := last.Started
	for _, r := range slices.Backward(runs) {
		if r.ID != last.ID && r.Outcome != Postponed {
			break
		}
		since = r.Started
	}
	return since
}
