// Package tree finds everything that changed in a work tree during a run, and commits a run's changes.
// It reports facts and judges none. Looking neither writes to the repository nor runs code that it configures.
//
// [Locate] finds the work tree, [Take] records it at a run's start, [Snapshot.Compare] reports the changes at its
// end, and [Commit] commits some of them. [Snapshot.Copy] copies the uncommitted work beforehand, for [Restore].
//
// A control file is one in a git folder that decides what git runs or shows, such as its configuration and hooks.
package tree

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"agent-guard/internal/sys/platform"
)

// Place is where a run works.
type Place struct {
	// Root is the work tree's top level with links resolved, or the given folder outside a repository.
	Root string
	// CommonDir is the absolute git folder that all work trees share, and empty outside a repository.
	CommonDir string
	// Unknown says why git will not or cannot read the repository. Only files are compared then.
	Unknown string
	// Precomposes means that git joins the letters and accents of a file's name, and that the file has both names.
	Precomposes bool
}

// Locate finds the place that a folder belongs to.
func Locate(dir string) (Place, error) {
	dir, err := resolve(dir)
	if err != nil {
		return Place{}, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Place{}, fmt.Errorf("%s is not a folder", dir)
	}
	for root := dir; ; root = filepath.Dir(root) {
		if gitDir := gitDirOf(root); gitDir != "" {
			place := Place{Root: root, CommonDir: commonDirOf(gitDir)}
			if _, err := gitAt(root).run("", "rev-parse", "--git-dir"); err != nil {
				place.Unknown = err.Error()
			}
			place.Precomposes = precomposes(root)
			return place, nil
		}
		if root == filepath.Dir(root) {
			return Place{Root: dir}, nil
		}
	}
}

// precomposes reads a setting that git heeds only on macOS.
func precomposes(root string) bool {
	if platform.Name != platform.MacOS {
		return false
	}
	c, _ := readConfig(gitAt(root)) // Without a configuration, git changes no name.
	return c.enabled("core.precomposeunicode", false)
}

// gitName returns the name under which git knows an entry of a folder.
func (p Place) gitName(name string) string {
	if !p.Precomposes {
		return name
	}
	// NFC also swaps single characters, such as the ohm sign for omega, which git leaves alone.
	if composed := norm.NFC.String(name); utf8.RuneCountInString(composed) < utf8.RuneCountInString(name) {
		return composed
	}
	return name
}

// Is reports whether two places are the same, however git was set to spell names when each was found.
func (p Place) Is(other Place) bool {
	other.Precomposes = p.Precomposes
	return p == other
}

func (p Place) usesGit() bool { return p.CommonDir != "" && p.Unknown == "" }

// isLinked reports whether the work tree was added to the repository with `git worktree`.
func (p Place) isLinked() bool { return gitDirOf(p.Root) != p.CommonDir }

// Busy says what a person has left half done here, such as a rebase, or returns "".
func (p Place) Busy() string {
	gitDir := gitDirOf(p.Root)
	if gitDir == "" {
		return ""
	}
	for _, sign := range []struct{ file, problem string }{
		{"MERGE_HEAD", "a merge is open; finish or abort it"},
		{"rebase-merge", "a rebase is open; finish or abort it"},
		{"rebase-apply", "a rebase or git am is open; finish or abort it"},
		{"CHERRY_PICK_HEAD", "a cherry-pick is open; finish or abort it"},
		{"REVERT_HEAD", "a revert is open; finish or abort it"},
		{"BISECT_LOG", "a bisect is open; end it with `git bisect reset`"},
	} {
		if _, err := os.Lstat(filepath.Join(gitDir, sign.file)); err == nil {
			return sign.problem
		}
	}
	return ""
}

// locate returns the file that a reported path names.
func (p Place) locate(path string) string {
	if rest, ok := strings.CutPrefix(path, ".git/"); ok && p.CommonDir != "" {
		return filepath.Join(p.CommonDir, rest)
	}
	return filepath.Join(p.Root, path)
}

// gitDirOf returns the git folder of a top level, and "" for any other folder.
// Git is not asked, so that the answer is the same when git is missing or refuses.
func gitDirOf(root string) string {
	dotGit := filepath.Join(root, ".git")
	if target, ok := strings.CutPrefix(string(readSmall(dotGit)), "gitdir: "); ok {
		return follow(root, target)
	}
	if _, err := os.Lstat(filepath.Join(dotGit, "HEAD")); err == nil || os.IsPermission(err) {
		return follow(root, ".git")
	}
	return ""
}

func commonDirOf(gitDir string) string {
	return follow(gitDir, string(readSmall(filepath.Join(gitDir, "commondir"))))
}

// follow resolves a line that names a path from dir, as far as the path exists.
func follow(dir, line string) string {
	path := strings.TrimRight(line, "\r\n")
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if resolved, err := resolve(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// atOrBelow reports whether a slash path, or a folder above it, matches.
func atOrBelow(path string, match func(string) bool) bool {
	for ; path != ""; path = parent(path) {
		if match(path) {
			return true
		}
	}
	return false
}

// parent returns the folder of a slash path, and "" at the top level.
func parent(path string) string { return path[:max(0, strings.LastIndexByte(path, '/'))] }

// isControl reports whether a path is in the git folder of this repository or of a nested one.
func isControl(path string) bool { return strings.Contains("/"+path+"/", "/.git/") }
