package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/transport/bridge"
	"agent-guard/internal/transport/hook"
)

// harnessCommands are the commands that harnesses call.
var harnessCommands = map[string]func(args []string) error{"bridge": serveBridge, "hook": runHook, "sleep": sleep, "sync": syncNow}

func bridgeCommand() *cli.Command {
	return &cli.Command{
		Name: "bridge", ArgsUsage: "[HARNESS]", Usage: "answer a harness's events, as JSON Lines on standard input and output",
		Action: func(_ context.Context, cmd *cli.Command) error { return serveBridge(cmd.Args().Slice()) },
	}
}

// attach returns the engine for a harness's process, under the settings of its job's run if it is in one.
func attach(name string, process guard.Process) (e *engine.Engine, caller engine.Caller, settings func() *config.Config, err error) {
	// The work is serial, and waking further threads for it takes longer than the work.
	runtime.GOMAXPROCS(1)
	caller = engine.Caller{Harness: name, Process: process, Mark: os.Getenv(config.ParentVariable), Run: os.Getenv(config.RunVariable)}
	if h := all.Named(name); h != nil {
		about := h.Process()
		caller.Harness, caller.Folder, caller.HasAPIKey, caller.Lacks = h.Name, about.Folder, about.HasAPIKey, h.BridgeLacks
		if about.FromDaemon {
			caller.Mark = ""
		}
	}
	if e, err = openEngine(nil); err != nil {
		return nil, caller, nil, err
	}
	settings = func() *config.Config {
		if e.Run != nil {
			return e.Run.Files.WithSharingOf(config.ReadFiles().User).Resolve()
		}
		return config.ReadFiles().Resolve()
	}
	e.FollowRun(caller)
	e.SyncLater = syncLater
	e.Config = settings()
	return e, caller, settings, nil
}

// serveBridge serves its parent process. A harness that is not built in sends events that need no translation.
func serveBridge(args []string) error {
	parent, _ := proc.Find(os.Getppid())
	e, caller, settings, err := attach(append(args, "custom")[0], parent)
	if err != nil {
		return err
	}
	b := bridge.Bridge{
		Engine: e, Caller: caller, Settings: settings, Translate: func(*guard.Event) {}, Greeting: jobTroubles,
		Report: func(words []string, session string) (string, []string, error) { return slash(e, words, session) },
	}
	if h := all.Named(caller.Harness); h != nil {
		b.Translate = h.Translate
	}
	return b.Serve(os.Stdin, os.Stdout)
}

func hookCommand() *cli.Command {
	return &cli.Command{
		Name: "hook", ArgsUsage: "HARNESS", Usage: "answer one event of a harness's command hooks",
		Action: func(_ context.Context, cmd *cli.Command) error { return runHook(cmd.Args().Slice()) },
	}
}

// hookTimeout is how long a hook may work before it lets its event through. Its harness would wait for hours.
const hookTimeout = 10 * time.Second

// runHook never exits 2, which harnesses take for a refusal.
func runHook(args []string) error {
	h := all.Named(append(args, "")[0])
	if h == nil || h.NewAdapter == nil {
		return errors.New("hook takes the name of a harness that has command hooks")
	}
	watchdog := time.AfterFunc(hookTimeout, func() { os.Exit(exitFailure) })
	call := &hook.Call{Args: args[1:], Owner: hook.Owner(os.Getpid())}
	e, caller, _, err := attach(args[0], call.Owner.Process)
	if err != nil {
		return err
	}
	runner := hook.Runner{Engine: e, Caller: caller, Greeting: jobTroubles, Working: func(sleep time.Duration) { watchdog.Reset(sleep + hookTimeout) }}
	runner.Adapter = h.NewAdapter()
	runner.Caller.Lacks = h.HookLacks
	runner.Run(call, os.Stdin, os.Stdout)
	return nil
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
	e, err := openEngine(nil)
	e.Sleep(time.Duration(numbers[0])*time.Millisecond, numbers[1])
	return err
}

// syncLater leaves the network to a process of its own, which outlives a hook and holds up no call.
func syncLater() {
	self, _ := os.Executable()
	cmd := exec.Command(self, "sync")
	proc.Detach(cmd)
	if cmd.Start() == nil {
		go func() { _ = cmd.Wait() }()
	}
}

func syncNow([]string) error {
	e, err := openEngine(config.ReadFiles().Resolve())
	if err != nil {
		return err
	}
	return e.Sync(engine.BackgroundTimeout)
}
