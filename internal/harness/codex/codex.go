// Package codex attaches the guard to Codex CLI, through command hooks and the transcripts that Codex writes.
package codex

import (
	"path/filepath"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/install"
	"agent-guard/internal/transport/hook"
)

const name = "codex"

// Harness is Codex CLI.
var Harness = harness.Harness{
	Name:           name,
	Program:        name,
	ConfigDir:      configDir,
	KeyVariable:    "CODEX_API_KEY",
	IsDaemon:       isDaemon,
	ProtectedPaths: protectedPaths,
	Job: harness.Job{
		Command:         jobCommand,
		DeniesSilently:  deniesSilently,
		FolderVariables: []string{"CODEX_HOME"},
	},

	Hooks:       &commandHooks,
	HookLacks:   guard.Lacks{Slash: true, RequestGate: true, EndReports: true},
	Server:      &dialogServer,
	Assist:      assist,
	NewAdapter:  newAdapter,
	CheckLoaded: checkLoaded,

	Translate:      translate,
	Transcripts:    listTranscripts,
	ReadTranscript: readTranscript,
	FindNames:      findNames,
	Thrift:         harness.Thrift{CompactAt: compactAt, FreshStart: "/new"},

	Manual: harness.Manual{
		Title: "Codex",
		Page:  "codex.md",
		Asks:  "Yes, but not under `--yolo`",
		Parks: "Yes. Agents need its daemon.",
		Stop:  "Interrupts the turn at the next call, and pauses a goal",
	},
}

// endTimeout is the most that Codex allows the hooks that report an end.
const endTimeout = 3 * time.Second

// commandHooks run only once the user has trusted them in Codex, and every change needs that trust again.
var commandHooks = install.Hooks{
	Harness: name,
	Path:    hooksPath,
	Dialect: install.Standard,
	Events: []install.Event{
		{Name: "SessionStart"},
		{Name: "UserPromptSubmit", Timeout: hook.Timeout, Warning: install.SystemMessage},
		{Name: "PreToolUse", Timeout: hook.Timeout},
		{Name: "PostToolUse"},
		{Name: "SubagentStart"},
		{Name: "SubagentStop"},
		{Name: "PreCompact"},
		{Name: "PostCompact"},
		{Name: "Stop"},
		{Name: "Interrupt", Timeout: endTimeout},
		{Name: "SessionEnd", Timeout: endTimeout},
	},
}

func configDir() string { return harness.Folder("CODEX_HOME", ".codex") }

func hooksPath() string { return filepath.Join(configDir(), "hooks.json") }

func protectedPaths() []string {
	return []string{
		".codex/config.toml", ".codex/hooks.json", ".codex/hooks", ".codex/rules",
		"**/.codex/config.toml", "**/.codex/hooks.json",
		hooksPath(), settingsPath(), filepath.Join(configDir(), "rules"),
	}
}
