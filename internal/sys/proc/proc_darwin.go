package proc

import (
	"encoding/binary"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"agent-guard/internal/guard"
)

// namespace is blind in a sandbox that hides other processes, such as Gemini CLI's. They would all seem to have ended.
var namespace = sync.OnceValue(func() uint64 {
	const launchd = 1
	if _, err := unix.SysctlKinfoProc("kern.proc.pid", launchd); err != nil {
		return blindNamespace
	}
	return darwinNamespace
})

func startTime(unixNano int64) time.Time { return time.Unix(0, unixNano) }

func describe(k *unix.KinfoProc) (Info, bool) {
	const zombie = 5
	process := guard.Process{PID: int(k.Proc.P_pid), Started: k.Proc.P_starttime.Nano(), Namespace: namespace()}
	name := unix.ByteSliceToString(k.Proc.P_comm[:])
	return Info{process, int(k.Eproc.Ppid), int(k.Eproc.Pgid), name}, k.Proc.P_stat != zombie
}

// Inspect describes the process with this id, if it runs.
func Inspect(pid int) (Info, bool) {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(k.Proc.P_pid) != pid || namespace() == blindNamespace {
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

// Args returns a process's command line. The kernel gives a count, the program's path, and then the words.
func Args(pid int) []string {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid)
	if len(raw) < 4 {
		return nil
	}
	words := strings.FieldsFunc(string(raw[4:]), func(r rune) bool { return r == 0 })
	return words[min(1, len(words)):min(1+int(binary.NativeEndian.Uint32(raw)), len(words))]
}
