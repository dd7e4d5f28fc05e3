// Package filelock is a lock among processes that a frozen holder cannot turn into a hang.
package filelock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"agent-guard/internal/sys/home"
)

// Lock is the lock that a file stands for. The kernel frees it when its holder dies.
type Lock struct {
	path    string
	timeout time.Duration
	// abandoned counts the waits that timed out and are still in the kernel's queue.
	abandoned atomic.Int32
}

// New returns a lock for which Acquire waits this long. It touches no file.
func New(path string, timeout time.Duration) *Lock { return &Lock{path: path, timeout: timeout} }

// HeldError means that another process kept the lock for the whole time-out.
type HeldError struct {
	Path    string
	Timeout time.Duration
	// PID is the holder's id, or 0 where the system does not tell.
	PID int
}

func (e *HeldError) Error() string {
	holder := "another process"
	if e.PID != 0 {
		holder = fmt.Sprint("process ", e.PID)
	}
	return fmt.Sprintf("%s has held %s for over %s, and may be frozen", holder, e.Path, e.Timeout)
}

// Acquire takes the lock, after making its folder if need be, and returns the function that frees it.
func (l *Lock) Acquire() (unlock func(), err error) {
	file := flock.New(l.path, flock.SetPermissions(home.FileMode))
	locked, err := file.TryLock()
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(filepath.Dir(l.path), home.DirMode)
	}
	if err == nil && !locked {
		err = l.wait(file)
	}
	if err != nil {
		return nil, err
	}
	return func() { _ = file.Unlock() }, nil
}

// wait joins the kernel's queue, since polling would starve some waiters under contention. While an earlier wait is
// still in that queue, the holder has not moved, so it fails at once.
func (l *Lock) wait(file *flock.Flock) error {
	if l.abandoned.Load() > 0 {
		return l.held()
	}
	result := make(chan error, 1)
	go func() { result <- file.Lock() }()
	select {
	case err := <-result:
		return err
	case <-time.After(l.timeout):
	}
	l.abandoned.Add(1)
	go func() {
		if <-result == nil {
			_ = file.Unlock()
		}
		l.abandoned.Add(-1)
	}()
	return l.held()
}

func (l *Lock) held() error { return &HeldError{l.path, l.timeout, holder(l.path)} }
