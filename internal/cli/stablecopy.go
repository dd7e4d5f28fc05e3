package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"agent-guard/internal/guard"
	"agent-guard/internal/stable"
	"agent-guard/internal/sys/platform"
	"agent-guard/internal/transport/bridge"
)

// pluginBinary returns this program's path, and whether it is part of a plugin from a marketplace.
func pluginBinary() (self string, inPlugin bool) {
	self, err := os.Executable()
	return self, err == nil && stable.InPlugin(self)
}

// isStableCopy reports whether this program is the stable copy.
func isStableCopy() bool {
	self, _ := os.Executable()
	kept, err := stable.Find()
	return err == nil && kept.Is(self)
}

// shellCommand is how a person can start this program in a shell, also before it is on their PATH.
func shellCommand() string {
	self, inPlugin := pluginBinary()
	if kept, err := stable.Find(); inPlugin && err == nil && kept.Exists() {
		return typed(kept.Path)
	}
	return typed(self)
}

// lastingBinary returns this program's path or, if that ends with its plugin's next update, the stable copy's.
func lastingBinary() (string, error) {
	self, inPlugin := pluginBinary()
	if !inPlugin {
		return os.Executable()
	}
	kept, err := stable.Find()
	if err == nil {
		_, err = kept.Update(self)
	}
	return kept.Path, err
}

// slashInstall answers /agent-guard install.
func slashInstall(p *page, command bridge.Command, argument string) error {
	self, inPlugin := pluginBinary()
	if !command.ByPerson {
		return fmt.Errorf("%w; in a shell, run `%s install`", guard.ErrNotAPerson, typed(self))
	}
	if argument != "" {
		return errors.New("`/agent-guard install` takes no argument; for a harness, run `agent-guard install` in a shell")
	}
	if !inPlugin {
		p.line("This guard is not from a marketplace, so it has its command already: %s", fromHome(self))
		return nil
	}
	return putOnPath(p, self)
}

// putOnPath gives the person's shell a copy of the plugin's binary, unless it has an agent-guard from elsewhere.
func putOnPath(p *page, binary string) error {
	kept, err := stable.Find()
	if err != nil {
		return err
	}
	if rival := kept.Rival(); rival != "" {
		p.line("%s is from another install, and stays your `agent-guard` command.", fromHome(rival))
		p.line("If you want the plugin's in its place, remove it and run this again.")
		return nil
	}
	if _, err := kept.Update(binary); err != nil {
		return err
	}
	if err := kept.AddLink(); err != nil {
		return fmt.Errorf("the command is at %s, but %s cannot link to it: %w", fromHome(kept.Path), fromHome(kept.Link), err)
	}
	p.line("%s is version %s.", fromHome(kept.Link), stable.Version(kept.Path))
	p.line("After the plugin is updated, your next session at a terminal updates it too.")
	if !kept.IsOnPath() {
		advice, line := pathAdvice()
		p.line("Its folder is not on your PATH. %s:", advice)
		p.line("  %s", line)
	}
	return nil
}

// pathAdvice says how to add the link's folder to the PATH of the person's shell.
func pathAdvice() (advice, line string) {
	file := "your shell's start-up file"
	switch filepath.Base(os.Getenv("SHELL")) {
	case "fish":
		return "Run", "fish_add_path ~/.local/bin"
	case "zsh":
		file = "~/.zshrc"
	case "bash":
		file = "~/.bashrc"
		if platform.Name == platform.MacOS {
			file = "~/.bash_profile"
		}
	}
	return "Add this to " + file + ", and open a new terminal", `export PATH="$HOME/.local/bin:$PATH"`
}

// followUpdate brings the stable copy, if there is one, up to this plugin's version. It returns what to tell the
// person.
func followUpdate() []string {
	self, inPlugin := pluginBinary()
	kept, err := stable.Find()
	if !inPlugin || err != nil || !kept.Exists() {
		return nil
	}
	changed, err := kept.Update(self)
	switch {
	case err != nil:
		return []string{"the agent-guard command was not updated with the plugin: " + err.Error()}
	case changed:
		return []string{"the agent-guard command was updated with the plugin, to " + stable.Version(kept.Path) + "."}
	}
	return nil
}

// copyRemoval says how to delete the stable copy. It is empty if there is none.
func copyRemoval() string {
	kept, err := stable.Find()
	if err != nil || !kept.Exists() {
		return ""
	}
	// Its folder also holds the jobs' worktrees.
	files := fromHome(kept.Path)
	if kept.IsLinked() {
		files += " and " + fromHome(kept.Link)
	}
	return "The copy of the plugin's binary stays, since a job may need it. To remove it, delete " + files + "."
}
