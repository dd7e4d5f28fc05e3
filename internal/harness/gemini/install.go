package gemini

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/install"
	"agent-guard/internal/transport/hook"
)

// hookName is what the client's /hooks command calls the guard.
const hookName = "agent-guard"

var commandHooks = install.Hooks{
	Harness:     name,
	Path:        settingsPath,
	Dialect:     install.Commented,
	TimeoutUnit: time.Millisecond,
	Fields:      hookFields,
	Events: []install.Event{
		{Name: "SessionStart"},
		{Name: "BeforeAgent", Timeout: hook.Timeout, Warning: install.SystemMessage},
		{Name: "BeforeModel", Timeout: hook.Timeout},
		{Name: "BeforeTool", Timeout: hook.Timeout},
		{Name: "AfterTool"},
		// The automatic kind fires before every request, whether or not anything is compressed.
		{Name: "PreCompress", Matcher: "manual"},
		{Name: "AfterAgent"},
		{Name: "SessionEnd"},
	},
}

func hookFields() map[string]any {
	// In GitHub Actions the client gives a hook only the variables that its entry names. It fills these in.
	env := map[string]string{}
	for _, variable := range []string{config.RunVariable, config.ParentVariable, "XDG_CONFIG_HOME", "XDG_STATE_HOME"} {
		env[variable] = "${" + variable + ":-}"
	}
	return map[string]any{"name": hookName, "env": env}
}

func checkSettings() (findings []harness.Finding) {
	project, _ := filepath.Abs(filepath.Join(".gemini", "settings.json"))
	for _, path := range slices.Compact([]string{settingsPath(), project}) {
		settings := readSettings(path)
		if settings.Get("hooksConfig.enabled").Raw == "false" {
			findings = append(findings, harness.Finding{
				Problem: "hooksConfig.enabled is false in " + path,
				Fix:     "remove that setting",
			})
		}
		if slices.Contains(listAt(settings, "hooksConfig.disabled"), hookName) {
			findings = append(findings, harness.Finding{
				Problem: "the guard's hooks are disabled in " + path,
				Fix:     "run `/hooks enable " + hookName + "` in Gemini CLI",
			})
		}
	}
	return slices.Concat(findings, checkBinaryPath(commandHooks.Binary()), checkSeatbelt())
}

// checkBinaryPath finds a path that the client would change: it fills in the variables of a setting, even in quotes.
func checkBinaryPath(binary string) []harness.Finding {
	namesVariable := false
	os.Expand(binary, func(variable string) string {
		_, isSet := os.LookupEnv(variable)
		namesVariable = namesVariable || isSet
		return ""
	})
	if !namesVariable {
		return nil
	}
	return []harness.Finding{{
		Problem: "sessions are unguarded: Gemini CLI takes a part of " + binary + " for a variable",
		Fix:     "move the program to a path without $, and run `agent-guard install gemini`",
	}}
}
