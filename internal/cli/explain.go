package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name: "explain", ArgsUsage: "[RULE]", Usage: "say what a rule does under the current settings", Before: atMost(1),
		Flags: []cli.Flag{jsonFlag()},
		Action: func(_ context.Context, cmd *cli.Command) error {
			settings := shellSettings()
			if !cmd.Args().Present() {
				var all []explanation
				for _, rule := range guard.Rules {
					all = append(all, explain(settings, rule))
				}
				return show(cmd, all, listRules)
			}
			report, err := newExplanation(settings, cmd.Args().First())
			if err != nil {
				return err
			}
			if err := show(cmd, report, report.write); err != nil {
				return err
			}
			// Only a person at a terminal is told how to lift the rule: a model may read the output.
			if isTerminal(cmd.Root().ErrWriter) {
				warn("%s", guard.RuleNamed(report.Rule).HowToLift(false))
			}
			return nil
		},
	}
}

type explanation struct {
	Rule       string         `json:"rule"`
	Trips      string         `json:"trips"`
	Attended   guard.Action   `json:"attended"`
	Unattended guard.Action   `json:"unattended"`
	Settings   []config.Value `json:"settings"`
	// Off means that the settings keep the rule from ever tripping.
	Off bool `json:"off"`
	guard.Explanation
}

func newExplanation(settings *config.Config, name string) (explanation, error) {
	rule := guard.RuleNamed(strings.ToLower(name))
	if rule == nil {
		return explanation{}, usageError("%.40q is not a rule; `explain` alone lists them", name)
	}
	return explain(settings, rule), nil
}

func explain(settings *config.Config, rule *guard.Rule) explanation {
	e := explanation{
		Rule: rule.Name, Trips: rule.Trips, Attended: rule.Attended, Unattended: rule.Unattended,
		Settings: []config.Value{}, Explanation: rule.Explain(&settings.Policy),
	}
	// The rule's description names its settings in backquotes. It is off if all that 0 turns off are 0.
	switches := 0
	switchedOff := 0
	for word := range strings.SplitSeq(rule.Trips, "`") {
		i := config.Index(word)
		if i < 0 {
			continue
		}
		e.Settings = append(e.Settings, settings.Values[i])
		if config.Settings[i].ZeroIsOff() {
			switches++
			if settings.Values[i].Value == "0" {
				switchedOff++
			}
		}
	}
	e.Off = settings.Mode == guard.Off || switches > 0 && switchedOff == switches
	return e
}

func (e explanation) write(p *page) {
	p.heading("%s", e.Rule)
	p.line("%s", strings.ReplaceAll(e.Trips, "`", ""))
	p.line("Attended: %s. Unattended: %s.", e.Attended, e.Unattended)
	if len(e.Settings) > 0 {
		p.heading("Settings")
		writeValues(p, "  ", e.Settings)
	}
	if e.Off {
		p.heading("Under these settings the rule is off.")
		return
	}
	if q := e.Question; q != nil {
		p.heading("The question")
		p.line("  %s", q.Text)
		for i, option := range q.Options {
			p.line("  %d. %s", i+1, option.Label)
		}
	}
	for _, action := range slices.Sorted(maps.Keys(e.Messages)) {
		p.heading("The %s", strings.Replace(string(action), "refuse", "refusal", 1))
		p.line("  %s", e.Messages[action])
	}
}

func listRules(p *page) {
	p.heading("Rules")
	rows := [][]string{{"rule", "attended", "unattended"}}
	for _, rule := range guard.Rules {
		rows = append(rows, []string{rule.Name, string(rule.Attended), string(rule.Unattended)})
	}
	p.table("  ", rows)
}
