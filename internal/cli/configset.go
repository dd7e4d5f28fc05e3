package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/transport/bridge"
)

func configSetCommand() *cli.Command {
	return &cli.Command{
		Name: "set", ArgsUsage: "NAME VALUE", Usage: "save a value in your file, such as 6, 50M, 2h or '$7'",
		// What follows the name is the value, also if it begins with a dash.
		StopOnNthArg: new(1),
		Action:       changeAction(changeFromShell),
	}
}

func configUnsetCommand() *cli.Command {
	return &cli.Command{
		Name: "unset", ArgsUsage: "NAME", Usage: "take a setting out of your file", Before: atMost(1),
		Action: changeAction(func(args []string) (config.Change, error) {
			return parseChange("unset", strings.Join(args, " "))
		}),
	}
}

func changeAction(parse func(args []string) (config.Change, error)) cli.ActionFunc {
	return withEngine(func(_ context.Context, cmd *cli.Command, e *engine.Engine) error {
		change, err := parse(cmd.Args().Slice())
		if err != nil {
			return exitError{code: exitUsage, cause: err}
		}
		if err := requirePerson(e); err != nil {
			return err
		}
		outcome, err := makeChange(e, change, "", shellSettings)
		if err != nil {
			return err
		}
		return show(cmd, outcome, outcome.write)
	})
}

// changeFromShell reads the arguments of `set`, minding what a shell does to them.
func changeFromShell(args []string) (config.Change, error) {
	typed := strings.Join(args, " ")
	if len(args) > 2 && strings.EqualFold(args[0], "notify") {
		typed = args[0] + " " + config.CommandLine(args[1:])
	}
	name, value := cutName(typed)
	// A shell makes nothing of $7, 0 of $70, 05 of $105 and .50 of $7.50.
	isRemnant, _ := regexp.MatchString(`^($|\.|0$|0\d|0\.0*$)`, value)
	if s, err := config.Named(name); err == nil && s.InDollars() && isRemnant {
		return config.Change{}, fmt.Errorf("%s got %q, which may be what your shell left of an amount such as $70; "+
			"write 70 or '$70', or '$0' if you mean zero", s.Key(), value)
	}
	return parseChange("set", typed)
}

// cutName splits NAME VALUE, NAME=VALUE or NAME = VALUE.
func cutName(typed string) (name, value string) {
	parts := regexp.MustCompile(`(?s)^\s*([^\s=]*)\s*=?\s*(.*?)\s*$`).FindStringSubmatch(typed)
	return parts[1], parts[2]
}

// parseChange reads what follows the verb set or unset.
func parseChange(verb, typed string) (config.Change, error) {
	name, value := cutName(typed)
	switch {
	case name == "":
		return config.Change{}, errors.New("name a setting, as in `config set agent_max 6`; `config` lists them")
	case verb == "set":
		return config.Set(name, unquoted(value))
	case value != "":
		return config.Change{}, fmt.Errorf("%.40q is not expected here; use: config unset NAME", value)
	}
	return config.Unset(name)
}

// unquoted takes off the quotes around a whole value, which a slash command has no shell to do.
func unquoted(value string) string {
	for _, quote := range []string{`"`, `'`} {
		if parts := strings.Split(value, quote); len(parts) == 3 && parts[0] == "" && parts[2] == "" {
			return parts[1]
		}
	}
	return value
}

// slashConfig answers /agent-guard config, given what follows that word.
func slashConfig(p *page, e *engine.Engine, command bridge.Command, typed string) (notices []string, err error) {
	verb, rest := cutName(typed)
	verb = strings.ToLower(verb)
	if verb != "set" && verb != "unset" {
		report, err := newConfigReport(e.Config, typed)
		if err != nil {
			return nil, err
		}
		report.write(p)
		return []string{"`/agent-guard config set NAME VALUE` changes a setting."}, nil
	}
	if !command.ByPerson {
		return nil, guard.ErrNotAPerson
	}
	change, err := parseChange(verb, rest)
	if err != nil {
		return nil, err
	}
	outcome, err := makeChange(e, change, command.Session, func() *config.Config { return config.ReadFiles().Resolve() })
	if err == nil {
		outcome.write(p)
	}
	return nil, err
}

// changeOutcome is a setting before and after a change to the user's file.
type changeOutcome struct {
	File string `json:"file"`
	// Before and Saved are what the file alone comes to, and InForce what all sources do.
	Before  config.Value `json:"before"`
	Saved   config.Value `json:"saved"`
	InForce config.Value `json:"in_force"`
	Ignored []string     `json:"ignored_settings"`
}

// makeChange edits the user's file. inForce reads all sources afresh.
func makeChange(e *engine.Engine, c config.Change, session string, inForce func() *config.Config) (changeOutcome, error) {
	i := config.Index(c.Name)
	before := config.ReadFiles().User
	err := e.Configure(c, session)
	after := config.Resolve(config.ReadFiles().User)
	return changeOutcome{
		File:    before.Source,
		Before:  config.Resolve(before).Values[i],
		Saved:   after.Values[i],
		InForce: inForce().Values[i],
		Ignored: orEmpty(after.Problems),
	}, err
}

func (o changeOutcome) write(p *page) {
	key := o.Saved.Setting().Key()
	file := fromHome(o.File)
	switch {
	case o.Saved.Source == config.FromDefault && o.Before == o.Saved:
		p.wrap("", fmt.Sprintf("%s was not set in %s. Its default is %s.", key, file, o.Saved.Spoken()))
	case o.Saved.Source == config.FromDefault:
		p.wrap("", fmt.Sprintf("Took %s out of %s. Its default is %s.", key, file, o.Saved.Spoken()))
	case o.Before.Value == o.Saved.Value || o.Before.Value == "":
		p.wrap("", fmt.Sprintf("Saved %s = %s in %s.", key, o.Saved.Spoken(), file))
	default:
		p.wrap("", fmt.Sprintf("Saved %s = %s (was %s) in %s.", key, o.Saved.Spoken(), o.Before.Spoken(), file))
	}
	if o.InForce.Value != o.Saved.Value {
		p.wrap("", fmt.Sprintf("But %s still holds here, %s, which outranks your file.",
			o.InForce.Spoken(), sourceOf(o.InForce)))
	} else if o.Before != o.Saved {
		p.line("Running sessions follow within seconds.")
	}
	writeIgnored(p, o.Ignored)
}
