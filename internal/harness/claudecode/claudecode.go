// Package claudecode attaches the guard to Claude Code, through the mod in the folder of that name.
package claudecode

import (
	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
)

const (
	name    = "claude-code"
	program = "claude"
)

var programDirs = []string{".local/bin", ".claude/local"}

// Harness is Claude Code.
var Harness = harness.Harness{
	Name:           name,
	Program:        program,
	ProgramDirs:    programDirs,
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
	Marketplace:   marketplacePlugin,
	Hooks:         &commandHooks,
	HookLacks:     guard.Lacks{Dialog: true, Slash: true, RequestGate: true, EndReports: true, PlanWindows: true},
	NewAdapter:    newAdapter,
	CheckClient:   checkVersion,
	CheckSettings: checkSettings,
	CheckLoaded:   checkMarketplaceLoads,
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
	paths := []string{
		".claude/settings.json", ".claude/settings.local.json",
		"**/.claude/settings.json", "**/.claude/settings.local.json",
		".claude/hooks", ".mcp.json",
		settingsPath(), pluginsDir(), modDir(),
	}
	if m, ok := findMarketplaceInstall(); ok {
		paths = append(paths, m.root)
	}
	return paths
}
