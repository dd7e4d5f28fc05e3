package job

import "syscall"

// adoptOrphans does nothing: macOS cannot make a process the parent of its descendants' orphans.
func adoptOrphans(*syscall.SysProcAttr) {}
