package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/job/ledger"
	"agent-guard/internal/job/schedule"
	"agent-guard/internal/words"
)

// LookBack is how long trouble is reported, unless a person has reviewed it.
const LookBack = 7 * 24 * time.Hour

// quickCheckRuns bounds the ledgers that `status` and a session's start read of each job.
const quickCheckRuns = 200

// Health is a job's schedule against its ledger.
type Health struct {
	Job string `json:"job"`
	// Folder is where the job is declared, or has run.
	Folder      string             `json:"folder"`
	Since       time.Time          `json:"since"`
	Slots       []schedule.Finding `json:"slots"`
	Next        []time.Time        `json:"next"`
	Runs        map[string]int     `json:"runs"`
	LastRun     time.Time          `json:"last_run,omitzero"`
	LastOutcome string             `json:"last_outcome,omitempty"`
	// Trouble is empty if all is well.
	Trouble []string `json:"trouble"`
	Hint    string   `json:"hint,omitempty"`

	Zone *time.Location `json:"-"`
}

// noteSchedule records the schedule when it is first seen or has changed. Call it under the lock.
func (w *Workspace) noteSchedule(s *Spec) error {
	events, err := w.events(s.Name, w.Now())
	if err != nil {
		return err
	}
	if err := w.Register(s); err != nil {
		return err
	}
	var last schedule.Schedule
	if all := periodsOf(events); len(all) > 0 {
		last = all[len(all)-1].Schedule
	}
	if last == s.Schedule {
		return nil
	}
	row := ledger.Row{Type: ledger.Scheduled, Job: s.Name, Schedule: &s.Schedule}
	return ledger.Append(w.path(s.Name, jobFile), w.Now(), row)
}

func periodsOf(events []ledger.Row) (all []schedule.Period) {
	for _, row := range events {
		if row.Type == ledger.Scheduled && row.Schedule != nil {
			all = append(all, schedule.Period{From: row.Time, Schedule: *row.Schedule})
		}
	}
	return all
}

func reviewedAt(events []ledger.Row) (last time.Time) {
	for _, row := range events {
		if row.Type == ledger.Reviewed {
			last = row.Time
		}
	}
	return last
}

// SetUp closes the job's crashed runs and records its schedule, so that from now on a run that is missed is reported.
func (w *Workspace) SetUp(s *Spec) error {
	return w.locked(s.Name, func() error {
		if _, err := w.closeCrashed(s.Name); err != nil {
			return err
		}
		w.pruneKept(s.Name)
		if !w.trustsDeclaration(s.Name) {
			return nil
		}
		if err := w.noteSchedule(s); err != nil || !s.Declared {
			return err
		}
		return w.rememberContacts(s)
	})
}

// Check judges the job over a span of time up to now.
func (w *Workspace) Check(s *Spec, span time.Duration) (Health, error) {
	since := w.Now().Add(-span)
	runs, err := w.runs(s.Name, 0, since)
	if err != nil {
		return Health{}, err
	}
	return w.health(s, runs, since)
}

// QuickCheck is Check over the LookBack period, reading only the latest ledgers.
func (w *Workspace) QuickCheck(s *Spec) (Health, error) {
	runs, err := w.runs(s.Name, quickCheckRuns, farFuture)
	if err != nil {
		return Health{}, err
	}
	return w.health(s, runs, w.Now().Add(-LookBack))
}

func (w *Workspace) health(s *Spec, runs []*Run, since time.Time) (Health, error) {
	now := w.Now()
	events, err := w.events(s.Name, since)
	if reviewed := reviewedAt(events); reviewed.After(since) {
		since = reviewed
	}
	h := Health{
		Job: s.Name, Folder: s.Dir, Since: since, Zone: s.Zone, Runs: map[string]int{},
		Next: append([]time.Time{}, s.Schedule.Next(now, 3)...),
	}
	trouble := tally{}
	var attempts []schedule.Attempt
	for _, row := range events {
		if row.Type == ledger.Refusal {
			attempts = append(attempts, schedule.Attempt{At: row.Time, State: schedule.Refused})
			trouble.add(RefusalName(row.Outcome), row.Time, since)
			trouble.explain(RefusalName(row.Outcome), row.Time, row.Text)
		}
	}
	for _, r := range runs {
		state := schedule.Ran
		if r.crashed(now) || r.Outcome == Crashed {
			r.Outcome = Crashed
			state = schedule.Crashed
		}
		attempts = append(attempts, schedule.Attempt{At: r.Started, State: state})
		h.LastRun = r.Started
		h.LastOutcome = r.Outcome
		// A run that ended after a review has not been reviewed.
		at := cmp.Or(r.Ended, r.Started)
		if r.Outcome != "" && at.After(since) {
			h.Runs[r.Outcome]++
		}
		if r.failed() {
			trouble.add(r.Outcome, at, since)
		}
		if r.Outcome == NotStarted && len(r.Warnings) > 0 {
			trouble.explain(NotStarted, at, r.Warnings[0])
		}
		for _, alarm := range r.alarms() {
			trouble.add(alarm, at, since)
		}
		// A commit can be made long after its run, and after a review.
		if !at.After(since) {
			trouble.add(LeftUncommitted, r.commitTrouble, since)
		}
	}
	slices.SortStableFunc(attempts, func(a, b schedule.Attempt) int { return a.At.Compare(b.At) })
	verdict := schedule.Judge(periodsOf(events), attempts, since, now)
	h.Slots = append([]schedule.Finding{}, verdict.Findings...)
	h.Hint = verdict.Hint
	for _, f := range verdict.Findings {
		if f.State == schedule.Missed {
			trouble["missed"] = occurrences{count: trouble["missed"].count + f.Count, last: f.To}
		}
	}
	h.Trouble = trouble.lines(s.Zone)
	for _, u := range w.unreviewed() {
		if u.job == s.Name {
			h.Trouble = append(h.Trouble, "halted: "+u.String())
		}
	}
	return h, err
}

type occurrences struct {
	count int
	last  time.Time
	// cause is that of the last one, if it is known.
	cause string
}

// tally counts each kind of trouble.
type tally map[string]occurrences

// add counts one occurrence, unless it is too old to report.
func (t tally) add(what string, at, since time.Time) {
	if !at.After(since) {
		return
	}
	o := t[what]
	o.count++
	if at.After(o.last) {
		o.last = at
	}
	t[what] = o
}

// explain gives the cause of an occurrence that was just added. Only the first line of the latest one is kept.
func (t tally) explain(what string, at time.Time, cause string) {
	if o, counted := t[what]; counted && o.last.Equal(at) {
		o.cause, _, _ = strings.Cut(cause, "\n")
		t[what] = o
	}
}

// lines describes each kind of trouble, in sorted order. It is never nil, so that JSON shows an empty list.
func (t tally) lines(zone *time.Location) []string {
	lines := []string{}
	for what, o := range t {
		last := o.last.In(zone).Format("2006-01-02 15:04")
		line := fmt.Sprintf("%s %s, last at %s", what, words.Count(o.count, "time", "times"), last)
		if o.cause != "" {
			line += " (" + o.cause + ")"
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}
