package claudecode

import (
	"context"
	"path/filepath"

	"agent-guard/internal/harness/hookfile"
	"agent-guard/internal/transport/hook"
)

func settingsPath() string { return filepath.Join(configDir(), "settings.json") }

func hookEntries(binary string) map[string]any {
	entries := map[string]any{}
	for _, event := range []string{
		"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "SubagentStart", "SubagentStop", "Stop", "SessionEnd",
	} {
		command := map[string]any{"type": "command", "command": hookfile.Command(binary, "claude-code", "")}
		if event == "UserPromptSubmit" {
			command["command"] = hookfile.Command(binary, "claude-code", `{"systemMessage":"`+hookfile.NotAnswering+`"}`)
		}
		if event == "UserPromptSubmit" || event == "PreToolUse" {
			command["timeout"] = hook.Timeout.Seconds()
		}
		entries[event] = map[string]any{"hooks": []any{command}}
	}
	return entries
}

// InstallHooks is Install for the command hooks.
func installHooks(_ context.Context, binary string) (changed bool, err error) {
	return hookfile.Set(settingsPath(), hookEntries(binary))
}
