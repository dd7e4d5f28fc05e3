package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
	"agent-guard/internal/history"
	"agent-guard/internal/words"
)

func replayCommand() *cli.Command {
	return &cli.Command{
		Name: "replay", Usage: "show what the guard would have done in your transcripts",
		Before: atMost(0), DisableSliceFlagSeparator: true,
		Flags: []cli.Flag{
			jsonFlag(), daysFlag(), htmlFlag(),
			&cli.StringSliceFlag{Name: "set", Usage: "try another limit, as `NAME=VALUE`"},
			&cli.BoolFlag{Name: "suggest", Usage: "print a configuration that fits your history"},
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
	timeline := h.Timeline()
	if cmd.Bool("suggest") {
		if len(h.Spends) == 0 {
			return fmt.Errorf("there is no history to fit limits to in %s", strings.Join(h.Roots, ", "))
		}
		suggestion := timeline.Suggest(resolve)
		return show(cmd, suggestion, func(p *page) { writeSuggestion(p, suggestion, tried) })
	}
	report := newReplayReport(h, timeline.Replay(settings), settings)
	if err := writeHTML(cmd, "What the guard would have done", h, report.Interventions); err != nil {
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
	Bursts   []history.Burst   `json:"bursts"`
	LockOuts []replayedLockOut `json:"lock_outs"`
	Changed  []config.Value    `json:"changed_settings"`
	Unseen   any               `json:"cannot_show"`
	scanSummary
}

func newReplayReport(h *history.History, replay history.Replay, settings *config.Config) replayReport {
	r := replayReport{
		Totals:      history.Sum(h.Spends),
		Replay:      replay,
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

func (r replayReport) write(p *page, h *history.History) {
	p.heading("Replayed %s, %s", words.Count(r.Totals.Requests, "request", "requests"), words.Estimate(r.Totals.USD))
	writePriceGaps(p, "  ", r.Totals)
	if p.terminal && len(h.Spends) > 0 {
		series := h.Series(60)
		p.line("  %s %s %s", series.From.Format(time.DateOnly), sparkline(series.USD), series.To().Format(time.DateOnly))
	}
	if len(r.Rules) == 0 {
		p.line("  The guard would have done nothing.")
	} else {
		r.writeRules(p)
		r.writeInterventions(p)
	}
	writeBursts(p, r.Bursts, func(b history.Burst) string { return firstIntervention(b.Met(r.Interventions)) })
	writeLockOuts(p, h.LockOuts, func(l history.LockOut) string { return firstIntervention(l.Met(r.Interventions)) })
	if len(r.Changed) > 0 {
		p.heading("Settings that are not the defaults")
		writeValues(p, "  ", r.Changed)
	}
	p.heading("What a transcript cannot show")
	if r.OnPlan > 0 {
		p.line("  %s taken to be on a plan, where no budget in dollars applies.",
			words.Count(r.OnPlan, "session was", "sessions were"))
	}
	for _, unseen := range history.Unseen {
		p.line("  %s: %s.", unseen.Rules, unseen.Why)
	}
	r.scanSummary.write(p)
}

func (r replayReport) writeRules(p *page) {
	rows := [][]string{{"rule", "asked", "waited", "refused", "stopped", "sessions", "spend after its first"}}
	for _, rule := range r.Rules {
		count := func(actions ...guard.Action) string {
			sum := 0
			for _, action := range actions {
				sum += rule.Verdicts[action]
			}
			return strconv.Itoa(sum)
		}
		rows = append(rows, []string{
			rule.Rule,
			count(guard.Ask),
			count(guard.Wait, guard.Park, guard.Compact),
			count(guard.Refuse, guard.Drop),
			count(guard.Stop, guard.WindDown),
			strconv.Itoa(rule.Sessions),
			p.bar(rule.SpendAfter/r.Totals.USD) + fmt.Sprintf("$%.2f", rule.SpendAfter),
		})
	}
	p.table("  ", rows)
	p.line("  Sessions spent %s after their first intervention. That is an upper bound on the saving:",
		words.Estimate(r.SpendAfter))
	p.line("  you would have said yes to some questions, and work that waits is still done.")
}

func (r replayReport) writeInterventions(p *page) {
	p.heading("The first interventions")
	var rows [][]string
	for _, one := range firstN(r.Interventions, rowsListed) {
		rows = append(rows, []string{
			one.At.Format(minuteLayout), "session " + guard.ShortID(one.Session),
			one.Rule, string(one.Action), fmt.Sprintf("at step %d", one.Step),
		})
	}
	p.table("  ", rows)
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

// writeSuggestion prints a file that config.toml can take whole.
func writeSuggestion(p *page, s history.Suggestion, tried config.Layer) {
	score := func(label string, score history.Score) {
		p.line("# %s: ordinary work interrupted %s, and %d of %s caught.", label,
			words.Count(score.Interruptions, "time", "times"), score.BurstsCaught, words.Count(s.Bursts, "burst", "bursts"))
	}
	score("With your settings", s.Before)
	if len(s.Settings) > 0 {
		score("With those below", s.After)
	}
	if s.After.Interruptions > s.Allowed {
		p.line("# Once a week would be %d. No looser limits were found that catch as many bursts.", s.Allowed)
	} else if len(s.Settings) == 0 {
		p.line("# That is at most once a week, so there is nothing to change.")
	}
	for _, unseen := range history.Unseen {
		p.line("# Not judged: %s; %s.", unseen.Rules, unseen.Why)
	}
	values := map[string]string{}
	for _, v := range config.Resolve(tried).Changed() {
		if _, err := strconv.ParseFloat(v.Value, 64); err != nil {
			v.Value = strconv.Quote(v.Value)
		}
		values[v.Name] = v.Value
	}
	for name, value := range s.Settings {
		values[name] = config.AsText(value)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		p.line("%s = %s", strings.ToLower(name), values[name])
	}
}
