package codex

import (
	"bytes"
	"os"
	"strings"

	"agent-guard/internal/sys/proc"
)

// carriesStop reports whether a call's output is Codex's wording of the guard's answer to a stopped loop.
func carriesStop(output []byte) bool {
	return bytes.Contains(output, []byte("blocked by PreToolUse hook: agent-guard: stopped"))
}

// interrupt does what Ctrl-C does to `codex exec`: it ends the turn, and leaves the session fit to be resumed.
// No answer to a tool's hook can end a turn.
func interrupt(owner proc.Info) {
	if !strings.HasPrefix(owner.Name, "codex") || !proc.Alive(owner.Process) {
		return
	}
	if process, err := os.FindProcess(owner.PID); err == nil {
		_ = process.Signal(os.Interrupt)
	}
}
