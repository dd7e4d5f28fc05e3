package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/harness/all"
	"agent-guard/internal/history"
	"agent-guard/internal/names"
	"agent-guard/internal/words"
)

const (
	// The overview is this wide at most, and lists this many of each thing.
	overviewWidth    = 80
	overviewDays     = 7
	overviewSessions = 5
	overviewEvents   = 3
	// sessionsTitled is how many of the costliest sessions have their titles looked up.
	sessionsTitled = 100

	noSpend = "The transcripts show no spend in that time."
)

func usageCommand() *cli.Command {
	return &cli.Command{
		Name: "usage", Usage: "total your transcripts, and say where the money went", Before: atMost(0),
		Flags: []cli.Flag{
			jsonFlag(), daysFlag(), htmlFlag(),
			&cli.StringFlag{Name: "by", Usage: "list every " + strings.Join(history.Groupings, ", ")},
		},
		Action: func(_ context.Context, cmd *cli.Command) error {
			by := "day"
			if cmd.IsSet("by") {
				by = strings.ToLower(cmd.String("by"))
			}
			if !slices.Contains(history.Groupings, by) {
				return usageError("--by takes one of %s, not %.40q", strings.Join(history.Groupings, ", "), by)
			}
			settings := shellSettings()
			h, err := scanDays(cmd, settings, false)
			if err != nil {
				return err
			}
			if err := writeHTML(cmd, "Where the money went", h, nil, settings); err != nil {
				return err
			}
			report := newUsageReport(h, by, time.Now())
			report.width, _ = terminalSize(cmd.Root().Writer)
			if cmd.IsSet("by") {
				return show(cmd, report, report.writeList)
			}
			report.width = min(report.width, overviewWidth)
			return show(cmd, report, report.writeOverview)
		},
	}
}

type usageReport struct {
	Totals history.Totals   `json:"totals"`
	Causes history.Causes   `json:"causes"`
	Advice []history.Advice `json:"advice"`
	// Sessions is the costliest few.
	Sessions []history.Group   `json:"costliest_sessions"`
	By       string            `json:"by"`
	Groups   []history.Group   `json:"groups"`
	Bursts   []history.Burst   `json:"bursts"`
	LockOuts []history.LockOut `json:"lock_outs"`
	scanSummary

	now   time.Time
	width int
}

func newUsageReport(h *history.History, by string, now time.Time) *usageReport {
	sessions := h.Sessions(h.Spends)
	r := &usageReport{
		Totals:      history.Sum(h.Spends),
		Causes:      h.Causes(h.Spends),
		Advice:      h.Advice(all.Harnesses()),
		Sessions:    firstN(sessions, overviewSessions),
		By:          by,
		Groups:      sessions,
		Bursts:      h.Bursts(),
		LockOuts:    h.LockOuts,
		scanSummary: summarizeScan(h),
		now:         now,
	}
	shown := [][]history.Group{r.Sessions}
	if by == "session" {
		shown = append(shown, firstN(sessions, sessionsTitled))
	} else {
		r.Groups = h.Groups(by, time.Local)
	}
	for _, l := range lastN(r.LockOuts, rowsListed) {
		shown = append(shown, l.Sessions)
	}
	addTitles(shown...)
	h.AddOutlooks(r.Groups, now)
	return r
}

// lastN returns the last n items, or all if there are fewer.
func lastN[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

// addTitles looks up the titles of sessions, all in one search. A model that runs the command gets none.
func addTitles(lists ...[]history.Group) {
	if e, err := openEngine(shellSettings()); err != nil || requirePerson(e) != nil {
		return
	}
	var wanted []names.Session
	for _, g := range slices.Concat(lists...) {
		wanted = append(wanted, names.Session{Harness: g.Harness, ID: g.Key})
	}
	found := names.Find(wanted...)
	for _, list := range lists {
		for i, g := range list {
			list[i].Title = found[names.Session{Harness: g.Harness, ID: g.Key}].Title
		}
	}
}

// writeOverview leads with the costs that their owner can do something about.
func (r *usageReport) writeOverview(p *page) {
	if len(r.Groups) > 0 {
		days := words.Count(len(r.Groups), "day", "days")
		p.heading("%s in %s, on %s since %s", costCell(r.Totals),
			words.Count(r.Totals.Requests, "request", "requests"), days, r.Groups[0].Key)
		r.writeCauses(p)
		writeAdvice(p, r.Advice)
		p.heading("The costliest sessions")
		p.indented(plain, sessionRows(r.Sessions, r.Totals.USD).narrowed(r.width-2, 0)...)
		r.writeLockOuts(p, overviewEvents)
		r.writeBursts(p)
		p.heading("The latest days (%d of %d)", min(overviewDays, len(r.Groups)), len(r.Groups))
		p.indented(plain, r.tokenRows(p, lastN(r.Groups, overviewDays)).narrowed(r.width-2, keyWidth, spareColumns...)...)
		p.line("")
		p.wrap("", "--by lists every "+words.List(history.Groupings)+".")
	} else {
		r.writeLockOuts(p, overviewEvents)
	}
	r.writeCaveats(p)
}

// writeList writes every group.
func (r *usageReport) writeList(p *page) {
	if r.Files > 0 {
		r.writeGroups(p)
	}
	if r.Files > 0 && r.byWindow() {
		r.writeOutlooks(p)
		r.writeLockOuts(p, rowsListed)
		p.line("")
	}
	r.writeCaveats(p)
}

func (r *usageReport) writeCaveats(p *page) {
	if len(r.Groups) > 0 {
		p.line("Costs are estimates, by the harness or at list prices, not what a plan charges.")
	} else if r.Files > 0 {
		p.line(noSpend)
	}
	writePriceGaps(p, "", r.Totals)
	p.wrap("", shortfallText(r.Totals))
	r.write(p)
}

// shortfallText says how many responses are counted short, and is empty if none is.
func shortfallText(t history.Totals) string {
	if t.Unfinished == 0 {
		return ""
	}
	return fmt.Sprintf("The total is a lower bound: the transcripts lack the final count of tokens for %d of %s.",
		t.Unfinished, words.Count(t.Requests, "response", "responses"))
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
		p.line("%sThey count neither towards a burst nor towards the usual pace.", indent)
	}
	if t.GuessedUSD > 0 || t.Unpriced > 0 {
		p.line("%s`agent-guard usage --by model` names them, and config.toml can price them.", indent)
	}
}
