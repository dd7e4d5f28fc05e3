package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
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

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", ArgsUsage: "[--] [COMMAND...]", Usage: "run a command unattended, under a cap, a scope and a ledger",
		Flags: limitFlags(), DisableSliceFlagSeparator: true, StopOnNthArg: new(1), HideHelpCommand: true,
		OnUsageError: func(_ context.Context, _ *cli.Command, err error, _ bool) error { return jobError(err) },
		Action:       func(_ context.Context, cmd *cli.Command) error { return jobError(runJob(cmd)) },
	}
}

// jobError keeps the guard's own failures apart from the exit codes of the command that it runs.
func jobError(err error) error {
	if err == nil {
		return nil
	}
	if halt, ok := errors.AsType[*job.Halt](err); ok {
		fmt.Println(textfile.Plain(halt.Error()) + ".")
		return exitError{code: job.ExitRefused}
	}
	// An exit without a cause is a run's own result.
	if exit, ok := errors.AsType[exitError](err); ok && exit.cause == nil {
		return err
	}
	return exitError{code: job.ExitGuardFailed, cause: err}
}

func runJob(cmd *cli.Command) error {
	w, spec, err := specOrReport(cmd, cmd.String("job"))
	if err != nil {
		return err
	}
	if cmd.Args().Present() {
		// A command that is typed runs in the current folder, and not in that of the declaration.
		spec.Command = cmd.Args().Slice()
		spec.WorkDir = ""
	}
	if len(spec.Command) == 0 {
		err := fmt.Errorf("job %s has no command; give one after --, or declare it in %s", spec.Name, config.RepositoryFile)
		if !spec.Declared {
			err = fmt.Errorf("%w; `agent-guard job list` shows the jobs and their folders", err)
		}
		reportIfKnown(w, spec.Name, err)
		return err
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

// endRun ends a run, and returns its exit code as an error unless that is 0.
func endRun(live *job.Live, exit job.Exit) error {
	run, err := live.End(exit)
	if err != nil {
		return err
	}
	// End has announced every other outcome.
	if isTerminal(os.Stderr) && (run.Outcome == job.OK || run.Outcome == job.Failed) {
		changed := words.Count(len(run.Changes), "path", "paths") + " changed"
		if run.Branch != "" {
			changed += ", committed on " + run.Branch
		}
		warn("job %s: %s; %s; %s", run.Job, run.Outcome, changed, run.Spend())
	}
	if *run.Exit == 0 {
		return nil
	}
	return exitError{code: *run.Exit}
}

func runOptions(wrapper *guard.Process) job.Options {
	o := job.Options{Wrapper: wrapper, Files: config.ReadFiles()}
	for _, h := range all.Harnesses() {
		o.ProtectedPaths = append(o.ProtectedPaths, h.ProtectedPaths()...)
		o.Variables = append(o.Variables, h.Job.Variables...)
		o.Programs = append(o.Programs, h.Program)
	}
	return o
}

// openWorkspace is job.Open for a command. If only the declarations are at fault, it returns the workspace too.
func openWorkspace(dir string) (*job.Workspace, error) {
	w, err := job.Open(dir)
	if w != nil {
		w.Warn = warn
		w.Shared = engine.New("", shellSettings()).Shared
	}
	return w, err
}
