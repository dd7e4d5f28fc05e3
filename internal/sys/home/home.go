// Package home says where the guard keeps its files: in the XDG base directories, on every system.
package home

import (
	"fmt"
	"os"
	"path/filepath"
)

// The guard's files are for their owner alone.
const (
	DirMode  = 0o700
	FileMode = 0o600
)

// Config is the folder of the user's config.toml.
func Config() (string, error) { return base("XDG_CONFIG_HOME", ".config") }

// State is the folder of the store and the journal.
func State() (string, error) { return base("XDG_STATE_HOME", ".local", "state") }

// Data is the folder of the stable copy of a plugin's binary.
func Data() (string, error) { return base("XDG_DATA_HOME", ".local", "share") }

func base(variable string, fallback ...string) (string, error) {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "agent-guard"), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; set it, or %s", err, variable)
	}
	return filepath.Join(user, filepath.Join(fallback...), "agent-guard"), nil
}
