package store

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"agent-guard/internal/sys/home"
)

// lockTimeout is far above any transaction, and below the time after which an adapter gives the guard up.
const lockTimeout = 2 * time.Second

// Lock is a lock among processes that a frozen holder cannot turn into a hang.
type Lock struct {
	path string
	// abandoned counts the waits that timed out and are still in the kernel's queue.
	abandoned atomic.Int32
}

// NewLock returns the lock that a file stands for.
func NewLock(path string) *Lock { return &Lock{path: path} }

// Acquire returns the function that unlocks. It waits in the kernel's queue, since polling would starve some waiters under contention.
func (l *Lock) Acquire() (func(), error) {
	lock := flock.New(l.path, flock.SetPermissions(home.FileMode))
	unlock := func() { _ = lock.Unlock() }
	if locked, err := lock.TryLock(); locked || err != nil {
		return unlock, err
	}
	stuck := fmt.Errorf("another process has held %s for over %s; end that process if it is frozen", l.path, lockTimeout)
	if l.abandoned.Load() > 0 {
		return nil, stuck
	}
	result := make(chan error, 1)
	go func() { result <- lock.Lock() }()
	select {
	case err := <-result:
		return unlock, err
	case <-time.After(lockTimeout):
		l.abandoned.Add(1)
		go func() {
			if <-result == nil {
				unlock()
			}
			l.abandoned.Add(-1)
		}()
		return nil, stuck
	}
}
