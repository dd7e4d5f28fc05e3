package proc

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func inspect(pid int) (started int64, parent int, ok bool) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return 0, 0, false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var created, exited, kernel, user windows.Filetime
	var info windows.PROCESS_BASIC_INFORMATION
	if windows.GetProcessTimes(handle, &created, &exited, &kernel, &user) != nil ||
		windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&info), uint32(unsafe.Sizeof(info)), nil) != nil {
		return 0, 0, false
	}
	return created.Nanoseconds(), int(info.InheritedFromUniqueProcessId), info.ExitStatus == windows.STATUS_PENDING
}
