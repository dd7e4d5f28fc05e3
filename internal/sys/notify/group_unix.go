//go:build unix

package notify

import (
	"os/exec"
	"syscall"
)

// cancelAsGroup has a command's cancellation end its children too, such as those of a shell's pipeline.
func cancelAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
