package cli

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
)

// orderCommand is one of the commands with which a person overrides the guard: allow, pause, resume and stop.
func orderCommand(verb, args, usage string) *cli.Command {
	session := &cli.StringFlag{Name: "session", Usage: "cover only the session with this `NAME`: a folder, title or id"}
	return &cli.Command{
		Name: verb, ArgsUsage: args, Usage: usage,
		Flags: []cli.Flag{session},
		Action: withEngine(func(_ context.Context, cmd *cli.Command, e *engine.Engine) error {
			order, err := guard.ParseOrder(append([]string{verb}, cmd.Args().Slice()...), e.Now())
			if err != nil {
				// Whoever typed `stop shop` must not be told that a bare `stop`, of all sessions, is the way.
				return usageError("%w %s", err, sessionUsage(verb))
			}
			if cmd.IsSet("session") && strings.TrimSpace(cmd.String("session")) == "" {
				return usageError("--session is empty; `agent-guard status` lists the sessions")
			}
			if order.NeedsPerson() {
				if err := requirePerson(e); err != nil {
					return err
				}
			}
			var outcome string
			if cmd.IsSet("session") {
				outcome, err = giveToSession(e, order, cmd.String("session"))
			} else {
				outcome, err = giveToAll(e, order)
			}
			if err != nil {
				return err
			}
			width, _ := terminalSize(cmd.Root().Writer)
			return show(cmd, nil, func(p *page) {
				for _, line := range breakLines(outcome, width) {
					p.line("%s", line)
				}
			})
		}),
	}
}

func sessionUsage(verb string) string {
	if guard.Verb(verb) == guard.PriorityVerb {
		return "--session NAME"
	}
	return "[--session NAME]"
}

func giveToAll(e *engine.Engine, order guard.Order) (outcome string, err error) {
	if _, err := e.Give(order, ""); err != nil {
		return "", err
	}
	outcome = order.Outcome("on this machine", e.Now()) + order.Correction("agent-guard stop")
	if !order.Lifts() && e.Config.Store != "" {
		outcome += tellOtherMachines(e, order)
	}
	return outcome, nil
}

func giveToSession(e *engine.Engine, order guard.Order, argument string) (outcome string, err error) {
	id, called, err := findSession(e, argument)
	if err != nil {
		return "", err
	}
	id, err = e.Give(order, id)
	short := guard.ShortID(id)
	outcome = order.Outcome("in "+cmp.Or(called, "session "+short), e.Now())
	return outcome + order.Correction("agent-guard stop --session "+short), err
}

// tellOtherMachines sends a stop, or its withdrawal, to the shared store. It returns a sentence to add to the outcome.
func tellOtherMachines(e *engine.Engine, order guard.Order) string {
	if err := e.Sync(engine.BackgroundTimeout); err != nil {
		warn("the other machines hear of this only once this one reaches the shared store again: %v", err)
		return ""
	}
	if order.Verb == guard.StopVerb {
		return " The other machines of the pool follow within seconds; a loop there may send a request or two more."
	}
	return " A stop that was ordered here is withdrawn on the other machines too."
}

// requirePerson fails inside a job's run or a guarded harness, where it may be a model that typed the command.
func requirePerson(e *engine.Engine) error {
	_, err := os.Stat(os.Getenv(config.RunVariable))
	inRun := err == nil
	if inRun || e.Inside(os.Getenv(config.ParentVariable)) {
		return guard.ErrNotAPerson
	}
	return nil
}
