// Package codex attaches the guard to Codex CLI, through command hooks and the transcripts that Codex writes.
package codex

import (
	"context"
	"path/filepath"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/hookfile"
	"agent-guard/internal/transport/hook"
)

const name = "codex"

// Harness is Codex CLI.
var Harness = harness.Harness{
	Name:           name,
	Program:        "codex",
	ConfigDir:      configDir,
	KeyVariable:    "CODEX_API_KEY",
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

func configDir() string { return harness.Folder("CODEX_HOME", ".codex") }

func hooksPath() string { return filepath.Join(configDir(), "hooks.json") }

// hookEntries must change as seldom as possible, since every change needs the user's trust again.
func hookEntries(binary string) map[string]any {
	entries := map[string]any{}
	for _, event := range []string{
		"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart", "SubagentStop",
		"PreCompact", "PostCompact", "Stop", "Interrupt", "SessionEnd",
	} {
		command := map[string]any{"type": "command", "command": hookfile.Command(binary, "codex", "")}
		switch event {
		case "UserPromptSubmit":
			command["command"] = hookfile.Command(binary, "codex", `{"systemMessage":"`+hookfile.NotAnswering+`"}`)
			fallthrough
		case "PreToolUse":
			command["timeout"] = hook.Timeout.Seconds()
		case "Interrupt", "SessionEnd":
			// The most that Codex allows these.
			command["timeout"] = 3
		}
		entries[event] = map[string]any{"hooks": []any{command}}
	}
	return entries
}

// Trusting the hooks is left to the user.
func installGuard(_ context.Context, binary string) (changed bool, err error) {
	return hookfile.Set(hooksPath(), hookEntries(binary))
}

func uninstallGuard() (changed bool, err error) { return hookfile.Set(hooksPath(), nil) }

func installed() bool { return hookfile.Binary(hooksPath()) != "" }

func protectedPaths() []string {
	return []string{
		".codex/config.toml", ".codex/hooks.json", ".codex/hooks", ".codex/rules", "**/.codex/config.toml", "**/.codex/hooks.json",
		hooksPath(), filepath.Join(configDir(), "config.toml"), filepath.Join(configDir(), "rules"),
	}
}
