package filelock

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

func TestFrozenHolderIsNamedAndCostsOneWait(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	unlock, err := New(path, time.Minute).Acquire()
	if err != nil {
		t.Fatal(err)
	}
	waiter := New(path, 100*time.Millisecond)
	for range 2 {
		_, err := waiter.Acquire()
		held, ok := errors.AsType[*HeldError](err)
		if !ok || runtime.GOOS == "linux" && held.PID != os.Getpid() {
			t.Fatalf("error: %v", err)
		}
		// The second try would hang the test if it waited.
		waiter.timeout = time.Hour
	}
	unlock()
	if _, err := New(path, time.Minute).Acquire(); err != nil {
		t.Errorf("the abandoned wait kept the lock: %v", err)
	}
}
