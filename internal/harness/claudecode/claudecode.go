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
	ProgramDirs:    []string{".local/bin", ".claude/local"},
	ConfigDir:      configDir,
	KeyVariable:    "ANTHROPIC_API_KEY",
	DaemonVariable: "CLAUDE_CODE_SESSION_KIND",
	ProtectedPaths: protectedPaths,
	Job: harness.Job{
		Command:         jobCommand,
		WasDenied:       wasDenied,
		DeniesSilently:  deniesSilently,
		FolderVariables: []string{"CLAUDE_CONFIG_DIR"},
	},
	Settings: settings,

	Plugin:        &mod,
	Hooks:         &commandHooks,
	HookLacks:     guard.Lacks{Dialog: true, Slash: true, RequestGate: true, EndReports: true, PlanWindows: true},
	NewAdapter:    newAdapter,
	CheckClient:   checkVersion,
	CheckSettings: checkSettings,
	Blocks:        blocks,

	Translate:      translate,
	Transcripts:    listTranscripts,
	ReadTranscript: readTranscript,
	FindNames:      findNames,
	Thrift:         harness.Thrift{CompactAt: compactAt, AgentsOn: agentsOn, FreshStart: "/clear"},

	Manual: harness.Manual{
		Title:      "Claude Code",
		Stop:       "Ends the turn at the next call",
		Unreported: []string{"compactions"},
	},
}

func configDir() string { return harness.Folder("CLAUDE_CONFIG_DIR", ".claude") }

func protectedPaths() []string {
	return []string{
		".claude/settings.json", ".claude/settings.local.json",
		"**/.claude/settings.json", "**/.claude/settings.local.json",
		".claude/hooks", ".mcp.json",
		settingsPath(), filepath.Join(configDir(), "plugins"), modDir(),
	}
}
