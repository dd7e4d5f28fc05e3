// Package cli holds the commands and their output.
//
// A command gathers a report from the packages that do the work, and hands it to show, which prints it as JSON or lays
// it out on a page. It fails by returning an error, which Main alone turns into a message and an exit code.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/sys/home"
	"agent-guard/internal/sys/textfile"
)

// version is set by the build.
var version = "dev"

// Exit codes.
const (
	exitFailure = 1
	exitUsage   = 2
)

// exitError ends the program with a code of its own. Without a cause it prints nothing.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

// errReported is the failure of a command whose output has already said what is wrong.
var errReported = exitError{code: exitFailure}

func usageError(format string, args ...any) error {
	return exitError{code: exitUsage, cause: fmt.Errorf(format, args...)}
}

// Main runs the program and returns its exit code.
func Main(args []string) int {
	err := dispatch(args)
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{code: exitFailure, cause: err}
	}
	if exit.cause != nil {
		warn("%v", exit.cause)
	}
	return exit.code
}

// IsFromHarness reports whether the arguments name a harness's command, with no flag such as --help behind it.
func IsFromHarness(args []string) bool {
	flagFollows := len(args) > 2 && strings.HasPrefix(args[2], "-")
	return len(args) > 1 && !flagFollows && harnessCommands[args[1]] != nil
}

// dispatch runs the command that the arguments name. What harnesses call skips the cost of building the command tree.
func dispatch(args []string) error {
	if IsFromHarness(args) {
		return harnessCommands[args[1]](args[2:])
	}
	return root().Run(context.Background(), args)
}

func root() *cli.Command {
	cmd := &cli.Command{
		Name: "agent-guard", Usage: "stop a coding agent's runaway spend before it happens", Version: version,
		Commands: []*cli.Command{
			installCommand(), uninstallCommand(), statusCommand(),
			orderCommand("allow", "[agents|context] [TIME]", "lift limits (default: all, for 10 minutes)"),
			orderCommand("pause", "[TIME]", "turn the guard off (default: 10 minutes); to stop the work, use stop"),
			orderCommand("resume", "", "put the limits back, and clear fuses, stops and declined questions"),
			orderCommand("stop", "", "stop every loop that is alive now, at its next request"),
			priorityCommand(),
			reportCommand(), explainCommand(), configCommand(), doctorCommand(), drillCommand(),
			usageCommand(), replayCommand(),
			runCommand(), jobCommand(),
			bridgeCommand(), hookCommand(),
		},
		Action:                helpOrUnknown,
		EnableShellCompletion: true,
		// Main handles errors; the library would exit by itself.
		ExitErrHandler: func(context.Context, *cli.Command, error) {},
	}
	_ = cmd.Walk(func(c *cli.Command) error {
		if c.OnUsageError == nil {
			c.OnUsageError = func(_ context.Context, c *cli.Command, err error, _ bool) error {
				return usageError("%w; see `%s --help`", err, c.FullName())
			}
		}
		return nil
	})
	return cmd
}

// helpOrUnknown is the action of a command that only holds others.
func helpOrUnknown(_ context.Context, cmd *cli.Command) error {
	if cmd.Args().Present() {
		return usageError("%.40q is not a command; `%s help` lists them", cmd.Args().First(), cmd.FullName())
	}
	if cmd == cmd.Root() {
		return cli.ShowRootCommandHelp(cmd)
	}
	return cli.ShowSubcommandHelp(cmd)
}

// atMost refuses more arguments than a command takes.
func atMost(n int) cli.BeforeFunc {
	return func(ctx context.Context, cmd *cli.Command) (context.Context, error) {
		if cmd.NArg() > n {
			return ctx, usageError("%.40q is not expected here; see `%s --help`", cmd.Args().Get(n), cmd.FullName())
		}
		return ctx, nil
	}
}

// warn writes a line for the person on standard error.
func warn(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "agent-guard: "+textfile.Plain(fmt.Sprintf(format, args...)))
}

func jsonFlag() cli.Flag { return &cli.BoolFlag{Name: "json", Usage: "print JSON"} }

// show prints a report: as JSON if that was asked for, else as its text.
func show(cmd *cli.Command, report any, text func(*page)) error {
	if cmd.Bool("json") {
		return printJSON(cmd.Root().Writer, report)
	}
	p := newPage(cmd.Root().Writer)
	text(p)
	_, err := io.WriteString(cmd.Root().Writer, p.String())
	return err
}

// orEmpty returns a list that JSON shows as [] and never as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// shellSettings is the settings as a harness started from this shell would have them.
func shellSettings() *config.Config { return config.Resolve(shellLayers()...) }

func shellLayers() []config.Layer {
	var layers []config.Layer
	for _, h := range all.Harnesses() {
		if h.Settings != nil {
			layers = append(layers, h.Settings()...)
		}
	}
	return config.ReadFiles().Layers(layers...)
}

func openEngine(settings *config.Config) (*engine.Engine, error) {
	dir, err := home.State()
	return engine.New(dir, settings), err
}

// withEngine is the action of a command that works on this machine's state.
func withEngine(action func(context.Context, *cli.Command, *engine.Engine) error) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error {
		e, err := openEngine(shellSettings())
		if err != nil {
			return err
		}
		return action(ctx, cmd, e)
	}
}
