package job

import (
	"slices"
	"time"

	"agent-guard/internal/job/ledger"
)

// Refusals is a series of refusals by one rule, with no run between them.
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
	runs, err = w.runs(s.Name, latest, farFuture)
	if err != nil {
		return nil, nil, err
	}
	var since time.Time
	if len(runs) > latest {
		runs = runs[len(runs)-latest:]
		since = runs[0].Started
	}
	for _, r := range runs {
		w.addOutput(r)
	}
	if dir := w.worktreeOf(s.Name); len(runs) > 0 && exists(dir) {
		runs[len(runs)-1].Worktree = dir
	}
	events, err := w.events(s.Name, since)
	for _, row := range events {
		if row.Type != ledger.Refusal {
			continue
		}
		if len(refusals) == 0 || !refusals[len(refusals)-1].continuedBy(row, runs) {
			refusals = append(refusals, Refusals{Job: s.Name, From: row.Time, Rule: row.Outcome})
		}
		series := &refusals[len(refusals)-1]
		series.To = row.Time
		series.Reason = row.Text
		series.Count++
	}
	return runs, refusals, err
}

// continuedBy reports whether a later refusal belongs to the series.
func (series Refusals) continuedBy(refusal ledger.Row, runs []*Run) bool {
	startedBetween := func(r *Run) bool { return r.Started.After(series.To) && r.Started.Before(refusal.Time) }
	return series.Rule == refusal.Outcome && !slices.ContainsFunc(runs, startedBetween)
}
