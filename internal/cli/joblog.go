package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/job"
	"agent-guard/internal/words"
)

func formatTimes(times []time.Time, zone *time.Location) string {
	texts := make([]string, len(times))
	for i, t := range times {
		texts[i] = t.In(zone).Format(minuteLayout + " MST")
	}
	return strings.Join(texts, ", ")
}

type jobLog struct {
	Runs     []*job.Run     `json:"runs"`
	Refusals []job.Refusals `json:"refusals"`
}

func logCommand() *cli.Command {
	return &cli.Command{
		Name: "log", ArgsUsage: "[NAME]", Usage: "show what the latest runs did", Before: atMost(1),
		Flags: []cli.Flag{
			jobFlag(), allFlag(), jsonFlag(),
			&cli.Uint32Flag{Name: "last", Value: 20, Usage: "show `N` runs of each job"},
		},
		Action: func(_ context.Context, cmd *cli.Command) error {
			log := jobLog{Runs: []*job.Run{}, Refusals: []job.Refusals{}}
			err := eachJob(cmd, func(w *job.Workspace, spec *job.Spec) error {
				runs, refusals, err := w.Log(spec, max(1, int(cmd.Uint32("last"))))
				log.Runs = append(log.Runs, runs...)
				log.Refusals = append(log.Refusals, refusals...)
				return err
			})
			if !hasResults(err) {
				return err
			}
			slices.SortStableFunc(log.Runs, func(a, b *job.Run) int { return a.Started.Compare(b.Started) })
			slices.SortStableFunc(log.Refusals, func(a, b job.Refusals) int { return a.From.Compare(b.From) })
			return cmp.Or(show(cmd, log, log.write), err)
		},
	}
}

// write lays out the runs and the refusals together, in order of time.
func (l jobLog) write(p *page) {
	refusals := l.Refusals
	for _, run := range l.Runs {
		for len(refusals) > 0 && refusals[0].From.Before(run.Started) {
			writeRefusals(p, refusals[0])
			refusals = refusals[1:]
		}
		writeRun(p, run)
	}
	for _, r := range refusals {
		writeRefusals(p, r)
	}
	if p.Len() == 0 {
		p.line("No runs yet.")
	}
}

func writeRefusals(p *page, r job.Refusals) {
	p.heading("%s  %s  %s", r.From.Local().Format(minuteLayout), r.Job, job.RefusalName(r.Rule))
	p.line("  %s", r.Reason)
	if r.Count > 1 {
		later := words.Count(r.Count-1, "later minute", "later minutes")
		p.line("  again in %s, up to %s", later, r.To.Local().Format(minuteLayout))
	}
}

func writeRun(p *page, r *job.Run) {
	outcome := r.Outcome
	if r.Exit != nil {
		outcome += fmt.Sprintf(" (exit %d after %s)", *r.Exit, words.Duration(r.Ended.Sub(r.Started)))
	}
	p.heading("%s  %s  %s", r.Started.Local().Format(minuteLayout), r.Job, outcome)
	rows := [][]string{{"run", r.ID}, {"spend", r.Spend()}}
	add := func(label string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				rows = append(rows, []string{label, text})
			}
		}
	}
	add("note", r.Notes...)
	add("summary", r.Summary)
	verdicts := counts{}
	for _, v := range r.Verdicts {
		verdicts[strings.TrimSpace(v.What+" "+v.Rule+" "+v.Path)]++
	}
	add("guard", verdicts.String())
	if len(r.Changes) == 0 {
		add("wrote", r.Written...)
	}
	for _, c := range r.Changes {
		text := c.Path
		if c.PulledIn {
			text += " (pulled in)"
		}
		add(c.How, text)
	}
	add("commit", r.Commit)
	add("branch", r.Branch)
	add("worktree", r.Worktree)
	add("output", r.LastOutput...)
	add("kept in", r.OutputFile)
	if r.TornLines > 0 {
		add("ledger", words.Count(r.TornLines, "line was", "lines were")+" cut short")
	}
	p.table("  ", rows)
	for _, trouble := range r.Troubles() {
		p.styled(red, "  %s", trouble)
	}
}
