package job

import "syscall"

// adoptOrphans does nothing: macOS has no way to.
func adoptOrphans(*syscall.SysProcAttr) {}
