package proc

import (
	"fmt"
	"os"
	"strings"
)

// OnTerminal reports whether one of a process's streams is a terminal. Only Linux lets that be known.
func OnTerminal(pid, stream int) (is, known bool) {
	device, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, stream))
	return strings.HasPrefix(device, "/dev/pts/") || strings.HasPrefix(device, "/dev/tty"), err == nil
}
