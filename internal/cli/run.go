package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/job"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/words"
)

func jobFlag() cli.Flag { return &cli.StringFlag{Name: "job", Usage: "the job's `NAME`"} }

// boundFlags are what `run` and `job start` take besides a declaration.
func boundFlags() []cli.Flag {
	return []cli.Flag{
		jobFlag(),
		&cli.StringSliceFlag{Name: "max-runs", Usage: "a `CAP` such as 3/day or 20/month (default: 50/day)"},
		&cli.StringSliceFlag{Name: "scope", Usage: "a `PATH` or glob that the run may change (default: all that is not protected)"},
		&cli.StringSliceFlag{Name: "exempt", Usage: "a `PATH` or glob, such as build output, that is neither checked nor committed"},
		&cli.StringFlag{Name: "timeout", Usage: "end the run after this `SPAN` (default: 2h)"},
		&cli.BoolFlag{Name: "commit", Usage: "commit the run's changes with its ledger"},
		&cli.BoolFlag{Name: "declared", Usage: "fail unless the job is declared here"},
		&cli.StringSliceFlag{Name: "set", Usage: "any other key of a job, or a setting to tighten, as `NAME=VALUE`"},
	}
}

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", ArgsUsage: "[--] [COMMAND...]", Usage: "run a command unattended, under a cap, a scope and a ledger",
		Flags: boundFlags(), DisableSliceFlagSeparator: true, StopOnNthArg: new(1), HideHelpCommand: true,
		OnUsageError: func(_ context.Context, _ *cli.Command, err error, _ bool) error { return jobError(err) },
		Action:       func(_ context.Context, cmd *cli.Command) error { return jobError(runJob(cmd)) },
	}
}

// jobError keeps the guard's own failures apart from the exit codes of the command that it runs.
func jobError(err error) error {
	if halt, ok := errors.AsType[*job.Halt](err); ok {
		fmt.Println(textfile.Plain(halt.Error()) + ".")
		return exitError{code: job.ExitRefused}
	} else if exit, ok := errors.AsType[exitError](err); err == nil || ok && exit.cause == nil {
		return err
	}
	return exitError{job.ExitGuardFailed, err}
}

func runJob(cmd *cli.Command) error {
	w, spec, err := specFromFlags(cmd, cmd.String("job"))
	if err != nil {
		return err
	}
	if cmd.Args().Present() {
		spec.Command, spec.Dir = cmd.Args().Slice(), ""
	} else if len(spec.Command) == 0 {
		return fmt.Errorf("job %s has no command; give one after --, or declare it in %s", spec.Name, config.RepositoryFile)
	}
	// Output that nobody reads any more must not end the run before its record is made.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	self, _ := proc.Find(os.Getpid())
	live, err := w.Begin(spec, runOptions(&self))
	if err != nil {
		return err
	}
	signals := make(chan os.Signal, 4)
	for _, s := range job.Signals {
		// Under nohup, a hang-up stays ignored.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	return endRun(live, live.Execute(signals))
}

func endRun(live *job.Live, exit job.Exit) error {
	run, err := live.End(exit)
	if err != nil {
		return err
	}
	if isTerminal(os.Stderr) && (run.Outcome == job.OK || run.Outcome == job.Failed) {
		warn("job %s: %s; %s changed; %s", run.Job, run.Outcome, words.Count(len(run.Changes), "path", "paths"), run.Spend())
	}
	if *run.Exit == 0 {
		return nil
	}
	return exitError{code: *run.Exit}
}

func runOptions(wrapper *guard.Process) job.Options {
	o := job.Options{Wrapper: wrapper, Files: config.ReadFiles()}
	for _, h := range all.Harnesses() {
		o.ProtectedPaths, o.Programs = append(o.ProtectedPaths, h.ProtectedPaths()...), append(o.Programs, h.Program)
	}
	return o
}

func openWorkspace() (*job.Workspace, error) {
	w, err := job.Open(".")
	if err == nil {
		w.Warn, w.Shared = warn, engine.New("", shellSettings()).Shared
	}
	return w, err
}

// specFromFlags lays the flags over the job's declaration, if it has one.
func specFromFlags(cmd *cli.Command, name string) (*job.Workspace, *job.Spec, error) {
	w, err := openWorkspace()
	if err != nil {
		return nil, nil, err
	}
	spec, err := w.Job(cmp.Or(name, job.DefaultName))
	if err != nil {
		return nil, nil, err
	}
	if !spec.Declared && cmd.Bool("declared") {
		return nil, nil, fmt.Errorf("job %s is not declared in %s; run this in its repository", spec.Name, w.Root)
	} else if !spec.Declared && name != "" && len(w.Declared) > 0 {
		warn("job %s is not among those declared here, so it has only the limits on this command line", spec.Name)
	}
	dir, err := os.Getwd()
	set := func(flag, key string, values ...string) {
		if setErr := w.Set(spec, strings.ToLower(strings.ReplaceAll(key, "-", "_")), values, dir); setErr != nil {
			err = cmp.Or(err, fmt.Errorf("--%s: %w", flag, setErr))
		}
	}
	for _, flag := range []string{"max-runs", "scope", "exempt", "timeout", "commit"} {
		if list, isList := cmd.Value(flag).([]string); cmd.IsSet(flag) && isList {
			set(flag, flag, list...)
		} else if cmd.IsSet(flag) {
			set(flag, flag, fmt.Sprint(cmd.Value(flag)))
		}
	}
	for _, pair := range cmd.StringSlice("set") {
		key, value, hasValue := strings.Cut(pair, "=")
		switch {
		case !hasValue || key == "schedule" || key == "every" || key == "command":
			err = cmp.Or(err, fmt.Errorf("--set takes NAME=VALUE, and %.40q is not one that it can set", pair))
		case key == "notify":
			set("set notify", key, "sh", "-c", value)
		default:
			set("set "+key, key, value)
		}
	}
	if !spec.Declared {
		spec.Schedule.Zone = ""
	}
	return w, spec, err
}
