package job

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptOrphans keeps what leaves the command's group within reach, and ends the command if this process is killed.
func adoptOrphans(attributes *syscall.SysProcAttr) {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	attributes.Pdeathsig = terminate
}
