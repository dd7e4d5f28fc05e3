package cli

import (
	"context"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/bridge"
	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/home"
	"agent-guard/internal/proc"
)

// harnessCommands are the commands that harnesses call.
var harnessCommands = map[string]func(args []string) error{"bridge": serveBridge, "sleep": sleep}

func bridgeCommand() *cli.Command {
	return &cli.Command{
		Name: "bridge", ArgsUsage: "[HARNESS]", Usage: "answer a harness's events, as JSON Lines on standard input and output",
		Action: func(_ context.Context, cmd *cli.Command) error { return serveBridge(cmd.Args().Slice()) },
	}
}

// serveBridge serves its parent process. A harness that is not built in sends events that need no translation.
func serveBridge(args []string) error {
	// The work is serial, and waking further threads for it takes longer than the work.
	runtime.GOMAXPROCS(1)
	e, err := openEngine(config.ReadFiles().Resolve())
	if err != nil {
		return err
	}
	settings := func() *config.Config {
		if e.Run != nil {
			return e.Run.Files.Resolve()
		}
		return config.ReadFiles().Resolve()
	}
	parent, _ := proc.Find(os.Getppid())
	b := bridge.Bridge{
		Engine: e, Settings: settings, Translate: func(*guard.Event) {},
		Caller:   engine.Caller{Harness: "custom", Process: parent, Mark: os.Getenv(config.MarkVariable), Run: os.Getenv(config.RunVariable)},
		Greeting: jobTroubles,
		Report:   func(words []string, session string) (string, []string, error) { return slash(e, words, session) },
	}
	if len(args) > 0 {
		b.Caller.Harness = args[0]
	}
	if h := harnessNamed(b.Caller.Harness); h != nil {
		process := h.Process()
		b.Translate, b.Caller.Harness, b.Caller.Folder, b.Caller.Keyed = h.Translate, h.Name(), process.Folder, process.Keyed
		if process.FromDaemon {
			b.Caller.Mark = ""
		}
	}
	return b.Serve(os.Stdin, os.Stdout)
}

// sleep takes the arguments that a bridge's reply gave: milliseconds, and the stamp of the bell.
func sleep(args []string) error {
	numbers := make([]int64, 2)
	for i := range numbers {
		var err error
		if len(args) == len(numbers) {
			numbers[i], err = strconv.ParseInt(args[i], 10, 64)
		}
		if len(args) != len(numbers) || err != nil {
			return usageError("sleep takes the two numbers that the bridge gave")
		}
	}
	dir, err := home.State()
	engine.Sleep(dir, time.Duration(numbers[0])*time.Millisecond, numbers[1])
	return err
}
