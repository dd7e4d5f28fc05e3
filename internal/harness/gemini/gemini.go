// Package gemini attaches the guard to Gemini CLI, through command hooks.
package gemini

import (
	"cmp"
	"path/filepath"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/sys/jsonscan"
)

const name = "gemini"

// Harness is Gemini CLI.
var Harness = harness.Harness{
	Name:           name,
	Program:        "gemini",
	ConfigDir:      configDir,
	FoundBy:        "settings.json",
	KeyVariable:    "GEMINI_API_KEY",
	HookLacks:      guard.Lacks{Dialog: true, CallNotes: true, EndReports: true},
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

const (
	agentTool = "invoke_agent"
	shellTool = "run_shell_command"
	// answerTool is how an agent gives its final answer, so it is no call to the guard.
	answerTool = "complete_task"
)

func configDir() string { return filepath.Join(harness.Folder("GEMINI_CLI_HOME"), ".gemini") }

func settingsPath() string { return filepath.Join(configDir(), "settings.json") }

func protectedPaths() []string {
	var patterns []string
	for _, name := range []string{"settings.json", ".env", "hooks", "policies", "extensions"} {
		patterns = append(patterns, ".gemini/"+name, "**/.gemini/"+name, filepath.Join(configDir(), name))
	}
	return append(patterns, filepath.Join(configDir(), "trustedFolders.json"))
}

func translate(e *guard.Event) {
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
