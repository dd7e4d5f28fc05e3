// Package stable keeps a copy of a plugin's binary at a path that lasts. A plugin from a marketplace gets a new folder
// with each update, so no hook, timer or PATH may name the binary in it.
//
// The copy is in the guard's own data folder, and the PATH gets a link to it. Whatever is not that link belongs to
// another install, and is never touched.
package stable

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"golang.org/x/mod/semver"

	"agent-guard/internal/sys/home"
)

const (
	program     = "agent-guard"
	programMode = 0o755
)

// InPlugin reports whether a program is a plugin's launcher or one of its binaries.
func InPlugin(path string) bool {
	path, _ = filepath.EvalSymlinks(path)
	dir := filepath.Dir(path)
	parent := filepath.Dir(dir)
	if filepath.Base(parent) == "libexec" {
		return isPlugin(filepath.Dir(parent))
	}
	return filepath.Base(dir) == "bin" && isPlugin(parent)
}

func isPlugin(dir string) bool {
	_, errManifest := os.Stat(filepath.Join(dir, ".claude-plugin"))
	_, errBinaries := os.Stat(filepath.Join(dir, "libexec"))
	return errManifest == nil && errBinaries == nil
}

// Copy is the stable copy, which need not exist.
type Copy struct {
	Path string
	// Link is where it goes on the PATH.
	Link string
}

// Find returns this user's copy.
func Find() (Copy, error) {
	data, err := home.Data()
	if err != nil {
		return Copy{}, err
	}
	user, err := os.UserHomeDir()
	return Copy{Path: filepath.Join(data, program), Link: filepath.Join(user, ".local", "bin", program)}, err
}

// Exists reports whether the copy has been made.
func (c Copy) Exists() bool {
	_, err := os.Stat(c.Path)
	return err == nil
}

// Update copies the binary unless the copy is as new already, and reports whether it did. A copy that gives no version
// is damaged, and is replaced.
func (c Copy) Update(binary string) (changed bool, err error) {
	if kept := Version(c.Path); kept != "" && !IsOlder(kept, Version(binary)) {
		return false, nil
	}
	data, err := os.ReadFile(binary)
	if err != nil {
		return false, err
	}
	if err := os.MkdirAll(filepath.Dir(c.Path), home.DirMode); err != nil {
		return false, err
	}
	// It is replaced in one step, since a hook or a job may start it at any time.
	if err := maybe.WriteFile(c.Path, data, programMode); err != nil {
		return false, fmt.Errorf("%s cannot be written: %w", c.Path, err)
	}
	return true, nil
}

// IsLinked reports whether the Link leads to the copy.
func (c Copy) IsLinked() bool {
	target, _ := os.Readlink(c.Link)
	return target == c.Path
}

// AddLink makes the Link. It fails if anything else is there.
func (c Copy) AddLink() error {
	if c.IsLinked() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(c.Link), programMode); err != nil {
		return err
	}
	return os.Symlink(c.Path, c.Link)
}

// IsOnPath reports whether the PATH leads to the copy.
func (c Copy) IsOnPath() bool { return slices.ContainsFunc(onPath(), c.Is) }

// Rival returns the agent-guard of another install, which is on the PATH or in the Link's place, or "".
func (c Copy) Rival() string {
	for _, path := range onPath() {
		if !c.Is(path) && !InPlugin(path) {
			return path
		}
	}
	if _, err := os.Lstat(c.Link); err == nil && !c.IsLinked() {
		return c.Link
	}
	return ""
}

// Is reports whether a path leads to the copy.
func (c Copy) Is(path string) bool { return SameFile(path, c.Path) }

// SameFile reports whether two paths lead to one file.
func SameFile(first, second string) bool {
	a, errA := os.Stat(first)
	b, errB := os.Stat(second)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// IsOlder reports whether a version comes before another.
func IsOlder(version, other string) bool { return semver.Compare("v"+version, "v"+other) < 0 }

// onPath returns every agent-guard on the PATH. A harness puts the plugin's launcher there too.
func onPath() (paths []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Version asks an agent-guard for its version. It returns "" if there is no answer.
func Version(path string) string {
	output, _ := exec.Command(path, "--version").Output()
	_, version, _ := strings.Cut(string(output), program+" version ")
	return strings.TrimSpace(version)
}
