package engine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/guard/scope"
	"agent-guard/internal/job/shell"
)

// targets looks on the disk for where a call's writes would really land.
func targets(effects shell.Effects, dir string) []scope.Target {
	var all []scope.Target
	add := func(typed, resolved string, tree bool) {
		typed = filepath.ToSlash(filepath.Clean(typed))
		all = append(all, scope.Target{Typed: typed, Real: filepath.ToSlash(resolved), Tree: tree})
	}
	// Removing or replacing a link does not touch what it leads to.
	entry := func(path string) string {
		folder, name := filepath.Split(strings.TrimRight(path, "/"))
		return filepath.Join(resolve(folder, linksLimit), name)
	}
	for _, path := range expand(effects.Writes, dir) {
		add(path, resolve(path, linksLimit), false)
	}
	for _, path := range expand(effects.Removes, dir) {
		add(path, entry(path), true)
	}
	for _, put := range effects.Puts {
		path := absolute(put.To, dir)
		if info, err := os.Stat(path); err == nil && info.IsDir() || strings.HasSuffix(put.To, "/") {
			path += "/" + put.Name
		}
		add(path, entry(path), false)
	}
	return all
}

// expand makes paths absolute, and replaces a glob with the files that a shell would find. A name with only
// brackets, as in app/[id], stands for itself unless it matches something.
func expand(names []string, dir string) (paths []string) {
	for _, name := range names {
		path := absolute(name, dir)
		if !strings.ContainsAny(name, "*?[") {
			paths = append(paths, path)
			continue
		}
		matches, _ := filepath.Glob(path)
		if !strings.HasPrefix(filepath.Base(name), ".") {
			matches = slices.DeleteFunc(matches, func(match string) bool { return filepath.Base(match)[0] == '.' })
		}
		if len(matches) == 0 && !strings.ContainsAny(name, "*?") {
			matches = []string{path}
		}
		paths = append(paths, matches[:min(len(matches), matchesLimit)]...)
	}
	return paths
}

// matchesLimit bounds how many files of one glob are judged.
const matchesLimit = 1000

// absolute does not clean the path: ".." after a link leads elsewhere than it reads.
func absolute(name, dir string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		user, _ := os.UserHomeDir()
		return user + name[1:]
	} else if filepath.IsAbs(name) {
		return name
	} else if dir == "" {
		dir, _ = os.Getwd()
	}
	return dir + string(filepath.Separator) + name
}

const linksLimit = 40

// resolve follows the links in a path that may not exist yet, or may be a link to what does not.
func resolve(path string, links int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	folder, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if folder == "" || name == "" {
		return filepath.Clean(path)
	}
	folder = resolve(folder, links)
	if to, err := os.Readlink(filepath.Join(folder, name)); err == nil && links > 0 {
		return resolve(absolute(to, folder), links-1)
	}
	return filepath.Join(folder, name)
}

// Resolve returns the path that a write to this one would reach.
func Resolve(path string) string { return resolve(absolute(path, ""), linksLimit) }
