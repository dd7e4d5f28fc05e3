package filelock

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// holder returns the id of the process that holds a file's lock, or 0. A line of /proc/locks reads
// "1: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE 0 EOF". A waiter's line has one field more.
func holder(path string) int {
	var stat syscall.Stat_t
	if syscall.Stat(path, &stat) != nil {
		return 0
	}
	// The device is not compared: btrfs and overlayfs report another one here than to stat.
	inode := fmt.Sprint(":", stat.Ino)
	locks, _ := os.ReadFile("/proc/locks")
	for line := range strings.Lines(string(locks)) {
		fields := strings.Fields(line)
		if len(fields) == 8 && fields[1] == "FLOCK" && strings.HasSuffix(fields[5], inode) {
			pid, _ := strconv.Atoi(fields[4])
			return max(pid, 0)
		}
	}
	return 0
}
