// Package gemini attaches the guard to Gemini CLI, through command hooks.
package gemini

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/sys/jsonscan"
)

// Harness is Gemini CLI.
type Harness struct{}

const (
	agentTool = "invoke_agent"
	shellTool = "run_shell_command"
	// answerTool is how an agent gives its final answer, so it is no call to the guard.
	answerTool = "complete_task"
)

// Name implements harness.Harness.
func (Harness) Name() string { return "gemini" }

// Program implements harness.Harness.
func (Harness) Program() string { return "gemini" }

// Found implements harness.Harness.
func (h Harness) Found() bool { return harness.Present(settingsPath(), h.Program()) }

func configDir() string { return filepath.Join(harness.Folder("GEMINI_CLI_HOME"), ".gemini") }

func settingsPath() string { return filepath.Join(configDir(), "settings.json") }

// ProtectedPaths implements harness.Harness.
func (Harness) ProtectedPaths() []string {
	var patterns []string
	for _, name := range []string{"settings.json", ".env", "hooks", "policies", "extensions"} {
		patterns = append(patterns, ".gemini/"+name, "**/.gemini/"+name, filepath.Join(configDir(), name))
	}
	return append(patterns, filepath.Join(configDir(), "trustedFolders.json"))
}

// Process implements harness.Harness. Of the key's variable it looks only at whether it is set.
func (Harness) Process() harness.Process {
	return harness.Process{Folder: configDir(), HasAPIKey: os.Getenv("GEMINI_API_KEY") != ""}
}

// Translate implements harness.Harness.
func (Harness) Translate(e *guard.Event) {
	switch e.Kind {
	case guard.PromptGate:
		e.Origin = cmp.Or(e.Origin, map[bool]guard.Origin{true: guard.FromPerson, false: guard.FromHeadless}[e.Attended])
	case guard.ToolGate:
		translateCall(e)
	}
}

func translateCall(e *guard.Event) {
	switch e.Tool {
	case shellTool:
		e.Shell = jsonscan.Field(e.Input, "command").Text()
		if dir := jsonscan.Field(e.Input, "dir_path").Text(); filepath.IsAbs(dir) {
			e.Dir = dir
		} else if dir != "" {
			e.Dir = filepath.Join(e.Dir, dir)
		}
	case "write_file", "replace":
		e.Writes, e.Label = []string{jsonscan.Field(e.Input, "file_path").Text()}, "instruction"
	}
}

// exitedBadly reads a shell call's output, as JSON. The client names an exit code, near the end, only if it is not 0.
func exitedBadly(tool, output string) bool {
	return tool == shellTool && strings.Contains(output[max(0, len(output)-200):], `\nExit Code: `)
}
