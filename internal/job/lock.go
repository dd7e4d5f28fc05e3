package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"agent-guard/internal/sys/home"
)

const lockTimeout = 2 * time.Minute

// locked runs a function under the job's lock, in a file that nothing ever replaces.
func (w *Workspace) locked(job string, do func() error) error {
	return withLock(w.path(job, "lock"), do)
}

func withLock(path string, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), home.DirMode); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(path, flock.SetPermissions(home.FileMode))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return errors.Join(do(), lock.Unlock())
}
