package proc

import (
	"os"
	"strconv"
)

// startEnvironment returns the variables with which a process was started, each ended by a NUL.
func startEnvironment(pid int) []byte {
	environment, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return environment
}
