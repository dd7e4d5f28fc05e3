// Package copilot attaches the guard to GitHub Copilot CLI, through its command hooks.
package copilot

import (
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/config"
	"agent-guard/internal/harness"
	"agent-guard/internal/sys/proc"
)

// Harness is GitHub Copilot CLI.
type Harness struct{}

// Name implements harness.Harness.
func (Harness) Name() string { return "copilot" }

// Program implements harness.Harness.
func (Harness) Program() string { return "copilot" }

// Found implements harness.Harness.
func (h Harness) Found() bool { return harness.Present(configDir(), h.Program()) }

func configDir() string { return harness.Folder("COPILOT_HOME", ".copilot") }

// Settings implements harness.Harness. The guard reads none from Copilot's files.
func (Harness) Settings() []config.Layer { return nil }

// ProtectedPaths implements harness.Harness. Copilot also reads a repository's hooks for Claude Code.
func (Harness) ProtectedPaths() []string {
	patterns := []string{
		".github/hooks", ".github/extensions", ".github/copilot/settings.json", ".github/copilot/settings.local.json", ".github/mcp.json",
		".mcp.json", ".claude/settings.json", ".claude/settings.local.json",
	}
	for _, name := range []string{"hooks", "extensions", "installed-plugins", "settings.json", "mcp-config.json"} {
		patterns = append(patterns, filepath.Join(configDir(), name))
	}
	return patterns
}

// Process implements harness.Harness.
func (Harness) Process() harness.Process { return harness.Process{Folder: configDir()} }

// attended reports whether a Copilot process shows its terminal interface. No payload tells.
func attended(pid int) bool {
	// Input that is piped in is run as a prompt.
	if typed, known := proc.OnTerminal(pid, 0); known && !typed {
		return false
	}
	return !slices.ContainsFunc(proc.Args(pid), func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains([]string{"-p", "-sp", "--prompt", "--acp", "--server", "--headless"}, flag)
	})
}
