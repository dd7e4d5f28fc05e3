package copilot

import (
	"strings"
)

func jobCommand(prompt, allowed string) []string {
	command := []string{name, "-p", prompt, "--allow-tool", "write"}
	// Copilot matches a program, and not its arguments.
	if program, _, _ := strings.Cut(allowed, " "); program != "" {
		command = append(command, "--allow-tool", "shell("+program+":*)")
	}
	return command
}

// deniesSilently is true of the tools that need permission.
func deniesSilently(tool string) bool {
	t := toolTable.Named(tool)
	return t.Shell != "" || t.File != "" || len(t.Patch) > 0
}
