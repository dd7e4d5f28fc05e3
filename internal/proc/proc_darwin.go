package proc

import (
	"golang.org/x/sys/unix"

	"agent-guard/internal/guard"
)

func describe(k *unix.KinfoProc) (Info, bool) {
	const zombie = 5
	process := guard.Process{PID: int(k.Proc.P_pid), Started: k.Proc.P_starttime.Nano()}
	return Info{process, int(k.Eproc.Ppid), int(k.Eproc.Pgid)}, k.Proc.P_stat != zombie
}

func inspect(pid int) (Info, bool) {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(k.Proc.P_pid) != pid {
		return Info{}, false
	}
	return describe(k)
}

// All lists the processes that run.
func All() []Info {
	var all []Info
	list, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range list {
		if info, ok := describe(&list[i]); ok {
			all = append(all, info)
		}
	}
	return all
}
