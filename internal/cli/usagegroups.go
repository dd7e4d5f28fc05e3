package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent-guard/internal/history"
	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/words"
)

// keyWidth is how much of a group's name is kept before columns are left out.
const keyWidth = 44

// spareColumns is the columns of tokenRows that a narrow terminal does without, the first to go first.
var spareColumns = []int{7, 2, 3, 4, 5, 1}

// tokenRows is a heading and a row for each group, with its tokens by class.
func (r *usageReport) tokenRows(p *page, groups []history.Group) grid {
	costliest := 0.0
	for _, g := range groups {
		costliest = max(costliest, g.USD)
	}
	rows := grid{{r.By, "requests", "input", "output", "cache write", "cache read", "est. cost", ""}}
	named := groupNames(r.By, groups)
	for i, g := range groups {
		rows = append(rows, tokenRow(named[i], g.Totals, strings.TrimSpace(p.bar(g.USD/costliest))))
	}
	return rows
}

// groupNames is what a person knows each group of a kind by.
func groupNames(kind string, groups []history.Group) (named []string) {
	if kind == "session" {
		return sessionNames(groups)
	}
	for _, g := range groups {
		named = append(named, textfile.Plain(fromHome(g.Key)))
	}
	return named
}

func tokenRow(name string, t history.Totals, bar string) []string {
	return []string{
		name, strconv.FormatInt(t.Requests, 10),
		words.Tokens(t.Input), words.Tokens(t.Output), words.Tokens(t.CacheWrite), words.Tokens(t.CacheRead),
		costCell(t), bar,
	}
}

func (r *usageReport) byWindow() bool { return r.By == "block" || r.By == "week" }

func (r *usageReport) writeGroups(p *page) {
	if r.byWindow() {
		r.writeWindows(p)
		return
	}
	rows := append(r.tokenRows(p, r.Groups), tokenRow("total", r.Totals, ""))
	for _, line := range rows.narrowed(r.width, keyWidth, spareColumns...) {
		p.line("%s", line)
	}
}

// writeWindows marks with a tilde each end that no harness has recorded.
func (r *usageReport) writeWindows(p *page) {
	endLayout := "15:04"
	estimated := "a block is taken to begin with its first request."
	if r.By == "week" {
		endLayout = "01-02 15:04"
		estimated = "a week is taken to begin on Monday."
	}
	rows := grid{{r.By, "harness", "requests", "est. cost", ""}}
	for _, g := range r.Groups {
		end := g.Window.To.Format(endLayout)
		if !g.Window.Recorded {
			end = "~" + end
		}
		rows = append(rows, []string{
			g.Window.From.Format(minuteLayout) + " to " + end, g.Harness,
			strconv.FormatInt(g.Requests, 10), costCell(g.Totals), windowState(g.Window),
		})
	}
	rows = append(rows, []string{"total", "", strconv.FormatInt(r.Totals.Requests, 10), costCell(r.Totals), ""})
	for _, line := range rows.narrowed(r.width, keyWidth, 2) {
		p.line("%s", line)
	}
	if slices.ContainsFunc(r.Groups, func(g history.Group) bool { return !g.Window.Recorded }) {
		p.line("~ No reset is recorded, so %s", estimated)
	}
}

func windowState(w *history.Window) string {
	var parts []string
	switch {
	case w.LockedOut:
		parts = append(parts, "locked out")
	case w.Metered:
		parts = append(parts, "metered")
	case w.Percent > 0:
		parts = append(parts, fmt.Sprintf("%.0f%% full", w.Percent))
	}
	if w.Outlook != nil {
		parts = append(parts, "open")
	}
	return strings.Join(parts, ", ")
}

// writeOutlooks says where each open window is heading.
func (r *usageReport) writeOutlooks(p *page) {
	for _, g := range r.Groups {
		w := g.Window
		if w.Outlook == nil {
			continue
		}
		left := words.Duration(w.To.Sub(r.now).Round(time.Minute))
		p.heading("The open %s of %s: $%.2f so far, and %s to go", r.By, g.Harness, g.USD, left)
		p.wrap("  ", outlookText(w, r.now))
	}
}

func outlookText(w *history.Window, now time.Time) string {
	o := w.Outlook
	span := words.Duration(o.Span.Round(time.Minute))
	if o.USDPerHour == 0 {
		return "Nothing with a price was spent in the last " + span + "."
	}
	text := fmt.Sprintf("At $%.2f an hour, the pace of the last %s, it would reach $%.2f by its reset",
		o.USDPerHour, span, o.USD)
	switch {
	case !o.FullAt.IsZero():
		return text + ", but is full at about " + words.Clock(o.FullAt, now) + "."
	case o.Percent > 0:
		return text + fmt.Sprintf(", and be %.0f%% full.", o.Percent)
	}
	return text + "."
}
