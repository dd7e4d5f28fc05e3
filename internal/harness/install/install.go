// Package install puts the guard into a harness's configuration, checks it there, and takes it out again. A harness
// describes its command hooks as Hooks, and its plugin as a Plugin.
package install

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"

	"agent-guard/internal/sys/home"
)

// Finding is a problem and its remedy.
type Finding struct {
	Problem string `json:"problem"`
	Fix     string `json:"fix,omitempty"`
}

// reinstall is the remedy of running the install command with these arguments.
func reinstall(arguments string) string { return "run `agent-guard install " + arguments + "`" }

// writeFile replaces a file in one step, so that a running harness never reads half of it.
func writeFile(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), home.DirMode); err != nil {
		return err
	}
	return maybe.WriteFile(path, data, mode)
}
