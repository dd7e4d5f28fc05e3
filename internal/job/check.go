package job

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"agent-guard/internal/job/ledger"
	"agent-guard/internal/job/schedule"
	"agent-guard/internal/words"
)

// LookBack is how long trouble is reported, unless a person has reviewed it.
const LookBack = 7 * 24 * time.Hour

// glanceRuns bounds the ledgers that `status` and a session's start read of each job.
const glanceRuns = 200

// Health is a job's schedule against its ledger.
type Health struct {
	Job     string             `json:"job"`
	Since   time.Time          `json:"since"`
	Slots   []schedule.Finding `json:"slots"`
	Next    []time.Time        `json:"next"`
	Runs    map[string]int     `json:"runs"`
	LastRun time.Time          `json:"last_run,omitzero"`
	// Trouble is empty if all is well.
	Trouble []string `json:"trouble"`
	Hint    string   `json:"hint,omitempty"`

	Zone *time.Location `json:"-"`
}

// noteSchedule records the schedule when it is first seen or has changed. Call it under the lock.
func (w *Workspace) noteSchedule(s *Spec) error {
	events, err := w.events(s.Name, w.Now())
	if err = cmp.Or(err, w.register(s)); err != nil {
		return err
	}
	var last schedule.Schedule
	if all := periodsOf(events); len(all) > 0 {
		last = all[len(all)-1].Schedule
	}
	if last == s.Schedule {
		return nil
	}
	return ledger.Append(w.path(s.Name, jobFile), w.Now(), ledger.Row{Type: ledger.Scheduled, Job: s.Name, Schedule: &s.Schedule})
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

// SetUp closes the job's crashed runs, and expects its slots from now on if it did not already.
func (w *Workspace) SetUp(s *Spec) error {
	return w.locked(s.Name, func() error {
		_, err := w.closeCrashed(s.Name)
		return cmp.Or(err, w.noteSchedule(s))
	})
}

// Review marks the job's trouble so far as seen.
func (w *Workspace) Review(s *Spec) error {
	return ledger.Append(w.path(s.Name, jobFile), w.Now(), ledger.Row{Type: ledger.Reviewed, Job: s.Name})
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

// Glance is Check at a bounded cost.
func (w *Workspace) Glance(s *Spec) (Health, error) {
	runs, err := w.runs(s.Name, glanceRuns, never)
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
	var attempts []schedule.Attempt
	for _, row := range events {
		if row.Type == ledger.Refusal {
			attempts = append(attempts, schedule.Attempt{At: row.Time, State: schedule.Refused})
		}
	}
	h := Health{Job: s.Name, Since: since, Zone: s.Zone, Runs: map[string]int{}, Trouble: []string{}, Next: append([]time.Time{}, s.Schedule.Next(now, 3)...)}
	bad := tally{}
	for _, attempt := range attempts {
		bad.add("refused", attempt.At, since)
	}
	for _, r := range runs {
		state := schedule.Ran
		if r.crashed(now) || r.Outcome == Crashed {
			r.Outcome, state = Crashed, schedule.Crashed
		}
		attempts, h.LastRun = append(attempts, schedule.Attempt{At: r.Started, State: state}), r.Started
		// A run that ended after a review has not been reviewed.
		at := cmp.Or(r.Ended, r.Started)
		if r.Outcome != "" && at.After(since) {
			h.Runs[r.Outcome]++
		}
		if r.failed() {
			bad.add(r.Outcome, at, since)
		}
		for _, alarm := range r.alarms() {
			bad.add(alarm, at, since)
		}
	}
	slices.SortStableFunc(attempts, func(a, b schedule.Attempt) int { return a.At.Compare(b.At) })
	verdict := schedule.Judge(periodsOf(events), attempts, since, now)
	h.Slots, h.Hint = append([]schedule.Finding{}, verdict.Findings...), verdict.Hint
	for _, f := range verdict.Findings {
		if f.State == schedule.Missed {
			bad["missed"] = occurrences{bad["missed"].count + f.Count, f.To}
		}
	}
	for what, o := range bad {
		h.Trouble = append(h.Trouble, fmt.Sprintf("%s %s, last at %s", what, words.Count(o.count, "time", "times"), o.last.In(s.Zone).Format("2006-01-02 15:04")))
	}
	slices.Sort(h.Trouble)
	return h, err
}

type occurrences struct {
	count int
	last  time.Time
}

type tally map[string]occurrences

func (t tally) add(what string, at, since time.Time) {
	if at.After(since) {
		t[what] = occurrences{t[what].count + 1, at}
	}
}

// Refusals is refusals in a row for one reason.
type Refusals struct {
	Job    string    `json:"job"`
	From   time.Time `json:"from"`
	To     time.Time `json:"to"`
	Count  int       `json:"count"`
	Rule   string    `json:"rule"`
	Reason string    `json:"reason"`
}

// Log returns the job's latest runs, and its refusals since the first of them.
func (w *Workspace) Log(s *Spec, latest int) (runs []*Run, refusals []Refusals, err error) {
	if runs, err = w.runs(s.Name, latest, never); err != nil {
		return nil, nil, err
	}
	var since time.Time
	if len(runs) > latest {
		runs = runs[len(runs)-latest:]
		since = runs[0].Started
	}
	events, err := w.events(s.Name, since)
	for _, row := range slices.DeleteFunc(events, func(row ledger.Row) bool { return row.Type != ledger.Refusal }) {
		last := len(refusals) - 1
		if last < 0 || refusals[last].Rule != row.Outcome ||
			slices.ContainsFunc(runs, func(r *Run) bool { return r.Started.After(refusals[last].To) && r.Started.Before(row.Time) }) {
			refusals, last = append(refusals, Refusals{Job: s.Name, From: row.Time, Rule: row.Outcome}), last+1
		}
		refusals[last].To, refusals[last].Reason = row.Time, row.Text
		refusals[last].Count++
	}
	return runs, refusals, err
}
