package tree

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Restored is what Restore brought back.
type Restored struct {
	Root     string   `json:"root"`
	Files    []string `json:"files"`
	Stashes  int      `json:"stashes"`
	Branches []string `json:"branches"`
	// SetAside is the folder that has the files which were in the way, if any were.
	SetAside string `json:"set_aside,omitempty"`
	// Others is the files that have a copy and were not asked for.
	Others []string `json:"others"`
}

// Restore brings back what Keep saved in a folder: the lost files, stashes and commits, or only the files at or
// below the given paths. It destroys nothing: a file that is in the way is first copied into that folder.
// Files go to the work tree that they came from, or to the given one if that is gone.
func Restore(dir string, here Place, only []string) (Restored, error) {
	var k kept
	list, err := os.ReadFile(filepath.Join(dir, keptFile))
	if err != nil {
		return Restored{}, err
	}
	if err := json.Unmarshal(list, &k); err != nil {
		return Restored{}, fmt.Errorf("the list of copies in %s is damaged: %w", dir, err)
	}
	r := restorer{dir: dir, Restored: Restored{Root: here.Root}}
	if there, err := Locate(k.Root); err == nil && there.CommonDir == here.CommonDir {
		r.Root = there.Root
	}
	r.git = gitAt(r.Root)
	if pack, err := os.ReadFile(filepath.Join(dir, packFile)); err == nil {
		if _, err := r.git.run(string(pack), "unpack-objects", "-q"); err != nil {
			return r.Restored, err
		}
	}
	if err := r.restoreFiles(k.Files, only); err != nil || len(only) > 0 {
		return r.Restored, err
	}
	err = errors.Join(r.restoreStashes(k.Stashes), r.restoreCommits(k.Commits))
	return r.Restored, err
}

type restorer struct {
	Restored
	dir string
	git git
}

func (r *restorer) restoreFiles(files []keptPath, only []string) error {
	// The run may have put a link in the way; a root keeps the files inside the work tree.
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	isNamed := func(path string) bool { return slices.Contains(only, path) || slices.Contains(only, ".") }
	var staged strings.Builder
	var problems []error
	for _, f := range files {
		path := string(f.Path)
		wanted := atOrBelow(path, isNamed) || len(only) == 0 && f.Lost
		if !wanted {
			r.Others = append(r.Others, path)
			continue
		}
		if err := r.restoreFile(root, f); err != nil {
			problems = append(problems, fmt.Errorf("restore %q: %w", path, err))
			continue
		}
		r.Files = append(r.Files, path)
		if f.Staged != (version{}) {
			staged.WriteString(indexRecord(path, f.Staged, 0))
		}
	}
	for _, name := range only {
		isBelow := func(f keptPath) bool { return atOrBelow(string(f.Path), func(p string) bool { return p == name }) }
		if name != "." && !slices.ContainsFunc(files, isBelow) {
			problems = append(problems, fmt.Errorf("that run has no copy of %q", name))
		}
	}
	if staged.Len() > 0 {
		_, err = r.git.run(staged.String(), "update-index", "-z", "--index-info")
	}
	return errors.Join(append(problems, err)...)
}

func (r *restorer) restoreFile(root *os.Root, f keptPath) error {
	path := string(f.Path)
	data, err := readExtent(r.dir, f.At)
	if err != nil {
		return err
	}
	_, err = root.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case f.Kind == link && linksTo(root, path, string(data)):
		return nil
	case f.Kind == regular && holds(root, path, data):
		return root.Chmod(path, f.Perm.Perm())
	default:
		if err := r.setAside(root, path); err != nil {
			return err
		}
	}
	if f.Kind == absent {
		return nil
	}
	if err := root.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if f.Kind == link {
		return root.Symlink(string(data), path)
	}
	if err := root.WriteFile(path, data, f.Perm.Perm()); err != nil {
		return err
	}
	return root.Chmod(path, f.Perm.Perm())
}

func linksTo(root *os.Root, path, target string) bool {
	present, err := root.Readlink(path)
	return err == nil && present == target
}

// holds reports whether a path is a file, and no link, with that content.
func holds(root *os.Root, path string, data []byte) bool {
	info, err := root.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(data)) {
		return false
	}
	present, err := root.ReadFile(path)
	return err == nil && bytes.Equal(present, data)
}

// setAside moves what is at a path out of the work tree. Each restore has a folder of its own for that.
func (r *restorer) setAside(root *os.Root, path string) (err error) {
	if r.SetAside == "" {
		r.SetAside, err = os.MkdirTemp(r.dir, "replaced-")
		if err != nil {
			return err
		}
	}
	if err := CopyPath(filepath.Join(r.Root, path), filepath.Join(r.SetAside, path)); err != nil {
		return err
	}
	return root.RemoveAll(path)
}

// restoreStashes puts the entries back, the oldest first, except those that are there.
func (r *restorer) restoreStashes(stashes []stash) error {
	present, err := readStashes(r.git)
	if err != nil {
		return err
	}
	for _, entry := range slices.Backward(stashes) {
		if slices.ContainsFunc(present, func(s stash) bool { return s.ID == entry.ID }) {
			continue
		}
		if _, err := r.git.run("", "stash", "store", "--quiet", "--message="+entry.Message, entry.ID); err != nil {
			return err
		}
		r.Stashes++
	}
	return nil
}

// restoreCommits gives each line of lost commits a new branch. It moves no branch of the user's.
func (r *restorer) restoreCommits(ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	parents, err := r.git.run(join("", ids, "^@\n"), "rev-list", "--no-walk", "--stdin")
	if err != nil {
		return fmt.Errorf("git has deleted the lost commits: %w", err)
	}
	isParent := setOf(strings.Fields(parents))
	for _, id := range ids {
		branch := fmt.Sprintf("restored-%.10s", id)
		if isParent[id] || r.git.tip(branch) != "" {
			continue
		}
		if _, err := r.git.run("", "branch", branch, id); err != nil {
			return err
		}
		r.Branches = append(r.Branches, branch)
	}
	return nil
}
