package job

import (
	"time"

	"agent-guard/internal/sys/filelock"
)

const lockTimeout = 2 * time.Minute

// locked runs a function under the job's lock, in a file that nothing ever replaces.
func (w *Workspace) locked(job string, do func() error) error {
	return withLock(w.path(job, "lock"), do)
}

func withLock(path string, do func() error) error {
	unlock, err := filelock.New(path, lockTimeout).Acquire()
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}
