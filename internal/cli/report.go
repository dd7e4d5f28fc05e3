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
		Name: "report", ArgsUsage: "[DAYS]", Usage: "list and count what the guard did (default: 7 days)", Before: atMost(1),
		Flags: []cli.Flag{
			jsonFlag(), htmlFlag(),
			&cli.IntFlag{Name: "events", Value: eventsListed, Usage: "list the latest `N` events"},
		},
		Action: withEngine(func(_ context.Context, cmd *cli.Command, e *engine.Engine) error {
			if n := cmd.Int("events"); n < 1 || n > mostEventsListed {
				return usageError("--events takes a whole number from 1 to %d", mostEventsListed)
			}
			report, err := newJournalReport(e, reportOptions{
				days: cmd.Args().First(), events: cmd.Int("events"), named: requirePerson(e) == nil, charted: cmd.IsSet("html"),
			})
			if err != nil {
				return err
			}
			if cmd.IsSet("html") {
				slices.SortStableFunc(report.interventions, func(a, b history.Intervention) int { return a.At.Compare(b.At) })
				h := scan(history.Options{Since: report.now.AddDate(0, 0, -report.Days), Prices: e.Config.Prices})
				did := &history.Replay{Interventions: report.interventions}
				if err := writeHTML(cmd, "What the guard did", h, did, e.Config); err != nil {
					return err
				}
			}
			return show(cmd, report, report.write)
		}),
	}
}

const (
	eventsListed     = 20
	mostEventsListed = 10_000
)

// reportOptions says what a report is to hold.
type reportOptions struct {
	// days is as typed, and 7 if empty.
	days   string
	events int
	// named means that no model reads the report, so that sessions go by their folders and titles.
	named bool
	// charted means that the interventions are wanted.
	charted bool
	// session is the reader's own, if they are in one.
	session string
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
	Days   int     `json:"days"`
	Events []event `json:"events"`
	// Earlier counts the events that are not listed.
	Earlier    int                    `json:"earlier_events"`
	Rules      map[string]*ruleCounts `json:"rules"`
	Overrides  counts                 `json:"overrides"`
	LockOuts   []guard.Record         `json:"lock_outs"`
	Skipped    []string               `json:"skipped_lines"`
	JournalOff bool                   `json:"journal_off"`

	options       reportOptions
	now           time.Time
	happenings    happenings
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

// newJournalReport lists and counts the journal's records of the last days.
func newJournalReport(e *engine.Engine, o reportOptions) (journalReport, error) {
	days, err := parseDays(cmp.Or(o.days, "7"))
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
		options:    o,
		happenings: happenings{limit: o.events, open: map[happeningKey]*happening{}},
	}
	skipped, err := e.Journal().Read(r.now.AddDate(0, 0, -r.Days), r.add)
	r.Skipped = orEmpty(skipped)
	r.Events = r.happenings.events(r.now, o.named)
	r.Earlier = r.happenings.total - len(r.Events)
	return r, err
}

func (r *journalReport) add(record guard.Record) {
	r.happenings.add(record)
	if r.options.charted {
		if one, intervenes := history.InterventionOf(record); intervenes {
			r.interventions = append(r.interventions, one)
		}
	}
	switch record.What {
	case guard.WhatOverride:
		r.Overrides[record.Detail]++
		return
	case guard.WhatLockOut:
		r.LockOuts = append(r.LockOuts, record)
		return
	}
	rule := r.Rules[record.Rule]
	if rule == nil {
		rule = &ruleCounts{Verdicts: counts{}, Observed: counts{}, Answers: counts{}}
		r.Rules[record.Rule] = rule
	}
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
	if len(r.Events) > 0 {
		p.heading("What happened")
	}
	if r.Earlier > 0 {
		p.wrap("  ", fmt.Sprintf("These are the latest %d of %d; `agent-guard report --events N` lists more.",
			len(r.Events), len(r.Events)+r.Earlier))
	}
	for _, e := range r.Events {
		e.write(p, guard.ShortID(r.options.session))
	}
	p.heading("What the guard did in the last %s", words.Count(r.Days, "day", "days"))
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(r.Rules)) {
		rows = append(rows, []string{name, r.Rules[name].String()})
	}
	if len(r.Overrides) > 0 {
		rows = append(rows, []string{"overrides", r.Overrides.String()})
	}
	lockOuts := counts{}
	for _, locked := range r.LockOuts {
		lockOuts[cmp.Or(guard.WindowName(locked.Window), "unknown")+" window"]++
	}
	if len(lockOuts) > 0 {
		rows = append(rows, []string{"lock-outs", lockOuts.String()})
	}
	p.wrapped("  ", rows)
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
