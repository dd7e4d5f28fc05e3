package tree

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// draftIndex builds an index of HEAD plus the given paths in a scratch file, and returns the git that uses it.
func draftIndex(g git, gitDir, scratch, head string, paths []string) (git, error) {
	if err := copyIndex(filepath.Join(gitDir, "index"), scratch); err != nil {
		return g, err
	}
	g = g.withEnv("GIT_INDEX_FILE="+scratch).withOptions("-c", "core.splitIndex=false", "-c", "index.sparse=false")
	base := []string{"read-tree", "--no-recurse-submodules", "--reset", head}
	if head == "" {
		base = []string{"read-tree", "--empty"}
	}
	if _, err := g.run("", base...); err != nil {
		return g, err
	}
	index, err := readIndex(g)
	if err != nil {
		return g, err
	}
	// Entering a path afresh clears its cached status and its assume-unchanged and skip-worktree bits,
	// so git must read the file.
	present, missing := partitionByPresence(g.root, paths)
	var records strings.Builder
	for _, path := range present {
		if e, tracked := index[path]; tracked {
			records.WriteString(indexRecord(path, e.Version, len(head)))
		}
	}
	for _, path := range missing {
		if _, tracked := index[path]; tracked {
			records.WriteString(indexRecord(path, version{}, len(head)))
		}
	}
	if _, err := g.run(records.String(), "update-index", "-z", "--index-info"); err != nil {
		return g, err
	}
	_, err = g.run(join("", present, "\x00"), "update-index", "--add", "--replace", "-z", "--stdin")
	return g, err
}

// copyIndex spares git reading every file again. The copy keeps the time, by which git tells what status to trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if os.IsNotExist(err) {
		return nil
	}
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// indexRecord is the input with which update-index --index-info sets or removes a path.
func indexRecord(path string, v version, idLength int) string {
	return cmp.Or(v.Mode, "0") + " " + cmp.Or(v.ID, strings.Repeat("0", idLength)) + "\t" + path + "\x00"
}

// partitionByPresence tells files from paths that git takes as deleted: those that are gone, are folders now,
// or lie behind a link.
func partitionByPresence(root string, paths []string) (present, missing []string) {
	blocked := map[string]bool{}
	isBlocked := func(dir string) bool {
		if _, known := blocked[dir]; !known {
			info, err := os.Lstat(filepath.Join(root, dir))
			blocked[dir] = err == nil && info.Mode().Type() != fs.ModeDir
		}
		return blocked[dir]
	}
	for _, path := range paths {
		info, err := os.Lstat(filepath.Join(root, path))
		isFolder := err == nil && info.IsDir()
		if os.IsNotExist(err) || isFolder || atOrBelow(parent(path), isBlocked) {
			missing = append(missing, path)
		} else {
			present = append(present, path)
		}
	}
	return present, missing
}
