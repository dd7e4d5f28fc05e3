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

const minuteLayout = "2006-01-02 15:04"

func moments(times []time.Time, zone *time.Location) string {
	texts := make([]string, len(times))
	for i, t := range times {
		texts[i] = t.In(zone).Format(minuteLayout + " MST")
	}
	return strings.Join(texts, ", ")
}

// eachJob calls a function for the named job or for all, after closing their crashed runs.
func eachJob(cmd *cli.Command, do func(*job.Workspace, *job.Spec) error) error {
	w, err := openWorkspace()
	if err != nil {
		return err
	}
	jobs, err := w.Jobs(jobName(cmd))
	if err == nil && len(jobs) == 0 {
		return fmt.Errorf("no job is declared or has run in %s; `agent-guard run --help` says how to begin", w.Root)
	}
	for _, spec := range jobs {
		if err = cmp.Or(err, w.SetUp(spec)); err == nil {
			err = do(w, spec)
		}
	}
	return err
}

type jobLog struct {
	Runs     []*job.Run     `json:"runs"`
	Refusals []job.Refusals `json:"refusals"`
}

func logCommand() *cli.Command {
	return &cli.Command{
		Name: "log", ArgsUsage: "[NAME]", Usage: "show what the latest runs did", Before: atMost(1),
		Flags: []cli.Flag{jobFlag(), jsonFlag(), &cli.Uint32Flag{Name: "last", Value: 20, Usage: "show `N` runs of each job"}},
		Action: func(_ context.Context, cmd *cli.Command) error {
			log := jobLog{[]*job.Run{}, []job.Refusals{}}
			err := eachJob(cmd, func(w *job.Workspace, spec *job.Spec) error {
				runs, refusals, err := w.Log(spec, max(1, int(cmd.Uint32("last"))))
				log.Runs, log.Refusals = append(log.Runs, runs...), append(log.Refusals, refusals...)
				return err
			})
			if err != nil {
				return err
			}
			slices.SortStableFunc(log.Runs, func(a, b *job.Run) int { return a.Started.Compare(b.Started) })
			slices.SortStableFunc(log.Refusals, func(a, b job.Refusals) int { return a.From.Compare(b.From) })
			return show(cmd, log, log.write)
		},
	}
}

func (l jobLog) write(p *page) {
	refusals := l.Refusals
	refusedBefore := func(at time.Time) {
		for ; len(refusals) > 0 && (at.IsZero() || refusals[0].From.Before(at)); refusals = refusals[1:] {
			r := refusals[0]
			p.heading("%s  %s  refused", r.From.Local().Format(minuteLayout), r.Job)
			p.line("  %s", r.Reason)
			if r.Count > 1 {
				p.line("  again in %s, up to %s", words.Count(r.Count-1, "later minute", "later minutes"), r.To.Local().Format(minuteLayout))
			}
		}
	}
	for _, run := range l.Runs {
		refusedBefore(run.Started)
		writeRun(p, run)
	}
	refusedBefore(time.Time{})
	if p.Len() == 0 {
		p.line("No runs yet.")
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
		add(c.How, c.Path+map[bool]string{true: " (pulled in)"}[c.PulledIn])
	}
	add("commit", r.Commit)
	if r.TornLines > 0 {
		add("ledger", words.Count(r.TornLines, "line was", "lines were")+" cut short")
	}
	p.table("  ", rows)
	for _, trouble := range r.Troubles() {
		p.styled(red, "  %s", trouble)
	}
}

func checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", ArgsUsage: "[NAME]", Usage: "compare the schedule with the ledger, and exit 1 on trouble", Before: atMost(1),
		Flags: []cli.Flag{
			jobFlag(), jsonFlag(),
			&cli.StringFlag{Name: "days", Value: "7", Usage: "look back `N` days"},
			&cli.BoolFlag{Name: "reviewed", Usage: "mark the trouble so far as seen"},
		},
		Action: withEngine(func(_ context.Context, cmd *cli.Command, e *engine.Engine) error {
			days, err := parseDays(cmd.String("days"))
			if err == nil && cmd.Bool("reviewed") {
				if err = requirePerson(e); err == nil {
					err = eachJob(cmd, (*job.Workspace).Review)
				}
			}
			if err != nil {
				return err
			}
			var all []job.Health
			err = eachJob(cmd, func(w *job.Workspace, spec *job.Spec) error {
				health, err := w.Check(spec, time.Duration(days)*24*time.Hour)
				all = append(all, health)
				return err
			})
			if err == nil {
				err = show(cmd, all, func(p *page) { writeHealth(p, all) })
			}
			if err == nil && slices.ContainsFunc(all, func(h job.Health) bool { return len(h.Trouble) > 0 }) {
				return errReported
			}
			return err
		}),
	}
}

func writeHealth(p *page, all []job.Health) {
	for _, h := range all {
		p.heading("%s: %s", h.Job, map[bool]string{true: "ok", false: "trouble"}[len(h.Trouble) == 0])
		var rows [][]string
		for _, f := range h.Slots {
			when := f.From.In(h.Zone).Format(minuteLayout)
			if f.Count > 1 {
				when += " to " + f.To.In(h.Zone).Format(minuteLayout)
			}
			rows = append(rows, []string{string(f.State), words.Count(f.Count, "slot", "slots") + ", " + when})
		}
		rows = append(rows, []string{"runs", cmp.Or(counts(h.Runs).String(), "none") + " since " + h.Since.In(h.Zone).Format(minuteLayout)})
		if len(h.Next) > 0 {
			rows = append(rows, []string{"next", moments(h.Next, h.Zone)})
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
				lines = append(lines, fmt.Sprintf("job %s in %s: %s. `agent-guard job check` there says more.", spec.Name, spec.Dir, strings.Join(health.Trouble, "; ")))
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
