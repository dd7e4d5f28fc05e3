package opencode

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"agent-guard/internal/harness"
	"agent-guard/internal/sys/home"
)

//go:embed plugin/src
var plugin embed.FS

// The entry is the one file that opencode loads by itself, and the one that differs between machines.
const (
	entryHead = "// `agent-guard install opencode` wrote this file, and `agent-guard uninstall opencode` removes it.\n"
	entryBody = "import { hooks } from './agent-guard/plugin'\n\nexport const AgentGuard = async host => hooks(BINARY, host)\n"
	binaryIs  = "const BINARY = "
)

func pluginsDir() string { return filepath.Join(configDir(), "plugins") }
func entryPath() string  { return filepath.Join(pluginsDir(), "agent-guard.js") }
func sourceDir() string  { return filepath.Join(pluginsDir(), "agent-guard") }

type file struct {
	path string
	text []byte
}

// outdated lists the plugin's files that are missing or differ. The entry is last, so that opencode never loads half.
func outdated(binary string) (files []file) {
	sources, _ := plugin.ReadDir("plugin/src")
	for _, source := range sources {
		text, _ := plugin.ReadFile("plugin/src/" + source.Name())
		files = append(files, file{filepath.Join(sourceDir(), source.Name()), text})
	}
	quoted, _ := json.Marshal(binary)
	files = append(files, file{entryPath(), []byte(entryHead + entryBody + binaryIs + string(quoted) + "\n")})
	return slices.DeleteFunc(files, func(f file) bool {
		onDisk, err := os.ReadFile(f.path)
		return err == nil && bytes.Equal(onDisk, f.text)
	})
}

// readEntry reports whether the entry is the guard's own, and returns the binary that it names.
func readEntry() (binary string, own bool) {
	text, _ := os.ReadFile(entryPath())
	_, quoted, _ := bytes.Cut(text, []byte(binaryIs))
	_ = json.Unmarshal(quoted, &binary)
	return binary, bytes.HasPrefix(text, []byte(entryHead))
}

func installed() bool {
	_, own := readEntry()
	return own
}

func installGuard(_ context.Context, binary string) (changed bool, err error) {
	if info, err := os.Stat(entryPath()); err == nil && info.Size() > 0 && !installed() {
		return false, fmt.Errorf("%s is a plugin of your own; rename it", entryPath())
	}
	files := outdated(binary)
	for _, f := range files {
		if err := os.MkdirAll(filepath.Dir(f.path), home.DirMode); err != nil {
			return false, err
		}
		if err := maybe.WriteFile(f.path, f.text, home.FileMode); err != nil {
			return false, err
		}
	}
	return len(files) > 0, nil
}

func uninstallGuard() (changed bool, err error) {
	if !installed() {
		return false, nil
	}
	err = os.Remove(entryPath())
	sources, _ := plugin.ReadDir("plugin/src")
	for _, source := range sources {
		if failed := os.Remove(filepath.Join(sourceDir(), source.Name())); !errors.Is(failed, fs.ErrNotExist) {
			err = errors.Join(err, failed)
		}
	}
	// Install may have made these folders. Removing one fails, as it should, unless it is empty.
	for _, dir := range []string{sourceDir(), pluginsDir(), configDir()} {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			_ = os.Remove(dir)
		}
	}
	return err == nil, err
}

func check(context.Context) (findings []harness.Finding) {
	const reinstall = "run `agent-guard install opencode`"
	add := func(fix, format string, args ...any) {
		findings = append(findings, harness.Finding{Problem: fmt.Sprintf(format, args...), Fix: fix})
	}
	if binary, own := readEntry(); !own {
		add(reinstall, "the guard is not installed in %s", pluginsDir())
	} else if _, err := exec.LookPath(binary); err != nil && binary != "" {
		add(reinstall, "the plugin calls %s, which is missing or cannot be run", binary)
	} else if len(outdated(binary)) > 0 {
		add(reinstall, "the plugin in %s is damaged or from another version", pluginsDir())
	}
	if pure := os.Getenv("OPENCODE_PURE"); pure == "1" || strings.EqualFold(pure, "true") {
		add("unset that variable", "OPENCODE_PURE is set, which turns plugins off")
	}
	return findings
}
