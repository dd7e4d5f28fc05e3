package gemini

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/sys/proc"
)

// attended reports whether the client shows its terminal interface. No payload says, so this judges as the
// client does.
func attended(pid int) bool {
	if os.Getenv("CI") == "true" || os.Getenv("GITHUB_SHA") != "" || slices.ContainsFunc(proc.Args(pid), isHeadlessFlag) {
		return false
	}
	input, known := proc.OnTerminal(pid, 0)
	output, _ := proc.OnTerminal(pid, 1)
	return input && output || !known && proc.HasTerminal()
}

// isHeadlessFlag also finds -p in a group of short flags, such as -yp.
func isHeadlessFlag(arg string) bool {
	flag, _, _ := strings.Cut(arg, "=")
	if strings.HasPrefix(flag, "--") {
		return flag == "--prompt" || flag == "--acp" || flag == "--experimental-acp"
	}
	return strings.HasPrefix(flag, "-") && strings.HasSuffix(flag, "p")
}

// isReopening reports whether a prompt is the reason with which an AfterAgent hook blocked the turn's end, and nobody's
// words. A headless process is given only one prompt, and the terminal interface logs each that is typed.
func (a *adapter) isReopening(typedAt int64) bool {
	nothingTyped := typedAt != 0 && typedAt == a.TypedAt
	return a.Prompted && (!a.attended || nothingTyped)
}

// lastTypedAt returns when the log of typed prompts last changed, in Unix nanoseconds, or 0 if there is none.
func (a *adapter) lastTypedAt() int64 {
	log, err := os.Stat(filepath.Join(filepath.Dir(a.transcript), "..", typedLog))
	if err != nil {
		return 0
	}
	return log.ModTime().UnixNano()
}
