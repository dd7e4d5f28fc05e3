package proc

import (
	"os"

	"agent-guard/internal/guard"
)

// Interrupt does what Ctrl-C does to a process, if that very process still runs.
func Interrupt(p guard.Process) {
	if process, err := os.FindProcess(p.PID); err == nil && Alive(p) {
		_ = process.Signal(interrupt)
	}
}
