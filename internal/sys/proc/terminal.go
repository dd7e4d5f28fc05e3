package proc

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// OnTerminal reports whether one of a process's streams is a terminal. Only Linux lets that be known.
func OnTerminal(pid, stream int) (is, known bool) {
	device, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, stream))
	return strings.HasPrefix(device, "/dev/pts/") || strings.HasPrefix(device, "/dev/tty"), err == nil
}

// HasTerminal reports whether this process has a terminal. It is the nearest test where OnTerminal knows nothing.
func HasTerminal() bool {
	terminal, err := os.Open(ownTerminal)
	return err == nil && terminal.Close() == nil
}

// OpenTerminal opens for writing the terminal to which a process prints. Only Linux lets that be done.
func OpenTerminal(pid int) (*os.File, error) {
	const stdout = 1
	if is, _ := OnTerminal(pid, stdout); !is {
		return nil, os.ErrNotExist
	}
	return os.OpenFile(fmt.Sprintf("/proc/%d/fd/%d", pid, stdout), os.O_WRONLY|syscall.O_NOCTTY, 0)
}
