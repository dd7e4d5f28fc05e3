package proc

import (
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"agent-guard/internal/guard"
)

// Inspect describes the process with this id, if it runs.
func Inspect(pid int) (Info, bool) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return Info{}, false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var created, exited, kernel, user windows.Filetime
	var info windows.PROCESS_BASIC_INFORMATION
	if windows.GetProcessTimes(handle, &created, &exited, &kernel, &user) != nil ||
		windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&info), uint32(unsafe.Sizeof(info)), nil) != nil {
		return Info{}, false
	}
	return Info{Process: guard.Process{PID: pid, Started: created.Nanoseconds()}, Parent: int(info.InheritedFromUniqueProcessId)}, info.ExitStatus == windows.STATUS_PENDING
}

// Args returns nothing: Windows does not tell another process's command line.
func Args(int) []string { return nil }

// Detach keeps a command from being ended with this process's console.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
}
