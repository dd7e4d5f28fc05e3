package proc

import (
	"fmt"
	"os"

	"agent-guard/internal/guard"
)

// Folder returns the folder in which a live process works, or "". Only Linux lets that be known.
func Folder(p guard.Process) string {
	if !Alive(p) {
		return ""
	}
	folder, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", p.PID))
	return folder
}
