// Package platform is where the code asks which system it runs on, and holds the system's shell.
//
// What differs only in a choice goes by Name, so that tests on Linux reach it. Build tags are for system calls.
package platform

import "runtime"

// The systems that differ from Linux.
const (
	MacOS   = "darwin"
	Windows = "windows"
)

// Name is this system. It is a variable so that a test can set it, also with the linker's -X.
var Name = runtime.GOOS

// Shell returns the command that runs a user's line. Windows gets PowerShell, since cmd would read the value of a
// variable as more commands.
func Shell(line string) []string {
	if Name == Windows {
		return []string{"powershell", "-NoProfile", "-NonInteractive", "-Command", line}
	}
	return []string{"/bin/sh", "-c", line}
}
