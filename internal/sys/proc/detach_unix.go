//go:build unix

package proc

import (
	"os/exec"
	"syscall"
)

// Detach keeps a command from being ended with this process's group.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
