// Package filelock is a lock among processes that a frozen holder cannot turn into a hang.
package filelock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"agent-guard/internal/sys/home"
)

// Lock is the lock that a file stands for. The kernel frees it when its holder dies. It is not for concurrent use.
type Lock struct {
	path    string
	timeout time.Duration
	// abandoned is set once a wait has timed out, and closed when that wait has left the kernel's queue.
	abandoned chan struct{}
}

// handoverTime is how long an abandoned wait is given to take the lock and let it go again.
const handoverTime = 10 * time.Millisecond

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
	if l.stillFrozen() {
		return nil, l.held()
	}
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

// stillFrozen reports whether an earlier wait has still not had its turn. Another would be in vain.
func (l *Lock) stillFrozen() bool {
	if l.abandoned == nil {
		return false
	}
	select {
	case <-l.abandoned:
		l.abandoned = nil
		return false
	case <-time.After(handoverTime):
		return true
	}
}

// wait joins the kernel's queue, since polling would starve some waiters under contention.
func (l *Lock) wait(file *flock.Flock) error {
	result := make(chan error, 1)
	go func() { result <- file.Lock() }()
	select {
	case err := <-result:
		return err
	case <-time.After(l.timeout):
	}
	done := make(chan struct{})
	l.abandoned = done
	go func() {
		if <-result == nil {
			_ = file.Unlock()
		}
		close(done)
	}()
	return l.held()
}

func (l *Lock) held() error { return &HeldError{l.path, l.timeout, holder(l.path)} }
