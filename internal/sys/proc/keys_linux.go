package proc

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// WatchKeys returns a function that reports whether a process has read from its terminal since the last look. It sees
// only the time of that read, as `w` does, and never what was typed. Only Linux lets that be known.
func WatchKeys(pid int) (pressed func() bool) {
	if is, _ := OnTerminal(pid, 0); !is {
		return func() bool { return false }
	}
	terminal := fmt.Sprintf("/proc/%d/fd/0", pid)
	// Linux renews a terminal's access time only once it is 8 seconds old, so each look sets it back by more.
	var mark time.Time
	pressed = func() bool {
		var stat unix.Stat_t
		if unix.Stat(terminal, &stat) != nil || time.Unix(stat.Atim.Unix()).Equal(mark) {
			return false
		}
		mark = time.Now().Add(-16 * time.Second).Truncate(time.Second)
		return os.Chtimes(terminal, mark, time.Time{}) == nil
	}
	pressed()
	return pressed
}
