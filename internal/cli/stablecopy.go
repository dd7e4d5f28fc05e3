package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"mvdan.cc/sh/v3/syntax"

	"agent-guard/internal/guard"
	"agent-guard/internal/stable"
	"agent-guard/internal/transport/bridge"
)

// pluginBinary returns this program's path, and whether it is part of a plugin from a marketplace.
func pluginBinary() (self string, inPlugin bool) {
	self, err := os.Executable()
	return self, err == nil && stable.InPlugin(self)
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
	if !command.ByPerson {
		return guard.ErrNotAPerson
	}
	if argument != "" {
		return errors.New("`/agent-guard install` takes no argument; for a harness, run `agent-guard install` in a shell")
	}
	self, inPlugin := pluginBinary()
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
		p.line("%s is from another install, and was left as it is.", fromHome(rival))
		p.line("Upgrade it in the way that it was installed, or remove it and try again.")
		return nil
	}
	if _, err := kept.Update(binary); err != nil {
		return err
	}
	if err := kept.AddLink(); err != nil {
		return err
	}
	p.line("%s is version %s, and follows the plugin's updates.", fromHome(kept.Link), stable.Version(kept.Path))
	if !kept.IsOnPath() {
		p.line("Its folder is not on your PATH. %s", pathAdvice(filepath.Dir(kept.Link)))
	}
	return nil
}

// pathAdvice says how to add a folder to the PATH of the person's shell.
func pathAdvice(dir string) string {
	// Only a control character cannot be quoted.
	quoted, _ := syntax.Quote(dir, syntax.LangPOSIX)
	file := "your shell's start-up file"
	switch filepath.Base(os.Getenv("SHELL")) {
	case "fish":
		return fmt.Sprintf("Run `fish_add_path %s`.", quoted)
	case "zsh":
		file = "~/.zshrc"
	}
	return fmt.Sprintf("Add `export PATH=%s:\"$PATH\"` to %s, and open a new terminal.", quoted, file)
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
	files := fromHome(filepath.Dir(kept.Path))
	if kept.IsLinked() {
		files += " and " + fromHome(kept.Link)
	}
	return "The copy of the plugin's binary stays, since a job may need it. To remove it, delete " + files + "."
}
