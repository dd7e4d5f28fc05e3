package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/job"
)

// listedJob is one line of `job list`.
type listedJob struct {
	job.Health
	Branch string `json:"branch,omitempty"`
}

func listCommand() *cli.Command {
	return &cli.Command{
		Name: "list", Usage: "list this machine's jobs, from any folder", Before: atMost(0),
		Flags: []cli.Flag{jsonFlag()}, Action: listJobs,
	}
}

func listJobs(_ context.Context, cmd *cli.Command) error {
	found, problems, err := findJobs("", true)
	if err != nil {
		return err
	}
	var jobs []listedJob
	for _, f := range found {
		health, err := f.w.QuickCheck(f.spec)
		if err != nil {
			problems = append(problems, err.Error())
			continue
		}
		jobs = append(jobs, listedJob{Health: health, Branch: f.spec.Branch})
	}
	if err := show(cmd, orEmpty(jobs), func(p *page) { writeJobs(p, jobs) }); err != nil {
		return err
	}
	return reportProblems(problems)
}

func writeJobs(p *page, jobs []listedJob) {
	if len(jobs) == 0 {
		p.line("No jobs yet. `agent-guard job init` declares one.")
		return
	}
	rows := [][]string{{"JOB", "STATE", "LAST RUN", "NEXT", "BRANCH", "FOLDER"}}
	for _, j := range jobs {
		when := func(t time.Time) string { return t.In(j.Zone).Format(minuteLayout) }
		last := "-"
		if !j.LastRun.IsZero() {
			last = when(j.LastRun) + ", " + j.LastOutcome
		}
		next := "-"
		if len(j.Next) > 0 {
			next = when(j.Next[0])
		}
		rows = append(rows, []string{j.Job, stateOf(j.Health), last, next, cmp.Or(j.Branch, "-"), j.Folder})
	}
	p.table("", rows)
}
