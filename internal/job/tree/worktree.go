package tree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"agent-guard/internal/sys/home"
)

// AddWorktree checks a branch out in a new folder. A branch that does not exist is made at the given commit.
func (p Place) AddWorktree(dir, branch, start string) (Place, error) {
	if err := os.MkdirAll(filepath.Dir(dir), home.DirMode); err != nil {
		return Place{}, err
	}
	g := actingAt(p.Root)
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		p.ForgetWorktree(dir)
	}
	args := []string{"worktree", "add", "--quiet", dir, branch}
	if g.tip(branch) == "" {
		args = []string{"worktree", "add", "--quiet", "--no-track", "-b", branch, dir, start}
	}
	if _, err := g.run("", args...); err != nil {
		return Place{}, err
	}
	added, err := Locate(dir)
	if err != nil {
		return Place{}, err
	}
	return added, added.adoptHooks(p)
}

// ForgetWorktree takes a folder that was deleted by hand off git's list of work trees, if it is on it.
func (p Place) ForgetWorktree(dir string) {
	_, _ = actingAt(p.Root).run("", "worktree", "remove", dir)
}

// MoveWorktree moves a work tree, even one that knows the repository by a former path.
func (p Place) MoveWorktree(from, to string) (Place, error) {
	if err := os.MkdirAll(filepath.Dir(to), home.DirMode); err != nil {
		return Place{}, err
	}
	if err := os.Rename(from, to); err != nil {
		return Place{}, err
	}
	if _, err := actingAt(p.Root).run("", "worktree", "repair", to); err != nil {
		return Place{}, errors.Join(err, os.Rename(to, from))
	}
	return Locate(to)
}

// adoptHooks copies hooks that lie in the other work tree and that git does not track, as husky's do.
// Without them, a commit here would pass no hook.
func (p Place) adoptHooks(from Place) error {
	c, err := readConfig(gitAt(p.Root))
	if err != nil {
		return err
	}
	if _, err := os.Lstat(c.hooksDir(from)); err != nil || c.hooksDir(from) == c.hooksDir(p) {
		return nil //nolint:nilerr // There are no hooks to copy.
	}
	return CopyPath(c.hooksDir(from), c.hooksDir(p))
}

// Switch checks a branch out.
func (p Place) Switch(branch string) error {
	_, err := actingAt(p.Root).run("", "switch", "--quiet", "--no-guess", branch)
	return err
}

// CheckOutSubmodules fills the submodules' folders, if there are any.
func (p Place) CheckOutSubmodules() error {
	if readSmall(filepath.Join(p.Root, ".gitmodules")) == nil {
		return nil
	}
	_, err := actingAt(p.Root).run("", "submodule", "--quiet", "update", "--init", "--recursive")
	return err
}

// SettleIndex makes the index vouch for the files that were just checked out. It cannot for those from the clock tick
// in which it was written, and a comparison would take a filtered one, as under LFS, for uncommitted work.
func (p Place) SettleIndex() {
	const clockTick = 20 * time.Millisecond
	time.Sleep(clockTick)
	// After a failure such files are only left uncommitted, and reported.
	_, _ = gitAt(p.Root).run("", "update-index", "-q", "--refresh", "--force-write-index")
}

// RemoveWorktree deletes a work tree that AddWorktree made, with all that is in it.
func (p Place) RemoveWorktree() error {
	_, err := actingAt(p.Root).run("", "worktree", "remove", "--force", p.Root)
	return err
}

// Dirty returns the paths that `git status` lists. Unlike a comparison, it may run the repository's filters.
func (p Place) Dirty() ([]string, error) {
	out, err := gitAt(p.Root).run("",
		"status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=none")
	paths := split(out, "\x00")
	for i, record := range paths {
		paths[i] = record[min(len("XY "), len(record)):]
	}
	return paths, err
}

// Discard puts files back as the index has them, and deletes those that it does not have.
func (p Place) Discard(paths []string) error {
	g := gitAt(p.Root)
	index, err := readIndex(g)
	if err != nil {
		return err
	}
	var tracked []string
	for _, path := range paths {
		if _, ok := index[path]; ok {
			tracked = append(tracked, path)
		} else if err := os.Remove(p.locate(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	_, err = g.run(join("", tracked, "\x00"), "checkout-index", "--force", "--index", "-z", "--stdin")
	return err
}

// Ignored returns those of the paths that git ignores.
func (p Place) Ignored(paths ...string) []string {
	out, _ := gitAt(p.Root).lookUp(join("", paths, "\x00"), "check-ignore", "--stdin", "-z")
	return split(out, "\x00")
}

// CopyPath copies a file, a link or a whole folder, with its permissions. It overwrites nothing, and leaves out
// sockets and the like.
func CopyPath(from, to string) error {
	return CopyRelinked(from, to, func(_, target string) string { return target })
}

// CopyRelinked is CopyPath with a function that chooses each new link's target, given its path and the original's.
func CopyRelinked(from, to string, relink func(link, target string) string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		err = copyEntry(path, to+strings.TrimPrefix(path, from), entry, relink)
		if errors.Is(err, fs.ErrExist) {
			return nil
		}
		return err
	})
}

func copyEntry(from, to string, entry fs.DirEntry, relink func(link, target string) string) (err error) {
	info, err := entry.Info()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return os.Mkdir(to, info.Mode().Perm()|home.DirMode)
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(relink(to, target), to)
	case !info.Mode().IsRegular():
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}

// CopyChanges makes the given paths here what they are in another work tree.
func (p Place) CopyChanges(from Place, paths []string) error {
	// A root keeps a link on the way from leading out of the work tree.
	root, err := os.OpenRoot(p.Root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, path := range paths {
		if err := root.RemoveAll(path); err != nil && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
	}
	present, _ := partitionByPresence(from.Root, paths)
	for _, path := range present {
		if err := root.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := CopyPath(from.locate(path), p.locate(path)); err != nil {
			return err
		}
	}
	return nil
}
