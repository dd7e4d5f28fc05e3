package gemini

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"agent-guard/internal/proc"
)

// attended reports whether the client shows its terminal interface. No payload says, so this judges as the client does.
func attended(pid int) bool {
	headless := func(arg string) bool { return arg == "-p" || arg == "--prompt" || strings.HasPrefix(arg, "--prompt=") }
	if os.Getenv("CI") == "true" || os.Getenv("GITHUB_SHA") != "" || slices.ContainsFunc(proc.Args(pid), headless) {
		return false
	}
	for _, stream := range []string{"0", "1"} {
		device, err := os.Readlink("/proc/" + strconv.Itoa(pid) + "/fd/" + stream)
		if err != nil {
			return hasTerminal()
		} else if !strings.HasPrefix(device, "/dev/pts/") && !strings.HasPrefix(device, "/dev/tty") {
			return false
		}
	}
	return true
}

// hasTerminal is the nearest test where another process's streams cannot be seen.
func hasTerminal() bool {
	terminal, err := os.Open("/dev/tty")
	return err == nil && terminal.Close() == nil
}
