package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/urfave/cli/v3"
	"mvdan.cc/sh/v3/syntax"

	"agent-guard/internal/engine"
	"agent-guard/internal/harness"
	"agent-guard/internal/stable"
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
	if err := offerCommand(cmd); err != nil {
		return err
	}
	return eachHarness(cmd, chosen, func(p *page, h *harness.Harness) error {
		changed, err := h.Install(ctx, binary, cmd.Bool("hooks"))
		if err != nil {
			return err
		}
		findings := h.Check(ctx)
		switch {
		case len(findings) > 0:
			p.line("%s: installed, but see below.", h.Name)
		case !changed:
			p.line("%s: already installed.", h.Name)
		default:
			p.line("%s: installed. Sessions that start from now on are guarded.", h.Name)
		}
		if note := standInNote(h); note != "" {
			p.styled(yellow, "  note: %s", note)
		}
		for _, note := range marketplaceNotes(h) {
			p.styled(yellow, "  note: %s", note)
		}
		writeFindings(p, findings)
		return nil
	})
}

// offerCommand does for a person who runs a plugin's binary in a shell what /agent-guard install does.
func offerCommand(cmd *cli.Command) (err error) {
	self, inPlugin := pluginBinary()
	if !inPlugin {
		return nil
	}
	if e, err := openEngine(shellSettings()); err != nil || requirePerson(e) != nil {
		return err
	}
	showErr := show(cmd, nil, func(p *page) { err = putOnPath(p, self) })
	return errors.Join(err, showErr)
}

// marketplaceNotes say that a harness has its plugin from a marketplace, and what follows from that.
func marketplaceNotes(h *harness.Harness) []string {
	plugin := h.FromMarketplace()
	if plugin == nil || !plugin.Prevails {
		return nil
	}
	note := fmt.Sprintf("%s has version %s of the guard from a marketplace", h.Manual.Title, plugin.Version)
	if !plugin.Everywhere {
		note += ", for this project"
	}
	if plugin.Version != version {
		note += ", and uses that in place of this version, " + version
	}
	notes := []string{note + "."}
	if isStableCopy() && stable.IsOlder(version, plugin.Version) {
		notes = append(notes, "To update this command, run `"+typed(plugin.Launcher)+" install`.")
	}
	if !h.InstalledEverywhere() {
		notes = append(notes, "Sessions in any other folder are unguarded, also in a subfolder or a job's worktree. "+
			"`agent-guard install "+h.Name+"` guards them all.")
	}
	return notes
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
	err = eachHarness(cmd, chosen, func(p *page, h *harness.Harness) error {
		changed, err := h.Uninstall()
		const stays = "the plugin from the marketplace stays until you run"
		switch plugin := h.FromMarketplace(); {
		case plugin != nil && changed:
			p.line("%s: uninstalled, but %s `%s`.", h.Name, stays, plugin.Removal)
		case plugin != nil:
			p.line("%s: %s `%s`.", h.Name, stays, plugin.Removal)
		case changed:
			p.line("%s: uninstalled.", h.Name)
		case err == nil:
			p.line("%s: was not installed.", h.Name)
		}
		return err
	})
	if removal := copyRemoval(); err == nil && removal != "" && !cmd.Args().Present() {
		return show(cmd, nil, func(p *page) { p.line("%s", removal) })
	}
	return err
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

// stablePath is this binary's name on the PATH, if it has one: that link survives a package manager's upgrade. The
// stable copy keeps its own name, so that its hooks do not change with the PATH.
func stablePath() (string, error) {
	self, err := lastingBinary()
	if err != nil {
		return "", err
	}
	if kept, err := stable.Find(); err == nil && kept.Is(self) {
		return kept.Path, nil
	}
	if onPath, ok := nameOnPath(self); ok {
		return filepath.Abs(onPath)
	}
	return self, nil
}

// nameOnPath reports whether the PATH leads to the binary, and by which name.
func nameOnPath(binary string) (string, bool) {
	onPath, err := exec.LookPath("agent-guard")
	return onPath, err == nil && stable.SameFile(onPath, binary)
}

// typed is a binary of the guard's as one would type it in a shell.
func typed(binary string) string {
	if _, ok := nameOnPath(binary); ok {
		return "agent-guard"
	}
	// Only a null byte cannot be quoted.
	quoted, _ := syntax.Quote(binary, syntax.LangBash)
	return quoted
}
