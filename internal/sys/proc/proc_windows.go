package proc

import (
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"agent-guard/internal/guard"
)

func namespace() uint64 { return windowsNamespace }

func startTime(unixNano int64) time.Time { return time.Unix(0, unixNano) }

// Inspect describes the process with this id, if it runs.
func Inspect(pid int) (Info, bool) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return Info{}, false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var created, exited, kernel, user windows.Filetime
	if windows.GetProcessTimes(handle, &created, &exited, &kernel, &user) != nil {
		return Info{}, false
	}
	var info windows.PROCESS_BASIC_INFORMATION
	size := uint32(unsafe.Sizeof(info))
	err = windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&info), size, nil)
	if err != nil {
		return Info{}, false
	}
	process := guard.Process{PID: pid, Started: created.Nanoseconds(), Namespace: namespace()}
	running := info.ExitStatus == windows.STATUS_PENDING
	return Info{Process: process, Parent: int(info.InheritedFromUniqueProcessId)}, running
}

// Args returns nothing: Windows does not tell another process's command line.
func Args(int) []string { return nil }

// Detach keeps a command from being ended with this process's console.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
}
