// Package claudecode attaches the guard to Claude Code, through the mod in the folder of that name.
package claudecode

import (
	"path/filepath"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
)

const name = "claude-code"

// Harness is Claude Code.
var Harness = harness.Harness{
	Name:           name,
	Program:        "claude",
	ConfigDir:      configDir,
	ProgramDirs:    programDirs,
	KeyVariable:    "ANTHROPIC_API_KEY",
	DaemonVariable: "CLAUDE_CODE_SESSION_KIND",
	Settings:       settings,
	InstallHooks:   installHooks,
	HookLacks:      guard.Lacks{Dialog: true, RequestGate: true, EndReports: true},
	NewAdapter:     newAdapter,
	ProtectedPaths: protectedPaths,
	Install:        installGuard,
	Uninstall:      uninstallGuard,
	Installed:      installed,
	Check:          check,
	Translate:      translate,
	Transcripts:    listTranscripts,
	ReadTranscript: readTranscript,
}

var programDirs = []string{".local/bin", ".claude/local"}

func configDir() string { return harness.Folder("CLAUDE_CONFIG_DIR", ".claude") }

func protectedPaths() []string {
	return []string{
		".claude/settings.json", ".claude/settings.local.json", "**/.claude/settings.json", "**/.claude/settings.local.json", ".claude/hooks", ".mcp.json",
		filepath.Join(configDir(), "settings.json"), filepath.Join(configDir(), "plugins"), modDir(),
	}
}
