// Package transport is where an event enters the program. It connects a harness's process to the engine, in one of
// two ways: a bridge serves a shim that runs inside the harness, and a hook answers one command hook.
package transport

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/names"
	"agent-guard/internal/sys/home"
	"agent-guard/internal/sys/notify"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/transport/bridge"
	"agent-guard/internal/transport/hook"
)

// Greeting returns what a person should know when they open a session.
type Greeting = func() []string

// Report answers the commands of /agent-guard that are no orders. Its notices are for the person alone.
type Report = func(e *engine.Engine, command bridge.Command) (text string, notices []string, err error)

// View answers a shim's request for a frame of the live view.
type View = func(e *engine.Engine, command bridge.Command, request json.RawMessage) (frame any, err error)

// ServeBridge serves this process's parent until its input ends. A harness that is not built in sends events that
// need no translation.
func ServeBridge(name string, greeting Greeting, report Report, view View) error {
	parent, _ := proc.Find(os.Getppid())
	caller := engine.Caller{Harness: name}
	translate := func(*guard.Event) {}
	if h := all.Named(name); h != nil {
		caller = callerOf(h, h.InstalledBridgeLacks())
		translate = h.Translate
	} else {
		caller.ParentKey = os.Getenv(config.ParentVariable)
	}
	e, err := connect(&caller, parent, false)
	if err != nil {
		return err
	}
	b := bridge.Bridge{
		Engine:    e,
		Caller:    caller,
		Translate: translate,
		Greeting:  greeting,
		Settings:  func() *config.Config { return settings(e, false) },
		Report:    func(command bridge.Command) (string, []string, error) { return report(e, command) },
		View:      func(command bridge.Command, request json.RawMessage) (any, error) { return view(e, command, request) },
	}
	sendAlerts(e, caller, b.Raise)
	return b.Serve(os.Stdin, os.Stdout)
}

// hookTimeout is how long a hook may work before it gives up. Its harness would wait for hours.
const hookTimeout = 10 * time.Second

// RunHook answers one hook of the named harness. If it hangs it exits 1, which lets the event through.
func RunHook(name string, args []string, greeting Greeting) error {
	h := all.Named(name)
	if h == nil || h.NewAdapter == nil {
		return errors.New("hook takes the name of a harness that has command hooks")
	}
	watchdog := time.AfterFunc(hookTimeout, func() { os.Exit(1) })
	defer watchdog.Stop()
	self, _ := proc.Inspect(os.Getpid())
	call := &hook.Call{Args: args, Owner: hook.Owner(self)}
	call.InDaemon = h.IsDaemon != nil && h.IsDaemon(proc.Args(call.Owner.PID))
	caller := callerOf(h, h.HookLacks)
	e, err := connect(&caller, call.Owner.Process, call.InDaemon)
	if err != nil {
		return err
	}
	sendAlerts(e, caller, func(alert bridge.Alert) {
		// A daemon's terminal, if it has one, is not this session's.
		if !call.InDaemon {
			notify.Terminal(call.Owner.PID, alert.Title+": "+alert.Text)
		}
	})
	parent := os.Getppid()
	shell, shellIsSeen := proc.ParentOf(self)
	runner := hook.Runner{Engine: e, Caller: caller, Adapter: h.NewAdapter(), Self: self.Process, Greeting: greeting}
	runner.Reload = func() { e.Config = settings(e, call.InDaemon) }
	runner.Sleep = func(longest time.Duration, bell int64) bool {
		watchdog.Reset(longest + hookTimeout)
		e.Sleep(longest, bell)
		// A harness that is interrupted may kill the hook's shell and leave the hook running.
		// Windows gives an orphan no new parent.
		isOrphan := os.Getppid() != parent || shellIsSeen && proc.Gone(shell.Process)
		return !isOrphan && !proc.Gone(call.Owner.Process)
	}
	runner.Run(call, os.Stdin, os.Stdout)
	return nil
}

func callerOf(h *harness.Harness, lacks guard.Lacks) engine.Caller {
	about := h.Process()
	caller := engine.Caller{Harness: h.Name, Folder: about.Folder, HasAPIKey: about.HasAPIKey, Lacks: lacks}
	caller.Denials = engine.Denials{InOutput: h.Job.WasDenied, IsSilent: h.Job.DeniesSilently}
	if !about.FromDaemon {
		caller.ParentKey = os.Getenv(config.ParentVariable)
	}
	return caller
}

// connect completes the caller and returns its engine, under the settings of its job's run if it is in one.
func connect(caller *engine.Caller, process guard.Process, inDaemon bool) (*engine.Engine, error) {
	caller.Process = process
	caller.Run = os.Getenv(config.RunVariable)
	dir, err := home.State()
	if err != nil {
		return nil, err
	}
	e := engine.New(dir, nil)
	e.SyncLater = syncLater
	e.NameIn = func(q *guard.Question) { names.PutInto(q, e.Fingerprint) }
	if inDaemon {
		// The variables are those of whoever started the daemon, so their marks say nothing of this session.
		caller.Run = ""
		caller.ParentKey = ""
	} else {
		e.FollowRun(*caller)
	}
	e.Config = settings(e, inDaemon)
	return e, nil
}

func settings(e *engine.Engine, inDaemon bool) *config.Config {
	files := config.ReadFiles()
	if inDaemon {
		return files.ResolveInDaemon(os.Environ())
	}
	if e.Run != nil {
		return e.Run.Files.WithSharingOf(files.User).Resolve()
	}
	return files.Resolve()
}

// syncLater leaves the network to a process of its own, which outlives a hook and holds up no call.
func syncLater() { _ = startDetached(ownCommand("sync")) }
