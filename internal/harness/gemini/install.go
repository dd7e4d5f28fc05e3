package gemini

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"

	"agent-guard/internal/config"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/hookfile"
	"agent-guard/internal/sys/jsonscan"
	"agent-guard/internal/transport/hook"
)

// hookName is what the client's /hooks command calls the guard.
const hookName = "agent-guard"

func hookEntries(binary string) map[string]any {
	// In GitHub Actions the client gives a hook only the variables that its entry names. It fills these in.
	env := map[string]string{}
	for _, name := range []string{config.RunVariable, config.ParentVariable, "XDG_CONFIG_HOME", "XDG_STATE_HOME"} {
		env[name] = "${" + name + ":-}"
	}
	entries := map[string]any{}
	for _, event := range []string{"SessionStart", "BeforeAgent", "BeforeModel", "BeforeTool", "AfterTool", "PreCompress", "AfterAgent", "SessionEnd"} {
		command := map[string]any{"name": hookName, "type": "command", "command": hookfile.Command(binary, "gemini", ""), "env": env}
		entry := map[string]any{"hooks": []any{command}}
		switch event {
		case "BeforeAgent":
			command["command"] = hookfile.Command(binary, "gemini", `{"systemMessage":"`+hookfile.NotAnswering+`"}`)
			fallthrough
		case "BeforeModel", "BeforeTool":
			command["timeout"] = hook.Timeout.Milliseconds()
		case "PreCompress":
			// The automatic kind fires before every request, whether or not anything is compressed.
			entry["matcher"] = "manual"
		}
		entries[event] = entry
	}
	return entries
}

func installGuard(_ context.Context, binary string) (changed bool, err error) {
	return hookfile.Set(settingsPath(), hookEntries(binary))
}

func uninstallGuard() (changed bool, err error) { return hookfile.Set(settingsPath(), nil) }

func installed() bool { return hookfile.Binary(settingsPath()) != "" }

func check(context.Context) []harness.Finding {
	findings := append(harness.CheckHooks(settingsPath(), hookEntries, name), harness.CheckSyntax(settingsPath(), true)...)
	for _, path := range slices.Compact([]string{settingsPath(), projectSettingsPath()}) {
		data, _ := os.ReadFile(path)
		data, _ = hujson.Standardize(data)
		switches := jsonscan.Field(data, "hooksConfig").Raw()
		if string(jsonscan.Field(switches, "enabled").Raw()) == "false" {
			findings = append(findings, harness.Finding{Problem: "hooksConfig.enabled is false in " + path, Fix: "remove that setting"})
		}
		disabled := jsonscan.Field(switches, "disabled")
		for range disabled.Items() {
			if disabled.Text() == hookName {
				findings = append(findings, harness.Finding{Problem: "the guard's hooks are disabled in " + path, Fix: "run `/hooks enable " + hookName + "` in Gemini CLI"})
			}
		}
	}
	return findings
}

func projectSettingsPath() string {
	dir, _ := os.Getwd()
	return filepath.Join(dir, ".gemini", "settings.json")
}
