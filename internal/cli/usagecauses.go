package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/history"
	"agent-guard/internal/names"
	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/words"
)

// lever is a cost that a setting or a habit can change. Levers overlap: an agent's context can be long.
type lever struct {
	history.NamedPart
	// what says what its requests did.
	what string
}

// smallestLever is the share of a cost below which a lever is not worth a line.
const smallestLever = 0.01

// leversOf returns the levers that matter, the costliest first.
func leversOf(c history.Causes, totalUSD float64) []lever {
	named := func(name string, part history.Part) history.NamedPart {
		return history.NamedPart{Name: name, Part: part}
	}
	levers := slices.DeleteFunc([]lever{
		{named("long contexts", c.Long()), "carried over " + words.Tokens(history.LongContext) + " tokens"},
		{named("agents", c.Loop.Agents), "came from agents"},
		{named("cold resumes", c.Cache.ColdResumes), "found the cache expired"},
		{named("other rewrites", c.Cache.OtherRewrites), "lost a warm cache"},
	}, func(l lever) bool { return l.USD <= smallestLever*totalUSD })
	slices.SortStableFunc(levers, func(a, b lever) int { return cmp.Compare(b.USD, a.USD) })
	return levers
}

// shareOf writes a part of a cost in percent, and is empty for a cost of nothing.
func shareOf(usd, totalUSD float64) string {
	if totalUSD == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f%%", 100*usd/totalUSD)
}

func (r *usageReport) writeCauses(p *page) {
	total := r.Totals.USD
	if total == 0 {
		return
	}
	var levers grid
	for _, l := range leversOf(r.Causes, total) {
		what := words.Count(l.Requests, "request", "requests") + " " + l.what
		levers = append(levers, []string{l.Name, fmt.Sprintf("$%.2f", l.USD), shareOf(l.USD, total), what})
	}
	p.heading("Where it went")
	if len(levers) > 0 {
		p.indented(plain, levers.broken(r.width-2)...)
		p.line("")
	}
	var ways grid
	for _, way := range r.Causes.Ways() {
		ways = append(ways, []string{strings.ToLower(way.Name), shares(way.Parts, total)})
	}
	p.indented(plain, ways.broken(r.width-2)...)
}

// shares lists the parts that are at least half a percent of a cost.
func shares(parts []history.NamedPart, totalUSD float64) string {
	var listed []string
	for _, part := range parts {
		if share := shareOf(part.USD, totalUSD); share != "0%" && share != "" {
			listed = append(listed, part.Name+" "+share)
		}
	}
	return strings.Join(listed, ", ")
}

// sessionName is the project and the title, with the short id in place of a title that is not known.
func sessionName(g history.Group) string {
	name := names.Name{Title: cmp.Or(g.Title, guard.ShortID(g.Key))}
	if g.Project != "" {
		name.Folder = filepath.Base(g.Project)
	}
	return textfile.Plain(name.String())
}

// sessionNames names a list of sessions. Those that share a name get their short id, before a title that may be cut.
func sessionNames(sessions []history.Group) []string {
	bearers := map[string]int{}
	for _, g := range sessions {
		bearers[sessionName(g)]++
	}
	named := make([]string, len(sessions))
	for i, g := range sessions {
		if g.Title != "" && bearers[sessionName(g)] > 1 {
			g.Title = guard.ShortID(g.Key) + " " + g.Title
		}
		named[i] = sessionName(g)
	}
	return named
}

func sessionRows(sessions []history.Group, totalUSD float64) (rows grid) {
	named := sessionNames(sessions)
	for i, g := range sessions {
		rows = append(rows, []string{named[i], costCell(g.Totals), shareOf(g.USD, totalUSD)})
	}
	return rows
}

func (r *usageReport) writeBursts(p *page) {
	var rows grid
	for _, b := range firstN(r.Bursts, overviewEvents) {
		cost := fmt.Sprintf("$%.2f in %s", b.USD, words.Duration(b.To.Sub(b.From).Round(time.Second)))
		rows = append(rows, []string{b.From.Format(minuteLayout), cost, b.Cause})
	}
	if len(rows) > 0 {
		p.heading("The costliest bursts (%d of %d)", len(rows), len(r.Bursts))
		p.indented(plain, rows.broken(r.width-2)...)
	}
}

// writeLockOuts says what filled the window of each of the latest lock-outs.
func (r *usageReport) writeLockOuts(p *page, most int) {
	shown := lastN(r.LockOuts, most)
	if len(shown) > 0 {
		p.heading("The latest lock-outs (%d of %d)", len(shown), len(r.LockOuts))
	}
	for _, l := range shown {
		window := strings.TrimSpace(l.Harness + " " + guard.WindowName(l.Window))
		p.wrap("  ", fmt.Sprintf("%s, %s: $%.2f in %s",
			l.At.Format(minuteLayout), window, l.USD, words.Duration(l.At.Sub(l.From).Round(time.Minute))))
		var levers []history.NamedPart
		for _, lever := range leversOf(l.Causes, l.USD) {
			levers = append(levers, lever.NamedPart)
		}
		p.wrap("    ", cmp.Or(shares(levers, l.USD), l.Cause))
		for _, line := range sessionRows(l.Sessions, l.USD).narrowed(r.width-4, 0) {
			p.line("    %s", line)
		}
	}
}
