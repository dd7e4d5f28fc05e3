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
	if verb == "test-notify" {
		return nil, errors.New("run `agent-guard config test-notify` in a shell")
	}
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
	if err != nil {
		return nil, err
	}
	// The harness breaks the lines, and tells of the file's mistakes at its next event.
	p.line("%s", strings.Join(outcome.sentences(), " "))
	return nil, nil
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
func makeChange(
	e *engine.Engine, c config.Change, session string, inForce func() *config.Config,
) (changeOutcome, error) {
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
	for _, sentence := range o.sentences() {
		p.wrap("", sentence)
	}
	writeIgnored(p, o.Ignored)
}

func (o changeOutcome) sentences() []string {
	key := o.Saved.Setting().Key()
	file := fromHome(o.File)
	saved := o.Saved.InFull()
	fallback := "Its default is " + saved + "."
	if o.Saved.Value == "" {
		fallback = "It has no default."
	}
	var done string
	switch {
	case o.Saved.Source == config.FromDefault && o.Before == o.Saved:
		done = fmt.Sprintf("%s was not set in %s. %s", key, file, fallback)
	case o.Saved.Source == config.FromDefault:
		done = fmt.Sprintf("Took %s out of %s. %s", key, file, fallback)
	case o.Saved.Name == "NOTIFY":
		return []string{"Saved your notify command in " + file + ".", "`agent-guard config test-notify` tries it."}
	case o.Before.InFull() == saved || o.Before.Value == "":
		done = fmt.Sprintf("Saved %s = %s in %s.", key, saved, file)
	default:
		done = fmt.Sprintf("Saved %s = %s (was %s) in %s.", key, saved, o.Before.InFull(), file)
	}
	switch {
	case o.InForce.Value != o.Saved.Value:
		const format = "But %s still holds here, %s, which outranks your file."
		return []string{done, fmt.Sprintf(format, o.InForce.Spoken(), sourceOf(o.InForce))}
	case o.Before != o.Saved:
		return []string{done, "Running sessions follow within seconds."}
	}
	return []string{done}
}
