package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/job"
	"agent-guard/internal/sys/platform"
)

const (
	initialPrompt    = "Run the tests. If one fails, mend its cause. If all pass, change nothing."
	initialBudgetUSD = 5
	initialTimeout   = "6h"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", ArgsUsage: "[NAME]", Usage: "declare a nightly job that works on a branch of its own",
		Before: atMost(1), DisableSliceFlagSeparator: true, Action: initJob,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "prompt", Value: initialPrompt, Usage: "the agent's task, as `TEXT`"},
			&cli.StringFlag{Name: "tests", Usage: "the `COMMAND` that the agent may run (default: the project's tests)"},
			&cli.StringSliceFlag{Name: "scope", Usage: "a `PATH` or glob, from the repository's top, that a run may change"},
			&cli.StringFlag{Name: "schedule", Value: "30 3 * * *", Usage: "a cron `EXPRESSION`"},
			&cli.StringFlag{Name: "branch", Usage: "the branch's `NAME` (default: agent-guard/ and the job's name)"},
			&cli.StringFlag{Name: "harness", Usage: "the harness's `NAME` (default: the first that is installed)"},
			&cli.StringFlag{Name: "env-file", Usage: "a `FILE` of NAME=VALUE lines, such as an API key"},
		},
	}
}

func initJob(_ context.Context, cmd *cli.Command) error {
	w, err := openWorkspace(".")
	if err != nil {
		return err
	}
	h, err := harnessForJob(cmd.String("harness"))
	if err != nil {
		return err
	}
	name := cmp.Or(cmd.Args().First(), "nightly")
	prompt := cmd.String("prompt")
	if strings.TrimSpace(prompt) == "" || prompt[0] == '-' {
		return usageError("the prompt must be a text that does not begin with a dash")
	}
	tests := cmp.Or(cmd.String("tests"), w.TestCommand())
	if tests != "" {
		prompt += " The tests run with `" + tests + "`."
	} else {
		warn("the project's test command is not known, so the agent is not allowed one; give it with --tests")
	}
	envFile, err := w.EnvFileToDeclare(cmd.String("env-file"))
	if err != nil {
		return err
	}
	path, added, err := w.Declare(name, job.Declaration{
		Command: h.Job.Command(prompt, tests), Schedule: cmd.String("schedule"), Timeout: initialTimeout,
		Branch: cmp.Or(cmd.String("branch"), job.DefaultBranch(name)), Copy: w.Dependencies(),
		Scope: cmd.StringSlice("scope"), EnvFile: withTilde(envFile), BudgetUSD: initialBudgetUSD,
	})
	if err != nil {
		return err
	}
	if !h.InstalledEverywhere() {
		warn("the job's runs would be unguarded; run `agent-guard install %s` first", h.Name)
	}
	return show(cmd, nil, func(p *page) {
		p.line("Added to %s:", path)
		p.line("")
		for line := range strings.Lines(added) {
			p.line("  %s", strings.TrimSuffix(line, "\n"))
		}
		p.line("")
		p.line("Try it:       agent-guard run --job %s", name)
		p.line("Schedule it:  %s", howToSchedule(name))
	})
}

// harnessForJob returns the named harness, or else the first whose program is installed.
func harnessForJob(name string) (*harness.Harness, error) {
	var names []string
	for _, h := range all.Harnesses() {
		if h.Name == name || name == "" && h.Client() != "" {
			return h, nil
		}
		names = append(names, h.Name)
	}
	if name == "" {
		return nil, errors.New("no harness is installed; name one with --harness: " + strings.Join(names, ", "))
	}
	return nil, usageError("%.40q is not a harness; use one of %s", name, strings.Join(names, ", "))
}

// withTilde undoes a shell's expansion of ~, since the declaration is committed.
func withTilde(path string) string {
	user, _ := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(path, user+string(filepath.Separator)); ok && user != "" {
		return "~/" + filepath.ToSlash(rest)
	}
	return path
}

// howToSchedule returns the usual way to schedule a job on this machine.
func howToSchedule(name string) string {
	switch platform.Name {
	case platform.Windows:
		return fmt.Sprintf("have Task Scheduler start `agent-guard run --job %s` in this folder", name)
	case platform.MacOS:
		return fmt.Sprintf("agent-guard job launchd %s --write", name)
	}
	if _, err := os.Stat("/run/systemd/system"); err == nil {
		return fmt.Sprintf("agent-guard job systemd %s --write", name)
	}
	return "agent-guard job cron " + name
}
