package tree

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// config is git's configuration from every scope and included file.
type config struct {
	values map[string]string
	// digest stands in for the values in a snapshot, since they can hold secrets.
	digest string
}

func readConfig(g git) (config, error) {
	out, err := g.run("", "config", "--list", "--show-scope", "-z")
	c := config{values: map[string]string{}}
	digest := sha256.New()
	for fields := split(out, "\x00"); len(fields) >= 2; fields = fields[2:] {
		scope := fields[0]
		key, value, hasValue := strings.Cut(fields[1], "\n")
		if scope == "command" && key == "core.hookspath" {
			continue // Our own option, which turns hooks off.
		}
		if !hasValue {
			value = "true"
		}
		c.values[key] = value
		// The command scope comes from the environment, which may differ between start and end.
		if scope != "command" && !isBookkeeping(key, value) {
			digest.Write([]byte(fields[1] + "\x00"))
		}
	}
	c.digest = string(digest.Sum(nil))
	return c, err
}

// isBookkeeping reports whether a setting is one that git writes in passing, as when a branch is pushed or deleted,
// and that makes it run nothing. A branch's remote counts only as a name, not as an address.
func isBookkeeping(key, value string) bool {
	namesAddress := strings.HasSuffix(key, "remote") && strings.ContainsAny(value, ":/")
	return strings.HasPrefix(key, "branch.") && !namesAddress && !strings.HasSuffix(key, ".mergeoptions")
}

func (c config) enabled(key string, byDefault bool) bool {
	value, ok := c.values[key]
	if !ok {
		return byDefault
	}
	switch strings.ToLower(value) {
	case "", "0", "false", "no", "off":
		return false
	}
	return true
}

// path returns the file that a key names, or the fallback if the key is not set.
func (c config) path(key, root, fallback string) string {
	value, ok := c.values[key]
	if !ok {
		return fallback
	}
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		return follow(userHome(), rest)
	}
	return follow(root, value)
}

func (c config) excludesFile(root string) string {
	base := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(userHome(), ".config"))
	return c.path("core.excludesfile", root, filepath.Join(base, "git", "ignore"))
}

func (c config) hooksDir(place Place) string {
	return c.path("core.hookspath", place.Root, filepath.Join(place.CommonDir, "hooks"))
}

// Hooks is what git runs around a commit.
type Hooks struct {
	// Dir is their folder. It is empty outside a repository.
	Dir string
	// Text is that of all the hooks, which tells what other files they call.
	Text string
}

// Hooks reads the hooks that git would run here.
func (p Place) Hooks() Hooks {
	if !p.usesGit() {
		return Hooks{}
	}
	c, _ := readConfig(gitAt(p.Root)) // Without a configuration, the hooks are in the usual place.
	dir := c.hooksDir(p)
	hooks, _ := os.ReadDir(dir)
	var text strings.Builder
	for _, hook := range hooks {
		if !strings.HasSuffix(hook.Name(), ".sample") {
			text.Write(readSmall(filepath.Join(dir, hook.Name())))
			text.WriteByte('\n')
		}
	}
	return Hooks{Dir: dir, Text: text.String()}
}

// hooksDigest covers the hooks that git would run, through links and core.hooksPath.
func (c config) hooksDigest(place Place) string {
	dir := c.hooksDir(place)
	digest := sha256.New()
	hooks, _ := os.ReadDir(dir) // Without the folder there are no hooks.
	for _, hook := range hooks {
		path := filepath.Join(dir, hook.Name())
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			_, _ = fmt.Fprintf(digest, "%q %d %d %x\n", hook.Name(), info.Mode(), info.Size(), sha256.Sum256(readSmall(path)))
		}
	}
	return string(digest.Sum(nil))
}

func userHome() string {
	dir, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("HOME"), dir)
}
