package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/engine"
	"agent-guard/internal/job"
	"agent-guard/internal/words"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", ArgsUsage: "[NAME]", Usage: "compare the schedule with the ledger, and exit 1 on trouble",
		Before: atMost(1),
		Flags: []cli.Flag{
			jobFlag(), allFlag(), jsonFlag(),
			&cli.StringFlag{Name: "days", Value: "7", Usage: "look back `N` days"},
			&cli.BoolFlag{Name: "reviewed", Usage: "mark the trouble so far as seen"},
		},
		Action: withEngine(checkJobs),
	}
}

func checkJobs(_ context.Context, cmd *cli.Command, e *engine.Engine) error {
	days, err := parseDays(cmd.String("days"))
	if err != nil {
		return err
	}
	if cmd.Bool("reviewed") {
		if err := requirePerson(e); err != nil {
			return err
		}
	}
	all := []job.Health{}
	err = eachJob(cmd, func(w *job.Workspace, spec *job.Spec) error {
		if cmd.Bool("reviewed") {
			// Nobody means to clear every halt on the machine from a folder that happens to have no jobs.
			if here, _ := job.Open("."); jobName(cmd) == "" && !cmd.Bool("all") && (here == nil || here.Root != w.Root) {
				return usageError("this folder has no jobs; name the one that you have reviewed, or give --all")
			}
			if err := w.Review(spec); err != nil {
				return err
			}
		}
		health, err := w.Check(spec, time.Duration(days)*24*time.Hour)
		all = append(all, health)
		return err
	})
	if !hasResults(err) {
		return err
	}
	if err := show(cmd, all, func(p *page) { writeHealth(p, all) }); err != nil {
		return err
	}
	if slices.ContainsFunc(all, func(h job.Health) bool { return len(h.Trouble) > 0 }) {
		return errReported
	}
	return err
}

func stateOf(h job.Health) string {
	if len(h.Trouble) > 0 {
		return "trouble"
	}
	return "ok"
}

func writeHealth(p *page, all []job.Health) {
	for _, h := range all {
		p.heading("%s: %s", h.Job, stateOf(h))
		rows := [][]string{{"folder", h.Folder}}
		for _, f := range h.Slots {
			when := f.From.In(h.Zone).Format(minuteLayout)
			if f.Count > 1 {
				when += " to " + f.To.In(h.Zone).Format(minuteLayout)
			}
			rows = append(rows, []string{string(f.State), words.Count(f.Count, "slot", "slots") + ", " + when})
		}
		runs := cmp.Or(counts(h.Runs).String(), "none")
		rows = append(rows, []string{"runs", runs + " since " + h.Since.In(h.Zone).Format(minuteLayout)})
		if len(h.Next) > 0 {
			rows = append(rows, []string{"next", formatTimes(h.Next, h.Zone)})
		}
		p.table("  ", rows)
		for _, trouble := range h.Trouble {
			p.styled(red, "  trouble: %s", trouble)
		}
		if h.Hint != "" {
			p.styled(yellow, "  %s", h.Hint)
		}
	}
}

// jobTroubles returns a line for each declared job on this machine that is in trouble.
func jobTroubles() (lines []string) {
	for _, dir := range job.Registered() {
		w, err := job.Open(dir)
		if err != nil {
			lines = append(lines, fmt.Sprintf("the jobs in %s cannot run: %v", dir, err))
			continue
		}
		for _, spec := range w.Declared {
			health, err := w.QuickCheck(spec)
			if err != nil {
				health.Trouble = []string{err.Error()}
			}
			if len(health.Trouble) > 0 {
				lines = append(lines, fmt.Sprintf("job %s in %s: %s. `agent-guard job check --all` says more.",
					spec.Name, spec.Dir, strings.Join(health.Trouble, "; ")))
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
