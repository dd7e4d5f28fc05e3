package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/engine"
	"agent-guard/internal/harness"
)

func installCommand() *cli.Command {
	return &cli.Command{
		Name:      "install",
		ArgsUsage: "[HARNESS...]",
		Usage:     "hook into the named harnesses, or all that are found (" + harnessNames() + ")",
		Flags:     []cli.Flag{&cli.BoolFlag{Name: "hooks", Usage: "for claude-code, use command hooks instead of the mod"}},
		Action:    runInstall,
	}
}

func runInstall(ctx context.Context, cmd *cli.Command) error {
	chosen, err := chooseHarnesses(cmd.Args().Slice(), (*harness.Harness).Found)
	if err != nil {
		return err
	}
	if len(chosen) == 0 {
		return fmt.Errorf("no harness was found; install one, or name it: %s", harnessNames())
	}
	binary, err := stablePath()
	if err != nil {
		return err
	}
	return eachHarness(cmd, chosen, func(p *page, h *harness.Harness) error {
		changed, err := h.Install(ctx, binary, cmd.Bool("hooks"))
		if err != nil {
			return err
		}
		findings := h.Check(ctx)
		switch {
		case !changed:
			p.line("%s: already installed.", h.Name)
		case len(findings) > 0:
			p.line("%s: installed, but see below.", h.Name)
		default:
			p.line("%s: installed. Sessions that start from now on are guarded.", h.Name)
		}
		if note := standInNote(h); note != "" {
			p.styled(yellow, "  note: %s", note)
		}
		writeFindings(p, findings)
		return nil
	})
}

func uninstallCommand() *cli.Command {
	return &cli.Command{
		Name:      "uninstall",
		ArgsUsage: "[HARNESS...]",
		Usage:     "unhook from the named harnesses, or from all",
		Action:    withEngine(runUninstall),
	}
}

func runUninstall(_ context.Context, cmd *cli.Command, e *engine.Engine) error {
	chosen, err := chooseHarnesses(cmd.Args().Slice(), func(*harness.Harness) bool { return true })
	if err != nil {
		return err
	}
	if err := requirePerson(e); err != nil {
		return err
	}
	return eachHarness(cmd, chosen, func(p *page, h *harness.Harness) error {
		changed, err := h.Uninstall()
		if changed {
			p.line("%s: uninstalled.", h.Name)
		} else if err == nil {
			p.line("%s: was not installed.", h.Name)
		}
		return err
	})
}

// eachHarness goes on to the next harness when one fails.
func eachHarness(cmd *cli.Command, chosen []*harness.Harness, do func(*page, *harness.Harness) error) error {
	var failed error
	for _, h := range chosen {
		var doErr error
		showErr := show(cmd, nil, func(p *page) { doErr = do(p, h) })
		if err := errors.Join(doErr, showErr); err != nil {
			warn("%s: %v", h.Name, err)
			failed = errReported
		}
	}
	return failed
}

// stablePath is this binary's name on the PATH, if it has one: that link survives a package manager's upgrade.
func stablePath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if onPath, err := exec.LookPath("agent-guard"); err == nil {
		a, errA := os.Stat(onPath)
		b, errB := os.Stat(self)
		if errA == nil && errB == nil && os.SameFile(a, b) {
			return filepath.Abs(onPath)
		}
	}
	return self, nil
}
