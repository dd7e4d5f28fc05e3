package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/sys/notify"
	"agent-guard/internal/transport"
)

func testNotifyCommand() *cli.Command {
	return &cli.Command{
		Name: "test-notify", Usage: "send a test through your notify command", Before: atMost(0),
		Action: withEngine(func(_ context.Context, cmd *cli.Command, e *engine.Engine) error {
			if e.Config.Notify == "" {
				return errors.New("your file names no command; try `agent-guard config set notify 'COMMAND'`")
			}
			// What the command prints may hold a token.
			if err := requirePerson(e); err != nil {
				return err
			}
			test := transport.Message{Kind: "test", Text: "This is a test of your notify command."}
			if err := transport.Notify(e, test, cmd.Root().ErrWriter); err != nil {
				return fmt.Errorf("your notify command failed: %w", err)
			}
			return show(cmd, nil, func(p *page) { p.line("Your notify command took the test, and exited with 0.") })
		}),
	}
}

// notifyNow takes a session's message from standard input, and runs the NOTIFY command with it.
func notifyNow([]string) error {
	var m transport.Message
	if isTerminal(os.Stdin) || json.NewDecoder(os.Stdin).Decode(&m) != nil {
		return usageError("notify is for the guard's own use; `agent-guard config test-notify` sends a test")
	}
	e, err := openEngine(config.Resolve(config.ReadFiles().User))
	if err != nil || e.Config.Notify == "" {
		return err
	}
	return transport.Notify(e, m, nil)
}

// ring raises the notification of the terminal of the harness that runs it, for a shim that has no way of its own.
func ring(args []string) error {
	notify.Terminal(os.Getppid(), strings.Join(args, ": "))
	return nil
}
