package engine

import (
	"os"
	"path/filepath"
	"time"

	"agent-guard/internal/sys/home"
)

// The bell is a file whose time changes whenever something that waits may be able to go on. It lets a wait
// be long and still end promptly, with no daemon and no socket.

func bellPath(dir string) string { return filepath.Join(dir, "bell") }

// Bell returns the bell's present stamp. Read it before a decision, so that no ring after it is missed.
func (e *Engine) Bell() int64 {
	info, err := os.Stat(bellPath(e.dir))
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}

// Ring wakes all that sleep. It ignores errors: without the bell a sleeper only wakes later.
func (e *Engine) Ring() {
	if os.Chtimes(bellPath(e.dir), time.Time{}, time.Now()) != nil {
		_ = os.WriteFile(bellPath(e.dir), nil, home.FileMode)
	}
}

// NoBell is the stamp for a sleep that the bell does not end.
const NoBell = -1

// Sleep returns after a time, or sooner once the bell no longer has the stamp.
func (e *Engine) Sleep(longest time.Duration, stamp int64) {
	const (
		firstLook   = 10 * time.Millisecond
		slowestLook = 100 * time.Millisecond
	)
	if stamp == NoBell {
		time.Sleep(longest)
		return
	}
	end := time.Now().Add(longest)
	for nap := firstLook; ; nap = min(2*nap, slowestLook) {
		time.Sleep(min(nap, time.Until(end)))
		if !time.Now().Before(end) || e.Bell() != stamp {
			return
		}
	}
}
