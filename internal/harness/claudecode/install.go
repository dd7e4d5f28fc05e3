package claudecode

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"agent-guard/internal/harness/hookfile"
	"agent-guard/internal/sys/home"
)

//go:embed mod/.claude-plugin/plugin.json mod/hooks
var mod embed.FS

const (
	// binaryFile is the one file of the mod that differs between machines.
	binaryFile   = "hooks/binary.ts"
	binaryPrefix = "export const BINARY: string = "
)

// modDir is a folder from which the client loads a plugin by itself, so that installing edits no settings.
func modDir() string { return filepath.Join(configDir(), "skills", "agent-guard") }

func modPath(name string) string { return filepath.Join(modDir(), filepath.FromSlash(name)) }

// modFiles returns the mod as it should be on disk.
func modFiles(binary string) map[string][]byte {
	files := map[string][]byte{}
	_ = fs.WalkDir(mod, "mod", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			files[strings.TrimPrefix(path, "mod/")], _ = mod.ReadFile(path)
		}
		return nil
	})
	quoted, _ := json.Marshal(binary)
	files[binaryFile] = []byte(binaryPrefix + string(quoted) + "\n")
	return files
}

// outdated lists the mod's files that are missing or differ. The manifest, which makes the client load them, is last.
func outdated(files map[string][]byte) []string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool {
		onDisk, err := os.ReadFile(modPath(name))
		return err == nil && bytes.Equal(onDisk, files[name])
	})
	slices.Reverse(names)
	return names
}

func installed() bool {
	return installedBinary() != "" || hookfile.Binary(settingsPath()) != ""
}

func installedBinary() (path string) {
	source, _ := os.ReadFile(modPath(binaryFile))
	_ = json.Unmarshal(bytes.TrimPrefix(source, []byte(binaryPrefix)), &path)
	return path
}

// foreign reports whether the mod's folder holds something that the guard did not put there.
func foreign() bool {
	entries, _ := os.ReadDir(modDir())
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "SKILL.md" })
}

func installGuard(ctx context.Context, binary string) (changed bool, err error) {
	if problem := checkVersion(ctx); problem != nil {
		return false, fmt.Errorf("%s; %s", problem.Problem, problem.Fix)
	}
	if foreign() {
		return false, fmt.Errorf("%s holds a skill of your own; rename that folder", modDir())
	}
	files := modFiles(binary)
	names := outdated(files)
	for _, name := range names {
		if err := os.MkdirAll(filepath.Dir(modPath(name)), home.DirMode); err != nil {
			return false, err
		}
		if err := maybe.WriteFile(modPath(name), files[name], home.FileMode); err != nil {
			return false, err
		}
	}
	return len(names) > 0, nil
}

func uninstallGuard() (changed bool, err error) {
	if hookfile.Binary(settingsPath()) != "" {
		changed, err = hookfile.Set(settingsPath(), nil)
	}
	if _, statErr := os.Stat(modDir()); err != nil || errors.Is(statErr, fs.ErrNotExist) || foreign() {
		return changed, err
	}
	if err := os.RemoveAll(modDir()); err != nil {
		return false, err
	}
	// Install may have made the skills folder. Removing it fails, as it should, unless it is empty.
	if info, err := os.Lstat(filepath.Dir(modDir())); err == nil && info.IsDir() {
		_ = os.Remove(filepath.Dir(modDir()))
	}
	return true, nil
}
