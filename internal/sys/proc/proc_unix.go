//go:build unix

package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// ownTerminal names the terminal of whichever process opens it.
const ownTerminal = "/dev/tty"

var interrupt = os.Interrupt

// Detach keeps a command from being ended with this process's group.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
