package opencode

import (
	"strings"

	"agent-guard/internal/harness"
)

var asJob = harness.Job{
	Command:         jobCommand,
	WasDenied:       wasDenied,
	FolderVariables: []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"},
}

// jobCommand names no command: opencode lets any run unless its own settings say otherwise.
func jobCommand(prompt, _ string) []string { return []string{name, "run", prompt} }

func wasDenied(output string) bool { return strings.HasPrefix(output, "The user rejected permission") }
