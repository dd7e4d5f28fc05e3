package cli

import (
	"cmp"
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
	"agent-guard/internal/history"
	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/words"
)

func replayCommand() *cli.Command {
	return &cli.Command{
		Name: "replay", Usage: "show what the guard would have done in your transcripts",
		Before: atMost(0), DisableSliceFlagSeparator: true,
		Flags: []cli.Flag{
			jsonFlag(), daysFlag(), htmlFlag(),
			&cli.StringSliceFlag{Name: "set", Usage: "try another limit, as `NAME=VALUE`"},
			&cli.BoolFlag{Name: "suggest", Usage: "print the commands that fit the limits to your history and answers"},
		},
		Action: runReplay,
	}
}

// settingsToTry reads the --set flags.
func settingsToTry(cmd *cli.Command) (config.Layer, error) {
	tried := config.Layer{Source: "--set", Values: map[string]string{}}
	for _, pair := range cmd.StringSlice("set") {
		name, value, hasValue := strings.Cut(pair, "=")
		if !hasValue {
			return tried, usageError("--set takes NAME=VALUE, not %.40q", pair)
		}
		tried.Values[name] = value
	}
	if problems := config.Resolve(tried).Problems; len(problems) > 0 {
		// What follows the semicolon is about a value that is ignored, and here it is refused.
		problem, _, _ := strings.Cut(problems[0], ";")
		return tried, usageError("%s", problem)
	}
	return tried, nil
}

func runReplay(_ context.Context, cmd *cli.Command) error {
	tried, err := settingsToTry(cmd)
	if err != nil {
		return err
	}
	if cmd.Bool("suggest") && cmd.IsSet("html") {
		return usageError("--suggest makes no page; try its settings with --set and --html")
	}
	layers := shellLayers()
	resolve := func(top config.Layer) *config.Config {
		return config.Resolve(append(slices.Clip(layers), tried, top)...)
	}
	settings := resolve(config.Layer{})
	h, err := scanDays(cmd, settings, true)
	if err != nil {
		return err
	}
	// The heap is now at its largest, and nearly all of it lives until the end.
	debug.SetGCPercent(30)
	timeline := h.Timeline()
	if cmd.Bool("suggest") {
		return runSuggest(cmd, timeline, resolve, tried)
	}
	report := newReplayReport(h, timeline.Replay(settings), settings)
	report.width = replayWidth(cmd)
	if err := writeHTML(cmd, "What the guard would have done", h, &report.Replay, settings); err != nil {
		return err
	}
	return show(cmd, report, func(p *page) { report.write(p, h) })
}

type replayedLockOut struct {
	history.LockOut
	// Before is the first intervention in the plan window that ended in this lock-out.
	Before *history.Intervention `json:"first_intervention"`
}

type replayReport struct {
	Totals history.Totals `json:"totals"`
	history.Replay
	Costliest []namedIntervention `json:"costliest_interventions"`
	Bursts    []history.Burst     `json:"bursts"`
	LockOuts  []replayedLockOut   `json:"lock_outs"`
	Changed   []config.Value      `json:"changed_settings"`
	Unseen    any                 `json:"cannot_show"`
	scanSummary

	// width is the columns that the text may take.
	width int
}

// namedIntervention is an intervention with its session's project and title.
type namedIntervention struct {
	history.Intervention
	Project string `json:"project,omitempty"`
	Title   string `json:"title,omitempty"`
}

// SessionName is what a person knows the session by.
func (one namedIntervention) SessionName() string {
	return sessionName(history.Group{Key: one.Session, Project: one.Project, Title: one.Title})
}

func nameInterventions(h *history.History, list []history.Intervention) []namedIntervention {
	sessions := make([]history.Group, len(list))
	for i, one := range list {
		sessions[i] = history.Group{Key: one.Session, Harness: one.Harness}
	}
	addTitles(sessions)
	named := make([]namedIntervention, len(list))
	for i, one := range list {
		named[i] = namedIntervention{one, h.Project(one.Session), sessions[i].Title}
	}
	return named
}

func newReplayReport(h *history.History, replay history.Replay, settings *config.Config) replayReport {
	r := replayReport{
		Totals:      history.Sum(h.Spends),
		Replay:      replay,
		Costliest:   nameInterventions(h, replay.Costliest(rowsListed)),
		Bursts:      h.Bursts(),
		LockOuts:    []replayedLockOut{},
		Changed:     settings.Changed(),
		Unseen:      history.Unseen,
		scanSummary: summarizeScan(h),
	}
	for _, l := range h.LockOuts {
		replayed := replayedLockOut{LockOut: l}
		if met := l.Met(replay.Interventions); len(met) > 0 {
			replayed.Before = &met[0]
		}
		r.LockOuts = append(r.LockOuts, replayed)
	}
	return r
}

// replayWidth is the terminal's, and 80 in a pipe or a file, as most of the text is sentences.
func replayWidth(cmd *cli.Command) int {
	if columns, _ := terminalSize(cmd.Root().Writer); columns != anyWidth {
		return columns
	}
	return 80
}

func (r replayReport) write(p *page, h *history.History) {
	if len(h.Spends) == 0 && len(r.Rules) == 0 {
		if r.Files > 0 {
			p.line(noSpend)
		}
		r.scanSummary.write(p)
		return
	}
	requests := words.Count(r.Totals.Requests, "request", "requests")
	if r.Totals.USD == 0 && r.Totals.Unpriced > 0 {
		p.heading("Replayed %s, which have no price", requests)
	} else {
		p.heading("Replayed %s, %s", requests, words.Estimate(r.Totals.USD))
	}
	writePriceGaps(p, "  ", r.Totals)
	if p.terminal && len(h.Spends) > 0 {
		series := h.Series(50)
		p.line("  %s %s %s", series.From.Format(time.DateOnly), sparkline(series.USD), series.To().Format(time.DateOnly))
	}
	if len(r.Rules) == 0 {
		p.line("  The guard would have done nothing.")
	} else {
		r.writeRules(p)
		r.writeInterventions(p)
	}
	r.writeBursts(p)
	r.writeLockOuts(p)
	if len(r.Changed) > 0 {
		p.heading("Settings that are not the defaults")
		writeValues(p, "  ", r.Changed)
	}
	p.heading("What a transcript cannot show")
	if r.OnPlan > 0 {
		sessions := words.Count(r.OnPlan, "session was", "sessions were")
		p.wrap("  ", sessions+" taken to be on a plan, where no budget in dollars applies.")
	}
	for _, unseen := range history.Unseen {
		p.wrap("  ", unseen.Rules+": "+unseen.Why+".")
	}
	r.scanSummary.write(p)
}

// amountText gives dollars, and tokens for what has no price. It is "-" for nothing.
func amountText(a history.Amount) string {
	var parts []string
	switch {
	case a.USD >= 0.005:
		parts = append(parts, fmt.Sprintf("$%.2f", a.USD))
	case a.USD > 0:
		parts = append(parts, "<$0.01")
	}
	if a.Unpriced > 0 {
		parts = append(parts, words.Tokens(a.Unpriced)+" tokens")
	}
	return cmp.Or(strings.Join(parts, " + "), "-")
}

// stakesText says what is saved and what is at stake, and is empty if neither is anything.
func stakesText(s history.Stakes) string {
	var parts []string
	if s.Saved != (history.Amount{}) {
		parts = append(parts, amountText(s.Saved)+" saved")
	}
	if s.AtStake != (history.Amount{}) {
		parts = append(parts, amountText(s.AtStake)+" at stake")
	}
	return strings.Join(parts, ", ")
}

func (r replayReport) writeRules(p *page) {
	rows := grid{{"rule", "asked", "waited", "refused", "stopped", "sessions", "saved", "at stake"}}
	for _, rule := range r.Rules {
		row := []string{rule.Rule}
		for _, n := range []int{rule.Asked(), rule.Waited(), rule.Refused(), rule.Stopped(), rule.Sessions} {
			row = append(row, strconv.Itoa(n))
		}
		rows = append(rows, append(row, amountText(rule.Saved), amountText(rule.AtStake)))
	}
	rows = append(rows, []string{"total", "", "", "", "", "", amountText(r.Saved), amountText(r.AtStake)})
	p.heading("What the guard would have done")
	p.indented(plain, rows.narrowed(r.width-2, keyWidth, 5, 2, 3)...)
	p.line("")
	p.wrap("  ", history.SavedMeans+" "+history.AtStakeMeans+" No dollar counts twice.")
}

func (r replayReport) writeInterventions(p *page) {
	p.heading("The costliest interventions (%d of %d)", len(r.Costliest), len(r.Interventions))
	for _, one := range r.Costliest {
		title := one.At.Format(minuteLayout) + columnGap + one.SessionName()
		p.line("  %s", textfile.Cut(title, r.width-2))
		what := fmt.Sprintf("%s (%s rule)", one.Action, one.Rule)
		if one.Repeats > 0 {
			what += fmt.Sprintf(", %d times", one.Repeats+1)
		}
		if stakes := stakesText(one.Stakes); stakes != "" {
			what += ", " + stakes
		} else if one.Action == guard.Ask {
			what += ", nothing at stake"
		}
		p.wrap("    ", what+": "+one.Fact+".")
	}
}

func (r replayReport) writeBursts(p *page) {
	shown := firstN(r.Bursts, overviewEvents)
	if len(shown) > 0 {
		p.heading("The costliest bursts (%d of %d)", len(shown), len(r.Bursts))
	}
	for _, b := range shown {
		took := words.Duration(b.To.Sub(b.From).Round(time.Second))
		met := firstIntervention(b.Met(r.Interventions))
		p.wrap("  ", fmt.Sprintf("%s, $%.2f in %s: %s", b.From.Format(minuteLayout), b.USD, took, met))
		p.wrap("    ", b.Cause)
	}
}

func (r replayReport) writeLockOuts(p *page) {
	shown := lastN(r.LockOuts, overviewEvents)
	if len(shown) > 0 {
		p.heading("The latest lock-outs (%d of %d)", len(shown), len(r.LockOuts))
	}
	for _, l := range shown {
		window := strings.TrimSpace(l.Harness + " " + guard.WindowName(l.Window))
		met := firstIntervention(l.Met(r.Interventions))
		p.wrap("  ", fmt.Sprintf("%s, %s: %s", l.At.Format(minuteLayout), window, met))
		if l.USD > 0 {
			p.wrap("    ", fmt.Sprintf("$%.2f in the window; %s", l.USD, l.Cause))
		}
	}
}

func firstIntervention(met []history.Intervention) string {
	if len(met) == 0 {
		return "no intervention"
	}
	return fmt.Sprintf("%s by %s at %s", met[0].Action, met[0].Rule, met[0].At.Local().Format("15:04"))
}

func sparkline(values []float64) string {
	levels := []rune(" ▁▂▃▄▅▆▇█")
	highest := slices.Max(values)
	line := make([]rune, len(values))
	for i, value := range values {
		line[i] = levels[0]
		if value > 0 {
			line[i] = levels[1+int(7*value/highest)]
		}
	}
	return string(line)
}
