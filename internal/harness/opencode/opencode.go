// Package opencode attaches the guard to opencode, through the plugin in the folder of that name.
package opencode

import (
	"path/filepath"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
)

const name = "opencode"

// Harness is opencode.
type Harness struct{}

// Name implements harness.Harness.
func (Harness) Name() string { return name }

// Program implements harness.Harness.
func (Harness) Program() string { return name }

// Found implements harness.Harness.
func (Harness) Found() bool { return harness.Present(configDir(), client()) }

// client returns the path of the installed program, or "".
func client() string { return harness.FirstProgram(name, harness.InHome(".opencode", "bin", name)) }

// configDir follows the XDG layout, as opencode does on every system.
func configDir() string { return filepath.Join(harness.Folder("XDG_CONFIG_HOME", ".config"), name) }

func dataDir() string { return filepath.Join(harness.Folder("XDG_DATA_HOME", ".local", "share"), name) }

// Settings implements harness.Harness. opencode's files set no variables.
func (Harness) Settings() []config.Layer { return nil }

// ProtectedPaths implements harness.Harness. The folders themselves are left out, as opencode writes into them when it starts.
func (Harness) ProtectedPaths() []string {
	patterns := []string{"**/opencode.json", "**/opencode.jsonc", filepath.Join(configDir(), "config.json")}
	for _, file := range []string{"opencode.json", "opencode.jsonc"} {
		patterns = append(patterns, filepath.Join(configDir(), file))
	}
	for _, code := range []string{"plugin", "plugins", "tool", "tools"} {
		patterns = append(patterns, ".opencode/"+code, "**/.opencode/"+code+"/**", filepath.Join(configDir(), code))
	}
	return patterns
}

// Process implements harness.Harness.
func (Harness) Process() harness.Process {
	return harness.Process{Folder: configDir(), Lacks: guard.Lacks{Dialog: true, PlanWindows: true}}
}
