package cli

import (
	"context"

	"github.com/urfave/cli/v3"
)

// priorityCommand is an order that needs a session: a priority for all of them would rank none above another.
func priorityCommand() *cli.Command {
	cmd := orderCommand("priority", "high|normal|low", "put one session first, or keep it to a plan's spare room")
	cmd.Before = func(ctx context.Context, cmd *cli.Command) (context.Context, error) {
		if !cmd.IsSet("session") {
			return ctx, usageError("name the session with --session; `agent-guard status` lists the sessions")
		}
		return ctx, nil
	}
	return cmd
}
