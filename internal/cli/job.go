package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/job"
	"agent-guard/internal/job/ledger"
)

func jobCommand() *cli.Command {
	return &cli.Command{
		Name: "job", Usage: "account for unattended runs", Action: helpOrUnknown,
		Commands: slices.Concat([]*cli.Command{
			initCommand(), listCommand(), logCommand(), checkCommand(), restoreCommand(),
		}, scheduleCommands(), []*cli.Command{
			{
				Name: "start", ArgsUsage: "[NAME]", Usage: "begin a run from inside an agent, or print HALT",
				Flags: limitFlags(), DisableSliceFlagSeparator: true, Action: haltOnFailure(withEngine(startJob)),
				OnUsageError: func(_ context.Context, _ *cli.Command, err error, _ bool) error { return startError(err) },
			},
			{
				Name: "note", ArgsUsage: "[--job NAME] TEXT", Usage: "add a note to the open run", HideHelpCommand: true,
				SkipFlagParsing: true, Action: withJobError(noteJob),
			},
			{
				Name: "finish", ArgsUsage: "[--job NAME] SUMMARY", Usage: "end the open run, and check its scope",
				HideHelpCommand: true, SkipFlagParsing: true, Action: withJobError(finishJob),
			},
			{
				Name: "prompt", ArgsUsage: "[NAME]", Usage: "print the lines to paste into an agent's instructions",
				Flags: []cli.Flag{jobFlag()}, Before: atMost(1), Action: promptJob,
			},
		}),
	}
}

func jobName(cmd *cli.Command) string { return cmp.Or(cmd.String("job"), cmd.Args().First()) }

func withJobError(action cli.ActionFunc) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error { return jobError(action(ctx, cmd)) }
}

// startError makes a start that failed read like one that was refused: the agent must end its turn either way.
func startError(err error) error {
	if _, refused := errors.AsType[*job.Halt](err); err != nil && !refused {
		fmt.Println("HALT: the run could not be started.")
	}
	return jobError(err)
}

func haltOnFailure(action cli.ActionFunc) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error { return startError(action(ctx, cmd)) }
}

func startJob(ctx context.Context, cmd *cli.Command, e *engine.Engine) error {
	if _, err := atMost(1)(ctx, cmd); err != nil {
		return err
	}
	w, spec, err := specOrReport(cmd, jobName(cmd))
	if err != nil {
		return err
	}
	// An agent that `run` started is in a run already.
	outer, err := w.LoadRun(os.Getenv(config.RunVariable))
	if err == nil && (jobName(cmd) == "" || outer.Spec.Name == spec.Name) {
		return show(cmd, nil, func(p *page) { p.line("Run %s of job %s is open. Go ahead.", outer.ID, outer.Spec.Name) })
	}
	live, err := w.Begin(spec, runOptions(nil))
	if err != nil {
		return err
	}
	attached, err := live.Attach(e, os.Getenv(config.ParentVariable))
	switch {
	case err != nil:
		warn("writes are checked only at the end: %v", err)
	case !attached:
		warn("this is not inside a guarded harness, so writes are checked only at the end")
	}
	return show(cmd, nil, func(p *page) {
		p.line("Run %s of job %s has begun. Go ahead.", live.ID, spec.Name)
		if len(spec.Scope) > 0 {
			p.line("Change only: %s", strings.Join(spec.Scope, ", "))
		}
	})
}

// cutJobFlag takes a leading --job from the arguments. Nothing else is a flag, so that a text may begin with a dash.
func cutJobFlag(args []string) (name string, rest []string) {
	switch {
	case len(args) > 0 && strings.HasPrefix(args[0], "--job="):
		return strings.TrimPrefix(args[0], "--job="), args[1:]
	case len(args) > 1 && args[0] == "--job":
		return args[1], args[2:]
	}
	return "", args
}

// addText adds the arguments, as a note or a summary, to the run in which this process is, or else to the open one.
func addText(cmd *cli.Command, kind string) (*job.Live, error) {
	name, words := cutJobFlag(cmd.Args().Slice())
	text := strings.TrimPrefix(strings.Join(words, " "), "-- ")
	if strings.TrimSpace(text) == "" || text == "--help" || text == "-h" {
		return nil, fmt.Errorf("the text is missing; use: %s %s", cmd.FullName(), cmd.ArgsUsage)
	}
	// The run has saved its job, so a declaration that has been broken since does not keep it from ending.
	w, err := job.Open(".")
	if w == nil {
		return nil, err
	}
	w.Warn = warn
	live, err := w.LoadRun(os.Getenv(config.RunVariable))
	if err != nil || name != "" && live.Spec.Name != name {
		live, err = w.Current(name)
		if err != nil {
			return nil, err
		}
	}
	return live, live.AddText(kind, text)
}

func noteJob(_ context.Context, cmd *cli.Command) error {
	_, err := addText(cmd, ledger.Note)
	return err
}

func finishJob(_ context.Context, cmd *cli.Command) error {
	live, err := addText(cmd, ledger.Summary)
	if err != nil {
		return err
	}
	wrapped, err := live.Wrapped()
	if err != nil {
		return err
	}
	// A wrapper ends the run itself, once its command has exited.
	if !wrapped {
		if err := endRun(live, job.Exit{}); err != nil {
			return err
		}
	}
	return show(cmd, nil, func(p *page) { p.line("Run %s is finished.", live.ID) })
}

// onlyJob returns the named job, or with no name the only declared one.
func onlyJob(cmd *cli.Command) (*job.Workspace, *job.Spec, error) {
	w, err := openWorkspace(".")
	if err != nil {
		return nil, nil, err
	}
	name := jobName(cmd)
	if name == "" && len(w.Declared) > 1 {
		return nil, nil, usageError("several jobs are declared; name one")
	}
	for declared := range w.Declared {
		name = cmp.Or(name, declared)
	}
	spec, err := w.Job(cmp.Or(name, job.DefaultName))
	return w, spec, err
}

func promptJob(_ context.Context, cmd *cli.Command) error {
	_, spec, err := onlyJob(cmd)
	if err != nil {
		return err
	}
	if err := spec.CheckUnwrapped(); err != nil {
		return err
	}
	path, err := stablePath()
	if err != nil {
		return err
	}
	// The agent may be on another machine, where only the bare name means anything.
	binary := typed(path)
	startFlags := "--job " + spec.Name
	if spec.Declared {
		startFlags += " --declared"
	}
	return show(cmd, nil, func(p *page) {
		p.line("Before anything else, run this in the repository: %s job start %s", binary, startFlags)
		p.line("If it prints a line that begins with HALT, or fails, end your turn at once and do nothing else.")
		if len(spec.Scope) > 0 {
			p.line("Change only these paths: %s", strings.Join(spec.Scope, ", "))
		}
		p.line("Record each decision worth knowing with: %s job note --job %s 'TEXT'", binary, spec.Name)
		p.line("Last of all, even if the work failed, run: %s job finish --job %s 'ONE-LINE SUMMARY'", binary, spec.Name)
	})
}
