package claudecode

import (
	"regexp"
	"strings"
	"sync"

	"agent-guard/internal/harness"
)

var asJob = harness.Job{
	Command:         jobCommand,
	WasDenied:       wasDenied,
	DeniesSilently:  deniesSilently,
	FolderVariables: []string{"CLAUDE_CONFIG_DIR"},
}

func jobCommand(prompt, allowed string) []string {
	command := []string{"claude", "-p", prompt, "--permission-mode", "acceptEdits"}
	if allowed != "" {
		command = append(command, "--allowedTools", "Bash("+allowed+":*)")
	}
	return command
}

var denial = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`requires? (explicit )?approval|requested permissions to|` +
		`Permission (to use|for this) .*denied|was blocked\. For security`)
})

// wasDenied tells the client's own words from those of a command that ran, which begin with its exit code.
func wasDenied(output string) bool {
	return !strings.HasPrefix(output, "Exit code ") && denial().MatchString(output[:min(len(output), 2000)])
}

// deniesSilently is true of every tool: no command hook follows a denied call, and one follows every other.
func deniesSilently(string) bool { return true }
