package opencode

import (
	"strings"
)

// jobCommand names no command: opencode lets any run unless its own settings say otherwise.
func jobCommand(prompt, _ string) []string { return []string{name, "run", prompt} }

func wasDenied(output string) bool { return strings.HasPrefix(output, "The user rejected permission") }
