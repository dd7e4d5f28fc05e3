// Package codex attaches the guard to Codex CLI, through command hooks and the transcripts that Codex writes.
package codex

import (
	"context"
	"os"
	"path/filepath"

	"agent-guard/internal/config"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/hookfile"
	"agent-guard/internal/transport/hook"
)

// Harness is Codex CLI.
type Harness struct{}

// Name implements harness.Harness.
func (Harness) Name() string { return "codex" }

// Program implements harness.Harness.
func (Harness) Program() string { return "codex" }

// Found implements harness.Harness.
func (h Harness) Found() bool { return harness.Present(configDir(), h.Program()) }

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

// Install implements harness.Harness. Trusting the hooks is left to the user.
func (Harness) Install(_ context.Context, binary string) (changed bool, err error) {
	return hookfile.Set(hooksPath(), hookEntries(binary))
}

// Uninstall implements harness.Harness.
func (Harness) Uninstall() (changed bool, err error) { return hookfile.Set(hooksPath(), nil) }

// Installed implements harness.Harness.
func (Harness) Installed() bool { return hookfile.Binary(hooksPath()) != "" }

// Settings implements harness.Harness. Codex has no place for a hook's variables.
func (Harness) Settings() []config.Layer { return nil }

// ProtectedPaths implements harness.Harness.
func (Harness) ProtectedPaths() []string {
	return []string{
		".codex/config.toml", ".codex/hooks.json", ".codex/hooks", ".codex/rules", "**/.codex/config.toml", "**/.codex/hooks.json",
		hooksPath(), filepath.Join(configDir(), "config.toml"), filepath.Join(configDir(), "rules"),
	}
}

// Process implements harness.Harness. Of the key's variable it looks only at whether it is set.
func (Harness) Process() harness.Process {
	return harness.Process{Folder: configDir(), HasAPIKey: os.Getenv("CODEX_API_KEY") != ""}
}
