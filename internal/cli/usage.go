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

	"agent-guard/internal/history"
	"agent-guard/internal/words"
)

func usageCommand() *cli.Command {
	return &cli.Command{
		Name: "usage", Usage: "total the tokens and estimated cost in your transcripts", Before: atMost(0),
		Flags: []cli.Flag{
			jsonFlag(), daysFlag(),
			&cli.StringFlag{Name: "by", Value: "day", Usage: "group by " + strings.Join(history.Groupings, ", ")},
		},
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
			report := usageReport{
				Totals:      history.Sum(h.Spends),
				Causes:      h.Causes(h.Spends),
				By:          by,
				Groups:      h.Groups(by, time.Local),
				Bursts:      h.Bursts(),
				LockOuts:    h.LockOuts,
				scanSummary: summarizeScan(h),
			}
			return show(cmd, report, report.write)
		},
	}
}

type usageReport struct {
	Totals   history.Totals    `json:"totals"`
	Causes   history.Causes    `json:"causes"`
	By       string            `json:"by"`
	Groups   []history.Group   `json:"groups"`
	Bursts   []history.Burst   `json:"bursts"`
	LockOuts []history.LockOut `json:"lock_outs"`
	scanSummary
}

func (r usageReport) write(p *page) {
	costliest := 0.0
	for _, g := range r.Groups {
		costliest = max(costliest, g.USD)
	}
	row := func(key string, t history.Totals, bar string) []string {
		return []string{
			key, strconv.FormatInt(t.Requests, 10),
			words.Tokens(t.Input), words.Tokens(t.Output), words.Tokens(t.CacheWrite), words.Tokens(t.CacheRead),
			costCell(t), bar,
		}
	}
	rows := [][]string{{r.By, "requests", "input", "output", "cache write", "cache read", "est. cost", ""}}
	for _, g := range r.Groups {
		rows = append(rows, row(g.Key, g.Totals, p.bar(g.USD/costliest)))
	}
	if r.Files > 0 {
		p.table("", append(rows, row("total", r.Totals, "")))
		p.line("Costs are estimates, by the harness or at list prices, and not what a plan charges.")
		writePriceGaps(p, "", r.Totals)
	}
	if n := r.Totals.Unfinished; n > 0 {
		p.line("The transcripts lack the final count of %s, so the output is a lower bound.",
			words.Count(n, "response", "responses"))
	}
	writeBursts(p, r.Bursts, func(history.Burst) string { return "" })
	writeLockOuts(p, r.LockOuts, func(history.LockOut) string { return "" })
	r.scanSummary.write(p)
}

// costCell writes a cost, and says whether it rests on a guess or leaves something out.
func costCell(t history.Totals) string {
	cell := fmt.Sprintf("$%.2f", t.USD)
	switch {
	case t.GuessedUSD > 0 && t.GuessedUSD == t.USD:
		cell += " (a guess)"
	case t.GuessedUSD > 0:
		cell += fmt.Sprintf(" ($%.2f guessed)", t.GuessedUSD)
	}
	switch {
	case t.Unpriced == 0:
		return cell
	case t.USD == 0:
		return "unpriced"
	}
	return cell + " + unpriced"
}

// writePriceGaps says how much of a total is guessed or unpriced, if any is.
func writePriceGaps(p *page, indent string, t history.Totals) {
	if t.GuessedUSD > 0 {
		p.line("%sOf the total, $%.2f is a guess, from the prices of related models.", indent, t.GuessedUSD)
	}
	if t.Unpriced > 0 {
		p.line("%sThe total leaves out %s tokens of models that have no price.", indent, words.Tokens(t.Unpriced))
	}
	if t.GuessedUSD > 0 || t.Unpriced > 0 {
		p.line("%s`agent-guard usage --by model` names the models, and config.toml can give them a price.", indent)
	}
}
