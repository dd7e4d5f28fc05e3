// Package opencodebase is what opencode and its forks share: the plugin, the tools, and the reader of the database.
// What the comments here say of opencode holds for each of them.
package opencodebase

import (
	"os"
	"path/filepath"
	"strings"

	"agent-guard/internal/harness"
)

// Program is opencode, or a fork of it.
type Program struct {
	// Name is that of its command, its folders and its database. In capitals it begins the names of its variables.
	Name string
	// Dirs is where its installer may put the command, below the user's home.
	Dirs []string
	// SettingsNames are those of its files of settings, without .json or .jsonc.
	SettingsNames []string
	// ProjectDirs are the folders of a project from which it loads code.
	ProjectDirs []string
}

// ConfigDir follows the XDG layout, as opencode does on every system.
func (p *Program) ConfigDir() string {
	return filepath.Join(harness.Folder("XDG_CONFIG_HOME", ".config"), p.Name)
}

func (p *Program) dataDir() string {
	return filepath.Join(harness.Folder("XDG_DATA_HOME", ".local", "share"), p.Name)
}

// Variable returns the name of the program's variable that ends in this way.
func (p *Program) Variable(ending string) string { return strings.ToUpper(p.Name) + "_" + ending }

// ProtectedPaths leaves out the folders themselves, as opencode writes into them when it starts.
func (p *Program) ProtectedPaths() []string {
	own := p.ConfigDir()
	patterns := []string{filepath.Join(own, "config.json")}
	for _, extension := range []string{".json", ".jsonc"} {
		for _, name := range p.SettingsNames {
			patterns = append(patterns, "**/"+name+extension, filepath.Join(own, name+extension))
		}
		patterns = append(patterns, filepath.Join(own, "tui"+extension))
	}
	for _, code := range []string{"plugin", "plugins", "tool", "tools"} {
		patterns = append(patterns, filepath.Join(own, code))
		for _, dir := range p.ProjectDirs {
			patterns = append(patterns, dir+"/"+code, "**/"+dir+"/"+code+"/**")
		}
	}
	return patterns
}

// CheckSettings finds the variable that turns the guard off.
func (p *Program) CheckSettings() []harness.Finding {
	variable := p.Variable("PURE")
	if pure := os.Getenv(variable); pure == "1" || strings.EqualFold(pure, "true") {
		return []harness.Finding{{Problem: variable + " is set, which turns plugins off", Fix: "unset that variable"}}
	}
	return nil
}

// WasDenied reports whether a failed call's output says that it was not permitted.
func WasDenied(output string) bool { return strings.HasPrefix(output, "The user rejected permission") }
