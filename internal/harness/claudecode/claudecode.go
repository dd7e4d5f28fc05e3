// Package claudecode attaches the guard to Claude Code, through the mod in the folder of that name.
package claudecode

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/harness"
)

// Harness is Claude Code.
type Harness struct{}

// Name implements harness.Harness.
func (Harness) Name() string { return "claude-code" }

// Found implements harness.Harness.
func (Harness) Found() bool { return harness.Present(configDir(), Client()) }

// Client returns the path of the installed client, or "".
func Client() string {
	return harness.FirstProgram("claude", harness.InHome(".local", "bin", "claude"), harness.InHome(".claude", "local", "claude"))
}

func configDir() string { return harness.Folder("CLAUDE_CONFIG_DIR", ".claude") }

// Program implements harness.Harness.
func (Harness) Program() string { return "claude" }

// ProtectedPaths implements harness.Harness.
func (Harness) ProtectedPaths() []string {
	return []string{
		".claude/settings.json", ".claude/settings.local.json", "**/.claude/settings.json", "**/.claude/settings.local.json", ".claude/hooks", ".mcp.json",
		filepath.Join(configDir(), "settings.json"), filepath.Join(configDir(), "plugins"), modDir(),
	}
}

// Process implements harness.Harness. Of the key's variable it looks only at whether it is set.
func (Harness) Process() harness.Process {
	const key = "ANTHROPIC_API_KEY="
	return harness.Process{
		Folder:     configDir(),
		HasAPIKey:  slices.ContainsFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, key) && len(pair) > len(key) }),
		FromDaemon: os.Getenv("CLAUDE_CODE_SESSION_KIND") != "",
	}
}
