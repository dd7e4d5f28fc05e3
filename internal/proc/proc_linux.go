package proc

import (
	"bytes"
	"os"
	"strconv"
)

func inspect(pid int) (started int64, parent int, ok bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return 0, 0, false
	}
	// The fields of proc(5), counted from the state: the name before it may hold spaces and brackets.
	const state, ppid, startTime = 0, 1, 19
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= startTime || bytes.ContainsAny(fields[state], "ZX") {
		return 0, 0, false
	}
	parent, _ = strconv.Atoi(string(fields[ppid]))
	started, _ = strconv.ParseInt(string(fields[startTime]), 10, 64)
	return started, parent, true
}
