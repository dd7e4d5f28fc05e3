package gemini

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

// attended reports whether the client shows its terminal interface. No payload says, so this judges as the client does.
func attended(pid int) bool {
	headless := func(arg string) bool { return arg == "-p" || arg == "--prompt" || strings.HasPrefix(arg, "--prompt=") }
	if os.Getenv("CI") == "true" || os.Getenv("GITHUB_SHA") != "" || slices.ContainsFunc(proc.Args(pid), headless) {
		return false
	}
	input, known := proc.OnTerminal(pid, 0)
	output, _ := proc.OnTerminal(pid, 1)
	return input && output || !known && hasTerminal()
}

// origin is empty for a prompt that somebody gave. An AfterAgent hook that blocks sends its reason as a prompt too,
// which must restart no count. A headless process is given one prompt, and the interface logs each that is typed.
func (a *adapter) origin() guard.Origin {
	prompted, typed := a.Prompted, a.Typed
	a.Prompted, a.Typed = true, 0
	if log, err := os.Stat(filepath.Join(filepath.Dir(a.transcript), "..", "logs.json")); err == nil {
		a.Typed = log.ModTime().UnixNano()
	}
	if prompted && (!a.attended || a.Typed != 0 && a.Typed == typed) {
		return guard.FromContinuation
	}
	return ""
}

// hasTerminal is the nearest test where another process's streams cannot be seen.
func hasTerminal() bool {
	terminal, err := os.Open("/dev/tty")
	return err == nil && terminal.Close() == nil
}
