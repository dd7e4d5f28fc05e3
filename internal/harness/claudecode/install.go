package claudecode

import (
	"embed"
	"path/filepath"

	"agent-guard/internal/harness/install"
	"agent-guard/internal/transport/hook"
	"agent-guard/internal/transport/shim"
)

//go:embed mod/.claude-plugin/plugin.json mod/hooks
var modFiles embed.FS

var mod = install.Plugin{
	Noun:        "mod",
	Dir:         modDir,
	Foreign:     "SKILL.md",
	ForeignNoun: "skill",
	Sources:     modSources,
	SourceDir:   "hooks",
	Entry:       "hooks/binary.ts",
	EntryHead:   "export const BINARY: string = ",
	Trigger:     ".claude-plugin/plugin.json",
}

func modSources() []install.Source {
	return []install.Source{{Files: modFiles, From: "mod"}, {Files: shim.Files, To: "hooks"}}
}

// modDir is a folder from which the client loads a plugin by itself.
func modDir() string { return filepath.Join(configDir(), "skills", "agent-guard") }

// commandHooks are for the clients and hosts that run no mods.
var commandHooks = install.Hooks{
	Harness: name,
	Path:    settingsPath,
	// The default is Git Bash, but only where that is installed.
	WindowsFields: map[string]any{"shell": "powershell"},
	Events: []install.Event{
		{Name: "SessionStart"},
		{Name: "UserPromptSubmit", Timeout: hook.Timeout, Warning: install.SystemMessage},
		{Name: "PreToolUse", Timeout: hook.Timeout},
		{Name: "PostToolUse"},
		{Name: "PostToolUseFailure"},
		{Name: "SubagentStart"},
		{Name: "SubagentStop"},
		{Name: "Stop"},
		{Name: "SessionEnd"},
	},
}

func settingsPath() string { return filepath.Join(configDir(), "settings.json") }
