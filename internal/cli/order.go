package cli

import (
	"context"
	"os"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
)

func orderCommand(verb, args, usage string) *cli.Command {
	return &cli.Command{
		Name: verb, ArgsUsage: args, Usage: usage,
		Flags: []cli.Flag{&cli.StringFlag{Name: "session", Usage: "cover only the session whose id begins with `PREFIX`"}},
		Action: withEngine(func(_ context.Context, cmd *cli.Command, e *engine.Engine) error {
			order, err := guard.ParseOrder(append([]string{verb}, cmd.Args().Slice()...), e.Now())
			if err != nil {
				return exitError{exitUsage, err}
			} else if cmd.IsSet("session") && cmd.String("session") == "" {
				return usageError("--session is empty; `agent-guard status` lists the sessions")
			}
			if order.Verb != guard.StopVerb {
				if err := requirePerson(e); err != nil {
					return err
				}
			}
			session, err := e.Give(order, cmd.String("session"))
			if err != nil {
				return err
			}
			where, others := "on this machine", ""
			if session != "" {
				where = "in session " + guard.ShortID(session)
			} else if !order.Lifts() && e.Config.Store != "" {
				if err := e.Sync(engine.BackgroundTimeout); err != nil {
					warn("the other machines hear of this only once this one reaches the shared store again: %v", err)
				} else if others = " A stop that was ordered here is withdrawn on the other machines too."; order.Verb == guard.StopVerb {
					others = " The other machines of the pool follow within seconds; a loop there may send a request or two more."
				}
			}
			return show(cmd, nil, func(p *page) { p.line("%s", order.Outcome(where, e.Now())+others) })
		}),
	}
}

func requirePerson(e *engine.Engine) error {
	if _, err := os.Stat(os.Getenv(config.RunVariable)); err == nil || e.Inside(os.Getenv(config.ParentVariable)) {
		return guard.ErrNotAPerson
	}
	return nil
}
