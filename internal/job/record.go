package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/job/ledger"
)

// The outcomes of a run.
const (
	Running     = "running"
	OK          = "ok"
	Failed      = "failed"
	OutOfScope  = "out of scope"
	Stopped     = "stopped by the guard"
	TimedOut    = "timed out"
	GuardFailed = "the guard failed"
	Crashed     = "crashed"
)

const (
	// idLayout begins a run's id, so that names sort by time and old files need not be opened to be counted.
	idLayout = "20060102T150405.000Z"
	suffix   = ".jsonl"
	// runsRead is how many of the latest ledgers are read before a run starts.
	runsRead = 50
)

// Run is what a ledger says of one run.
type Run struct {
	ID      string    `json:"run"`
	Job     string    `json:"job"`
	Program string    `json:"program,omitempty"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Outcome string    `json:"outcome"`
	Exit    *int      `json:"exit,omitempty"`
	Summary string    `json:"summary,omitempty"`
	Notes   []string  `json:"notes,omitempty"`
	// Written is the files that calls were let through to write, and Changes is what the final check found.
	Written   []string       `json:"written,omitempty"`
	Changes   []ledger.Row   `json:"changes,omitempty"`
	Verdicts  []guard.Record `json:"verdicts,omitempty"`
	HookCalls int64          `json:"hook_calls"`
	Requests  int64          `json:"requests"`
	Tokens    int64          `json:"tokens"`
	USD       float64        `json:"estimated_usd"`
	// Alarms names each warning that is trouble, whatever the outcome.
	Alarms        []string `json:"alarms,omitempty"`
	Warnings      []string `json:"warnings,omitempty"`
	Commit        string   `json:"commit,omitempty"`
	CommitProblem string   `json:"commit_problem,omitempty"`
	TornLines     int      `json:"torn_lines,omitempty"`
	Ledger        string   `json:"ledger"`

	deadline time.Time
	// wrapper is absent from a run that an agent started itself. group leads the command's process group.
	wrapper, group *guard.Process
}

func (r *Run) failed() bool { return r.Outcome != "" && r.Outcome != OK && r.Outcome != Running }

func (r *Run) read() error {
	rows, torn, err := ledger.Read(r.Ledger)
	if err != nil {
		return err
	} else if len(rows) > 0 && rows[0].Type != ledger.Start && torn == 0 && rows[0].Type != ledger.End {
		return fmt.Errorf("the ledger %s does not begin with a start; mend it", r.Ledger)
	}
	*r = Run{ID: r.ID, Job: r.Job, Ledger: r.Ledger, Started: r.Started, Outcome: Running, TornLines: torn}
	for _, row := range rows {
		r.add(row)
	}
	slices.Sort(r.Written)
	r.Written = slices.Compact(r.Written)
	return nil
}

func (r *Run) add(row ledger.Row) {
	switch row.Type {
	case ledger.Start:
		r.Started, r.Program, r.deadline, r.wrapper = row.Time, row.Program, row.Deadline, row.Process
	case ledger.Spawn:
		r.group = row.Process
	case ledger.Note:
		r.Notes = append(r.Notes, row.Text)
	case ledger.Summary:
		r.Summary = row.Text
	case ledger.Write:
		r.Written = append(r.Written, row.Path)
	case ledger.Verdict:
		if row.Verdict != nil {
			row.Verdict.Time, row.Verdict.Path = row.Time, row.Path
			r.Verdicts = append(r.Verdicts, *row.Verdict)
		}
	case ledger.Spend:
		r.HookCalls, r.Tokens, r.USD = max(r.HookCalls, row.Calls), r.Tokens+row.Tokens, r.USD+row.USD
		if row.Tokens > 0 {
			r.Requests++
		}
	case ledger.Change:
		r.Changes = append(r.Changes, row)
	case ledger.End:
		r.Ended, r.Outcome, r.Exit, r.Alarms, r.Warnings = row.Time, row.Outcome, row.Exit, row.Alarms, row.Warnings
	case ledger.Commit:
		r.Commit, r.CommitProblem = row.Head, row.Text
	}
}

// alarms is the run's trouble besides its outcome.
func (r *Run) alarms() []string {
	if r.Commit == "" && r.CommitProblem != "" {
		return append(slices.Clip(r.Alarms), "not committed")
	}
	return r.Alarms
}

// Violations returns the changes that the job may not make.
func (r *Run) Violations() []ledger.Row {
	return slices.DeleteFunc(slices.Clone(r.Changes), func(c ledger.Row) bool { return c.Trespass == "" })
}

func (w *Workspace) path(job string, names ...string) string {
	return filepath.Join(w.private, job, filepath.Join(names...))
}

// runs lists a job's runs in order: its own ledgers, those from before a `git init`, and those that other clones
// committed. It reads the latest few and any since a time. Of the others it knows only when they started.
func (w *Workspace) runs(job string, latest int, since time.Time) ([]*Run, error) {
	byID := map[string]*Run{}
	for _, dir := range []string{filepath.Join(w.Root, exportDir, job), filepath.Join(w.outsideGit(), job, "runs"), w.path(job, "runs")} {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("the ledger cannot be read: %w", err)
		}
		for _, entry := range entries {
			id, isLedger := strings.CutSuffix(entry.Name(), suffix)
			stamp, _, _ := strings.Cut(id, "-")
			if started, err := time.Parse(idLayout, stamp); err == nil && isLedger {
				byID[id] = &Run{ID: id, Job: job, Started: started, Ledger: filepath.Join(dir, entry.Name())}
			}
		}
	}
	live, _ := os.ReadDir(w.path(job, "live"))
	runs := make([]*Run, 0, len(byID))
	for i, id := range slices.Sorted(maps.Keys(byID)) {
		r := byID[id]
		isLive := slices.ContainsFunc(live, func(entry fs.DirEntry) bool { return entry.Name() == id })
		if i >= len(byID)-latest || isLive || r.Started.After(since) {
			if err := r.read(); err != nil {
				return nil, err
			}
			if r.Outcome == Running && !strings.HasPrefix(r.Ledger, w.private) {
				r.Outcome = Crashed
			}
		}
		runs = append(runs, r)
	}
	slices.SortStableFunc(runs, func(a, b *Run) int { return cmp.Compare(a.Started.UnixMilli(), b.Started.UnixMilli()) })
	return runs, nil
}

// never is a time since which there are no runs.
var never = time.Unix(1<<40, 0)

// events returns a job's rows that belong to no run: its schedules and reviews, and its refusals since a time.
func (w *Workspace) events(job string, since time.Time) ([]ledger.Row, error) {
	entries, _ := os.ReadDir(w.path(job))
	var all []ledger.Row
	for _, entry := range entries {
		if name := entry.Name(); name == jobFile || strings.HasPrefix(name, "refusals-") && name >= refusalsFile(since) {
			rows, _, err := ledger.Read(w.path(job, name))
			if err != nil {
				return nil, err
			}
			all = append(all, rows...)
		}
	}
	return slices.DeleteFunc(all, func(r ledger.Row) bool { return r.Type == ledger.Refusal && r.Time.Before(since) }), nil
}

const jobFile = "job" + suffix

func refusalsFile(at time.Time) string { return "refusals-" + at.UTC().Format(time.DateOnly) + suffix }
