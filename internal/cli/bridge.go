package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/transport"
)

// harnessCommands are the commands that harnesses and the guard itself call.
var harnessCommands = map[string]func(args []string) error{
	"assist": assist,
	"bridge": serveBridge,
	"hook":   runHook,
	"notify": notifyNow,
	"ring":   ring,
	"sleep":  sleep,
	"sync":   syncNow,
}

func bridgeCommand() *cli.Command {
	return &cli.Command{
		Name: "bridge", ArgsUsage: "[HARNESS]",
		Usage:  "answer a harness's events, as JSON Lines on standard input and output",
		Action: func(_ context.Context, cmd *cli.Command) error { return serveBridge(cmd.Args().Slice()) },
	}
}

func serveBridge(args []string) error {
	name := "custom"
	if len(args) > 0 {
		name = args[0]
	}
	greeting := func() []string { return append(followUpdate(), jobTroubles()...) }
	return transport.ServeBridge(name, greeting, slash, paneView())
}

func hookCommand() *cli.Command {
	return &cli.Command{
		Name: "hook", ArgsUsage: "HARNESS", Usage: "answer one event of a harness's command hooks",
		Action: func(_ context.Context, cmd *cli.Command) error { return runHook(cmd.Args().Slice()) },
	}
}

// runHook never returns a usage error, whose exit code harnesses take for a refusal.
func runHook(args []string) error {
	if len(args) == 0 {
		args = []string{""}
	}
	return transport.RunHook(args[0], args[1:], jobTroubles)
}

// assist runs a process that serves a harness's hooks.
func assist(args []string) error {
	if len(args) > 0 {
		if h := all.Named(args[0]); h != nil && h.Assist != nil {
			return h.Assist(args[1:])
		}
	}
	return usageError("assist is for the guard's own use")
}

// sleep takes the arguments that a bridge's reply gave: milliseconds, and the stamp of the bell.
func sleep(args []string) error {
	var milliseconds, bell int64
	if _, err := fmt.Sscanln(strings.Join(args, " "), &milliseconds, &bell); err != nil {
		return usageError("sleep takes the two numbers that the bridge gave")
	}
	e, err := openEngine(nil)
	e.Sleep(time.Duration(milliseconds)*time.Millisecond, bell)
	return err
}

func syncNow([]string) error {
	e, err := openEngine(config.ReadFiles().Resolve())
	if err != nil {
		return err
	}
	return e.Sync(engine.BackgroundTimeout)
}
