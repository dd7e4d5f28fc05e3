package job

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2/maybe"

	"agent-guard/internal/engine"
	"agent-guard/internal/sys/home"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// resolved follows the links in a path, which need not exist.
func resolved(path string) string { return engine.Resolve(path) }

// isBelow reports whether a path is the folder or lies in it.
func isBelow(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// folderNames lists the folders in a folder, in order. One that cannot be read has none.
func folderNames(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// digestOf stands for a file's content or a link's target. It is empty for anything else.
func digestOf(path string) string {
	if target, err := os.Readlink(path); err == nil {
		return "link " + shortHash(target)
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	digest := sha256.New()
	_, _ = io.Copy(digest, file)
	return fmt.Sprintf("%.16x", digest.Sum(nil))
}

// writeJSON replaces a private file in one step.
func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), home.DirMode); err != nil {
		return err
	}
	return maybe.WriteFile(path, data, home.FileMode)
}

func isReadOnly(err error) bool {
	return errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)
}

// explainReadOnly adds what a sandbox must allow to an error that one may have caused.
func (w *Workspace) explainReadOnly(err error) error {
	if !isReadOnly(err) {
		return err
	}
	return fmt.Errorf("%w; in a sandbox, allow writes to %s and %s (in Codex, with --add-dir), "+
		"or start the agent with `agent-guard run`", err, w.CommonDir, w.stateDir)
}
