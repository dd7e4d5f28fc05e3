package proc

import (
	"bytes"
	"cmp"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"agent-guard/internal/guard"
)

// namespace returns the number of this process's pid namespace.
var namespace = sync.OnceValue(func() uint64 {
	// A /proc that was mounted for another namespace gives this process another id, and is of no use.
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return blindNamespace
	}
	link, _ := os.Readlink("/proc/self/ns/pid")
	number, _ := strconv.ParseUint(strings.Trim(link, "pid:[]"), 10, 64)
	return cmp.Or(number, linuxNamespace)
})

// startTime reads a count of clock ticks since boot. /proc gives 100 a second on every architecture.
func startTime(ticks int64) time.Time {
	var uptime unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) != nil {
		return time.Time{}
	}
	return time.Now().Add(time.Duration(ticks)*10*time.Millisecond - time.Duration(uptime.Nano()))
}

// Inspect describes the process with this id, if it runs.
func Inspect(pid int) (info Info, ok bool) {
	if namespace() == blindNamespace {
		return info, false
	}
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The fields of proc(5), counted from the state: the name before it may hold spaces and brackets.
	const state, ppid, pgrp, started = 0, 1, 2, 19
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if err != nil || len(fields) <= started || bytes.ContainsAny(fields[state], "ZX") {
		return info, false
	}
	info.Process = guard.Process{PID: pid, Namespace: namespace()}
	info.Name = string(stat[bytes.IndexByte(stat, '(')+1 : bytes.LastIndexByte(stat, ')')])
	info.Parent, _ = strconv.Atoi(string(fields[ppid]))
	info.Group, _ = strconv.Atoi(string(fields[pgrp]))
	info.Started, _ = strconv.ParseInt(string(fields[started]), 10, 64)
	return info, true
}

// All lists the processes that run.
func All() []Info {
	var all []Info
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if info, ok := Inspect(pid); ok {
				all = append(all, info)
			}
		}
	}
	return all
}

// Args returns a process's command line.
func Args(pid int) []string {
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return strings.Split(strings.TrimRight(string(line), "\x00"), "\x00")
}
