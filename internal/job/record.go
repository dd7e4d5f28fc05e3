package job

import (
	"fmt"
	"slices"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/job/ledger"
)

// Run is what a ledger says of one run. Its Outcome is empty until the ledger has been read.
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
	Branch        string   `json:"branch,omitempty"`
	CommitProblem string   `json:"commit_problem,omitempty"`
	TornLines     int      `json:"torn_lines,omitempty"`
	Ledger        string   `json:"ledger"`
	// OutputFile has the end of the output of a run that had trouble, and LastOutput is its last lines.
	OutputFile string   `json:"output_file,omitempty"`
	LastOutput []string `json:"last_output,omitempty"`
	// Worktree is set on a job's latest run, while the job's own worktree is in use or holds work.
	Worktree string `json:"worktree,omitempty"`

	// deadline is when the run's time-out ends.
	deadline time.Time
	// wrapper is the `agent-guard run` process. A run that an agent started itself has none.
	wrapper *guard.Process
	// group is the leader of the command's process group, once the command has started.
	group *guard.Process
	// isHarness is set while a run is closed, if its command is a harness.
	isHarness bool
	work      work
	// commitTrouble is when the run's commit turned out to lack some of its changes.
	commitTrouble time.Time
}

func (r *Run) failed() bool { return r.Outcome != "" && !r.wentAsMeant() && r.Outcome != Running }

// read fills in the run from its ledger, afresh.
func (r *Run) read() error {
	rows, torn, err := ledger.Read(r.Ledger)
	if err != nil {
		return err
	}
	// The start may be missing only if its line was torn or never written.
	if len(rows) > 0 && torn == 0 && rows[0].Type != ledger.Start && rows[0].Type != ledger.End {
		return fmt.Errorf("the ledger %s does not begin with a start; mend it", r.Ledger)
	}
	*r = Run{ID: r.ID, Job: r.Job, Ledger: r.Ledger, Started: r.Started, Outcome: Running, TornLines: torn}
	for _, row := range rows {
		r.add(row)
	}
	// The commit comes after the end row, and decides whether the run's changes are where they belong.
	switch {
	case !r.wentAsMeant():
	case r.Commit == "" && r.CommitProblem != "":
		r.Outcome = NotCommitted
		r.Exit = new(ExitGuardFailed)
	case !r.commitTrouble.IsZero():
		r.Outcome = LeftUncommitted
		r.Exit = new(ExitSpoiled)
	}
	slices.Sort(r.Written)
	r.Written = slices.Compact(r.Written)
	return nil
}

func (r *Run) add(row ledger.Row) {
	switch row.Type {
	case ledger.Start:
		r.Started = row.Time
		r.Program = row.Program
		r.deadline = row.Deadline
		r.wrapper = row.Process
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
			row.Verdict.Time = row.Time
			row.Verdict.Path = row.Path
			r.Verdicts = append(r.Verdicts, *row.Verdict)
		}
	case ledger.Spend:
		r.HookCalls = max(r.HookCalls, row.Calls)
		r.Tokens += row.Tokens
		r.USD += row.USD
		if row.Tokens > 0 {
			r.Requests++
		}
	case ledger.Call, ledger.Result, ledger.Agent:
		r.work.add(row)
	case ledger.Change:
		r.Changes = append(r.Changes, row)
	case ledger.End:
		r.Ended = row.Time
		r.Outcome = row.Outcome
		r.Exit = row.Exit
		r.Alarms = row.Alarms
		r.Warnings = row.Warnings
	case ledger.Commit:
		r.Commit = row.Head
		r.Branch = row.Branch
		r.CommitProblem = row.Text
		r.Warnings = append(r.Warnings, row.Warnings...)
		if len(row.Alarms) > 0 {
			r.Alarms = append(r.Alarms, row.Alarms...)
			r.commitTrouble = row.Time
		}
	}
}

// alarms is the run's trouble besides its outcome.
func (r *Run) alarms() (alarms []string) {
	all := r.Alarms
	if r.Commit == "" && r.CommitProblem != "" {
		all = append(slices.Clip(all), NotCommitted)
	}
	for _, alarm := range all {
		if alarm != r.Outcome && !slices.Contains(alarms, alarm) {
			alarms = append(alarms, alarm)
		}
	}
	return alarms
}

// Violations returns the changes that the job may not make.
func (r *Run) Violations() []ledger.Row {
	return slices.DeleteFunc(slices.Clone(r.Changes), func(c ledger.Row) bool { return c.Trespass == "" })
}
