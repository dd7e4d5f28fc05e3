package cli

import (
	"context"
	"os"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
)

// orderCommand is one of the commands with which a person overrides the guard: allow, pause, resume and stop.
func orderCommand(verb, args, usage string) *cli.Command {
	return &cli.Command{
		Name: verb, ArgsUsage: args, Usage: usage,
		Flags: []cli.Flag{&cli.StringFlag{Name: "session", Usage: "cover only the session whose id begins with `PREFIX`"}},
		Action: withEngine(func(_ context.Context, cmd *cli.Command, e *engine.Engine) error {
			order, err := guard.ParseOrder(append([]string{verb}, cmd.Args().Slice()...), e.Now())
			if err != nil {
				return exitError{code: exitUsage, cause: err}
			}
			if cmd.IsSet("session") && cmd.String("session") == "" {
				return usageError("--session is empty; `agent-guard status` lists the sessions")
			}
			// Anyone may stop work, but only a person may loosen a limit.
			if order.Verb != guard.StopVerb {
				if err := requirePerson(e); err != nil {
					return err
				}
			}
			session, err := e.Give(order, cmd.String("session"))
			if err != nil {
				return err
			}
			where := "on this machine"
			elsewhere := ""
			if session != "" {
				where = "in session " + guard.ShortID(session)
			} else if !order.Lifts() && e.Config.Store != "" {
				elsewhere = tellOtherMachines(e, order)
			}
			return show(cmd, nil, func(p *page) { p.line("%s", order.Outcome(where, e.Now())+elsewhere) })
		}),
	}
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
