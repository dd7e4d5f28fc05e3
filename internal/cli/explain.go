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
	Rule       string       `json:"rule"`
	Trips      string       `json:"trips"`
	Attended   guard.Action `json:"attended"`
	Unattended guard.Action `json:"unattended"`
	Settings   []entry      `json:"settings"`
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
		Settings: []entry{}, Explanation: rule.Explain(&settings.Policy),
	}
	// The rule's description names its settings in backquotes. It is off if all that 0 turns off are 0.
	switches := 0
	switchedOff := 0
	for word := range strings.SplitSeq(rule.Trips, "`") {
		i := config.Index(word)
		if i < 0 {
			continue
		}
		e.Settings = append(e.Settings, entryOf(settings.Values[i]))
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

// deed says what a rule does by an action.
func deed(action guard.Action) string {
	switch action {
	case guard.Note:
		return "it gives the model a note"
	case guard.Wait:
		return "it makes the work wait"
	case guard.Park:
		return "it parks the work"
	case guard.Ask:
		return "it asks you"
	case guard.Compact:
		return "it compacts the conversation"
	case guard.Refuse:
		return "it refuses"
	case guard.Drop:
		return "it does not send the prompt"
	case guard.WindDown:
		return "it has the loop hand back its work"
	case guard.Stop:
		return "it stops the loop"
	}
	return "it does nothing"
}

func (e explanation) write(p *page) {
	p.heading("%s", e.Rule)
	p.wrap("", config.WithoutMarkdown(e.Trips))
	p.wrap("", "While you are there, "+deed(e.Attended)+". Unattended, "+deed(e.Unattended)+".")
	if len(e.Settings) > 0 {
		p.heading("Settings")
		writeEntries(p, "  ", e.Settings)
	}
	if e.Off {
		p.heading("Under these settings the rule is off.")
		return
	}
	if q := e.Question; q != nil {
		p.heading("The question")
		p.wrap("  ", q.Text)
		for i, option := range q.Options {
			p.line("  %d. %s", i+1, option.Label)
		}
	}
	for _, action := range slices.Sorted(maps.Keys(e.Messages)) {
		reader := "the model"
		if action == guard.Drop || action == guard.Park || action == guard.Stop {
			reader = "you"
		}
		p.heading("The %s, for %s", strings.Replace(string(action), "refuse", "refusal", 1), reader)
		p.wrap("  ", e.Messages[action])
	}
}

func listRules(p *page) {
	p.heading("Rules")
	for _, rule := range guard.Rules {
		p.line("  %s (attended: %s; unattended: %s)", rule.Name, rule.Attended, rule.Unattended)
		when, _, _ := strings.Cut(config.WithoutMarkdown(rule.Trips), ". ")
		p.wrap("      ", strings.TrimSuffix(when, ".")+".")
	}
}
