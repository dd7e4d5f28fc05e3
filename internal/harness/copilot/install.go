package copilot

import (
	"path/filepath"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/install"
	"agent-guard/internal/sys/jsonscan"
	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/transport/hook"
)

var commandHooks = install.Hooks{
	Harness:    name,
	Path:       hooksPath,
	Blank:      "{\n  \"version\": 1\n}\n",
	Ungrouped:  true,
	CommandKey: "bash",
	WindowsKey: "powershell",
	TimeoutKey: "timeoutSec",
	NamesEvent: true,
	Events: []install.Event{
		{Name: sessionStart},
		{Name: promptSubmitted, Timeout: hook.Timeout, Warning: `{"type":"progress","message":"%s"}`},
		{Name: beforeTool, Timeout: hook.Timeout},
		{Name: permissionRequest},
		{Name: afterTool},
		{Name: afterFailure},
		{Name: agentStart},
		{Name: agentStop},
		{Name: turnStop},
		{Name: sessionEnd},
	},
}

func hooksPath() string { return filepath.Join(configDir(), "hooks", "agent-guard.json") }

func checkSettings() (findings []harness.Finding) {
	for _, path := range []string{
		hooksPath(), filepath.Join(configDir(), "settings.json"),
		".github/copilot/settings.json", ".github/copilot/settings.local.json",
	} {
		if jsonscan.Field(textfile.ReadJSON(path), "disableAllHooks").Bool() {
			findings = append(findings, harness.Finding{
				Problem: path + " sets disableAllHooks, which can turn the guard off",
				Fix:     "remove that setting",
			})
		}
	}
	return findings
}
