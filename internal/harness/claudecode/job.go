package claudecode

import (
	"slices"
	"strings"
)

func jobCommand(prompt, allowed string) []string {
	command := []string{"claude", "-p", prompt, "--permission-mode", "acceptEdits"}
	if allowed != "" {
		command = append(command, "--allowedTools", "Bash("+allowed+":*)")
	}
	return command
}

// denialWords are in what the client answers to a call that it does not permit.
var denialWords = []string{
	"requires approval", "require approval", "requires explicit approval", "requested permissions to",
	"Permission to use ", "Permission for this ", "was blocked. For security",
}

// wasDenied tells the client's own words from those of a command that ran, which begin with its exit code.
func wasDenied(output string) bool {
	says := func(words string) bool { return strings.Contains(output, words) }
	return !strings.HasPrefix(output, "Exit code ") && slices.ContainsFunc(denialWords, says)
}

// deniesSilently is true of every tool: no command hook follows a denied call, and one follows every other.
func deniesSilently(string) bool { return true }
