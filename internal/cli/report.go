package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/history"
	"agent-guard/internal/words"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", ArgsUsage: "[DAYS]", Usage: "count what the guard did (default: 7 days)", Before: atMost(1),
		Flags: []cli.Flag{jsonFlag(), htmlFlag()},
		Action: withEngine(func(_ context.Context, cmd *cli.Command, e *engine.Engine) error {
			report, err := newJournalReport(e, cmd.Args().First())
			if err != nil {
				return err
			}
			if cmd.IsSet("html") {
				slices.SortStableFunc(report.interventions, func(a, b history.Intervention) int { return a.At.Compare(b.At) })
				h := scan(history.Options{Since: report.now.AddDate(0, 0, -report.Days), Prices: e.Config.Prices})
				if err := writeHTML(cmd, "What the guard did", h, report.interventions); err != nil {
					return err
				}
			}
			return show(cmd, report, report.write)
		}),
	}
}

// counts is how often each thing happened.
type counts map[string]int

func (c counts) String() string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(c)) {
		parts = append(parts, fmt.Sprintf("%s %d", key, c[key]))
	}
	return strings.Join(parts, ", ")
}

type ruleCounts struct {
	Verdicts counts `json:"verdicts"`
	// Observed is the verdicts that were not enforced.
	Observed  counts `json:"observed"`
	Answers   counts `json:"answers"`
	Crossings int    `json:"crossings"`
}

type journalReport struct {
	Days       int                    `json:"days"`
	Rules      map[string]*ruleCounts `json:"rules"`
	Overrides  counts                 `json:"overrides"`
	LockOuts   []guard.Record         `json:"lock_outs"`
	Skipped    []string               `json:"skipped_lines"`
	JournalOff bool                   `json:"journal_off"`

	now           time.Time
	interventions []history.Intervention
}

func parseDays(text string) (int, error) {
	const longest = 36_500
	days, err := strconv.Atoi(text)
	if err != nil || days < 1 || days > longest {
		return 0, usageError("%.40q is not a whole number of days from 1 to %d", text, longest)
	}
	return days, nil
}

// newJournalReport counts the journal's records of the last days. The number is as typed, and 7 if empty.
func newJournalReport(e *engine.Engine, daysText string) (journalReport, error) {
	days, err := parseDays(cmp.Or(daysText, "7"))
	if err != nil {
		return journalReport{}, err
	}
	r := journalReport{
		Days:       days,
		Rules:      map[string]*ruleCounts{},
		Overrides:  counts{},
		LockOuts:   []guard.Record{},
		JournalOff: !e.Config.Journal,
		now:        e.Now(),
	}
	skipped, err := e.Journal().Read(r.now.AddDate(0, 0, -r.Days), r.add)
	r.Skipped = orEmpty(skipped)
	return r, err
}

func (r *journalReport) add(record guard.Record) {
	if one, intervenes := history.InterventionOf(record); intervenes {
		r.interventions = append(r.interventions, one)
	}
	switch record.What {
	case guard.WhatOverride:
		r.Overrides[record.Detail]++
		return
	case guard.WhatLockOut:
		r.LockOuts = append(r.LockOuts, record)
		return
	}
	if r.Rules[record.Rule] == nil {
		r.Rules[record.Rule] = &ruleCounts{Verdicts: counts{}, Observed: counts{}, Answers: counts{}}
	}
	rule := r.Rules[record.Rule]
	switch {
	case record.What == guard.WhatCrossing:
		rule.Crossings++
	case record.What == guard.WhatAnswer:
		rule.Answers[record.Detail]++
	case record.Observed:
		rule.Observed[record.What]++
	default:
		rule.Verdicts[record.What]++
	}
}

func (r journalReport) write(p *page) {
	p.heading("What the guard did in the last %s", words.Count(r.Days, "day", "days"))
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(r.Rules)) {
		rows = append(rows, []string{name, r.Rules[name].String()})
	}
	if len(r.Overrides) > 0 {
		rows = append(rows, []string{"overrides", r.Overrides.String()})
	}
	for _, locked := range r.LockOuts {
		when := locked.Time.In(r.now.Location()).Format(minuteLayout)
		rows = append(rows, []string{"lock-out", when + " " + guard.WindowName(locked.Window)})
	}
	p.table("  ", rows)
	if len(rows) == 0 {
		p.line("  Nothing.")
	}
	if r.JournalOff {
		p.styled(yellow, "The journal is turned off in the settings.")
	}
	if len(r.Skipped) > 0 {
		p.styled(yellow, "Skipped %s that could not be read, the first at %s",
			words.Count(len(r.Skipped), "line", "lines"), r.Skipped[0])
	}
}

func (c *ruleCounts) String() string {
	var parts []string
	add := func(label string, what counts) {
		if len(what) > 0 {
			parts = append(parts, label+what.String())
		}
	}
	add("", c.Verdicts)
	add("answers: ", c.Answers)
	add("observed only: ", c.Observed)
	if c.Crossings > 0 {
		parts = append(parts, "threshold crossed "+words.Count(c.Crossings, "time", "times"))
	}
	return strings.Join(parts, "; ")
}
