package cli

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/history"
	"agent-guard/internal/words"
)

// listed is how many bursts and lock-outs the terminal shows. JSON has them all.
const listed = 8

func daysFlag() cli.Flag {
	return &cli.StringFlag{Name: "days", Usage: "only the last `N` days, today included (default: all)"}
}

func usageCommand() *cli.Command {
	return &cli.Command{
		Name: "usage", Usage: "total the tokens and estimated cost in your transcripts", Before: atMost(0),
		Flags: []cli.Flag{jsonFlag(), daysFlag(), &cli.StringFlag{Name: "by", Value: "day", Usage: "group by " + strings.Join(history.Groupings, ", ")}},
		Action: func(_ context.Context, cmd *cli.Command) error {
			by := strings.ToLower(cmd.String("by"))
			if !slices.Contains(history.Groupings, by) {
				return usageError("--by takes one of %s, not %.40q", strings.Join(history.Groupings, ", "), by)
			}
			// Totals leave little garbage, so collecting it early costs no time.
			debug.SetGCPercent(60)
			h, err := scanDays(cmd, shellSettings(), false)
			if err != nil {
				return err
			}
			report := usageReport{history.Sum(h.Spends), by, h.Groups(by, time.Local), h.Bursts(), h.LockOuts, readingOf(h)}
			return show(cmd, report, report.write)
		},
	}
}

func scanDays(cmd *cli.Command, settings *config.Config, steps bool) (*history.History, error) {
	var since time.Time
	if cmd.IsSet("days") {
		days, err := parseDays(cmd.String("days"))
		if err != nil {
			return nil, err
		}
		year, month, day := time.Now().Date()
		since = time.Date(year, month, day-days+1, 0, 0, 0, 0, time.Local)
	}
	return scan(history.Options{Since: since, Prices: settings.Prices, Steps: steps}), nil
}

func scan(o history.Options) *history.History {
	line := newProgress()
	defer line.update("")
	o.Progress = func(done, total int) { line.update(fmt.Sprintf("Reading transcripts: %d of %d", done, total)) }
	return history.Scan(all.Harnesses(), o)
}

// reading says what a scan found, and what it could not read.
type reading struct {
	Files   int                `json:"files"`
	Roots   []string           `json:"roots"`
	Skipped transcript.Skipped `json:"skipped"`
}

func readingOf(h *history.History) reading { return reading{h.Files, h.Roots, h.Skipped} }

func (r reading) write(p *page) {
	if r.Files == 0 {
		p.heading("No transcripts were found in:")
		for _, root := range r.Roots {
			p.line("  %s", root)
		}
	}
	var parts []string
	add := func(n int, one, many string) {
		if n > 0 {
			parts = append(parts, words.Count(n, one, many))
		}
	}
	add(r.Skipped.Torn, "torn line", "torn lines")
	add(r.Skipped.Foreign, "line that is not a transcript's", "lines that are not a transcript's")
	add(r.Skipped.Huge, "line of over 256 MiB", "lines of over 256 MiB")
	add(r.Skipped.Unreadable, "file that cannot be read", "files that cannot be read")
	if len(parts) > 0 {
		p.heading("Left out: %s", strings.Join(parts, ", "))
		for _, example := range r.Skipped.Examples {
			p.line("  %s", example)
		}
	}
}

type usageReport struct {
	Totals   history.Totals    `json:"totals"`
	By       string            `json:"by"`
	Groups   []history.Group   `json:"groups"`
	Bursts   []history.Burst   `json:"bursts"`
	LockOuts []history.LockOut `json:"lock_outs"`
	reading
}

func (r usageReport) write(p *page) {
	costliest := 0.0
	for _, g := range r.Groups {
		costliest = max(costliest, g.USD)
	}
	row := func(key string, t history.Totals, bar string) []string {
		cost := fmt.Sprintf("$%.2f", t.USD)
		if t.Unpriced > 0 {
			cost = strings.TrimPrefix(cost+" + unpriced", "$0.00 + ")
		}
		return []string{key, strconv.FormatInt(t.Requests, 10), words.Tokens(t.Input), words.Tokens(t.Output), words.Tokens(t.CacheWrite), words.Tokens(t.CacheRead), cost, bar}
	}
	rows := [][]string{{r.By, "requests", "input", "output", "cache write", "cache read", "est. cost", ""}}
	for _, g := range r.Groups {
		rows = append(rows, row(g.Key, g.Totals, p.bar(g.USD/costliest)))
	}
	if r.Files > 0 {
		p.table("", append(rows, row("total", r.Totals, "")))
		p.line("Costs are estimates at list prices, and not what a plan charges.")
	}
	if n := r.Totals.Unfinished; n > 0 {
		p.line("The transcripts lack the final count of %s, so the output is a lower bound.", words.Count(n, "response", "responses"))
	}
	writeBursts(p, r.Bursts, func(history.Burst) string { return "" })
	writeLockOuts(p, r.LockOuts, func(history.LockOut) string { return "" })
	r.reading.write(p)
}

func writeBursts(p *page, bursts []history.Burst, more func(history.Burst) string) {
	var rows [][]string
	for _, b := range bursts[:min(listed, len(bursts))] {
		rows = append(rows, []string{b.From.Format(minuteLayout), fmt.Sprintf("$%.2f in %s", b.USD, words.Duration(b.To.Sub(b.From).Round(time.Second))), b.Cause, more(b)})
	}
	if len(rows) > 0 {
		p.heading("The costliest bursts (%d of %d)", len(rows), len(bursts))
		p.table("  ", rows)
	}
}

func writeLockOuts(p *page, all []history.LockOut, more func(history.LockOut) string) {
	var rows [][]string
	for _, l := range all[max(0, len(all)-listed):] {
		rows = append(rows, []string{l.At.Format(minuteLayout), strings.TrimSpace(l.Harness + " " + guard.WindowName(l.Window)), fmt.Sprintf("$%.2f in the window", l.USD), l.Cause, more(l)})
	}
	if len(rows) > 0 {
		p.heading("The latest lock-outs (%d of %d)", len(rows), len(all))
		p.table("  ", rows)
	}
}
