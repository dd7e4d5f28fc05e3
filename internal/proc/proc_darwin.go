package proc

import "golang.org/x/sys/unix"

func inspect(pid int) (started int64, parent int, ok bool) {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(info.Proc.P_pid) != pid || info.Proc.P_stat == zombie {
		return 0, 0, false
	}
	return info.Proc.P_starttime.Nano(), int(info.Eproc.Ppid), true
}
