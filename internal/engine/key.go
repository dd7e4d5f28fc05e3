package engine

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"agent-guard/internal/guard/fingerprint"
	"agent-guard/internal/sys/home"
)

func (e *Engine) keyPath() string { return filepath.Join(e.dir, "key") }

// loadKey reads the key of the fingerprints, or makes it.
func (e *Engine) loadKey() error {
	if e.hasher != nil {
		return nil
	}
	path := e.keyPath()
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key, err = makeKey(path)
	}
	if err == nil {
		e.hasher = fingerprint.New(key)
	}
	return err
}

// makeKey links a whole file into place. Of several processes that do so at once, one wins, and all get its key.
func makeKey(path string) ([]byte, error) {
	if err := os.MkdirAll(filepath.Dir(path), home.DirMode); err != nil {
		return nil, err
	}
	draft := path + "." + rand.Text()
	defer func() { _ = os.Remove(draft) }()
	if err := os.WriteFile(draft, []byte(rand.Text()), home.FileMode); err != nil {
		return nil, err
	}
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.ReadFile(path)
}
