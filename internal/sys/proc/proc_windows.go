package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"agent-guard/internal/guard"
)

// ownTerminal names the console of whichever process opens it.
const ownTerminal = "CONIN$"

// interrupt ends the process outright. Windows can send Ctrl-C only to all that share a console.
var interrupt = os.Kill

func namespace() uint64 { return windowsNamespace }

func startTime(unixNano int64) time.Time { return time.Unix(0, unixNano) }

// Inspect describes the process with this id, if it runs.
func Inspect(pid int) (Info, bool) {
	handle, err := open(pid)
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
	return Info{Process: process, Parent: int(info.InheritedFromUniqueProcessId), Name: nameOf(handle)}, running
}

func open(pid int) (windows.Handle, error) {
	return windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
}

func nameOf(process windows.Handle) string {
	path := make([]uint16, windows.MAX_LONG_PATH)
	length := uint32(len(path))
	if windows.QueryFullProcessImageName(process, 0, &path[0], &length) != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(filepath.Base(windows.UTF16ToString(path))), ".exe")
}

// Args returns a process's command line.
func Args(pid int) []string {
	handle, err := open(pid)
	if err != nil {
		return nil
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	// The system writes the text behind the header that points to it.
	var line struct {
		windows.NTUnicodeString
		_ [windows.MAX_LONG_PATH]uint16
	}
	size := uint32(unsafe.Sizeof(line))
	const class = windows.ProcessCommandLineInformation
	if windows.NtQueryInformationProcess(handle, class, unsafe.Pointer(&line), size, nil) != nil {
		return nil
	}
	args, _ := windows.DecomposeCommandLine(line.String())
	return args
}

// Detach keeps a command from being ended with this process's console.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
}
