package proc

import "golang.org/x/sys/unix"

// startEnvironment returns the arguments and variables with which a process was started, each ended by a NUL.
func startEnvironment(pid int) []byte {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid)
	return raw
}
