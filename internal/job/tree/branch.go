package tree

import (
	"fmt"
	"path/filepath"
	"strings"
)

// tip returns a local branch's commit, and "" if there is no such branch.
func (g git) tip(branch string) string {
	return g.line("rev-parse", "--quiet", "--verify", "refs/heads/"+branch)
}

// Branch returns the branch that is checked out, and "" on a detached HEAD.
func (p Place) Branch() string {
	return strings.TrimPrefix(gitAt(p.Root).line("symbolic-ref", "--quiet", "HEAD"), "refs/heads/")
}

// CheckedOutAt returns the work tree that has a branch checked out, or "".
func (p Place) CheckedOutAt(branch string) string {
	return gitAt(p.Root).line("branch", "--list", "--format=%(worktreepath)", "--", branch)
}

// MainBranch returns the local branch that is the remote's default, or else main or master, or else HEAD.
func (p Place) MainBranch() string {
	g := gitAt(p.Root)
	remote := strings.TrimPrefix(g.line("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"), "refs/remotes/origin/")
	for _, branch := range []string{remote, "main", "master"} {
		if branch != "" && g.tip(branch) != "" {
			return branch
		}
	}
	return "HEAD"
}

// Origin returns the address of the remote of that name, or "".
func (p Place) Origin() string {
	if !p.usesGit() {
		return ""
	}
	return gitAt(p.Root).line("config", "--get", "remote.origin.url")
}

// CommitOf returns the commit that a revision names, or "".
func (p Place) CommitOf(revision string) string {
	return gitAt(p.Root).line("rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
}

// CheckBranchName returns an error unless git takes the name for a branch.
func (p Place) CheckBranchName(name string) error {
	if name == "" || gitAt(p.Root).line("check-ref-format", "--branch", name) != name {
		return fmt.Errorf("%.80q cannot name a branch", name)
	}
	return nil
}

// Holds reports whether a commit is HEAD or one of its ancestors.
func (p Place) Holds(commit string) bool {
	_, err := gitAt(p.Root).run("", "merge-base", "--is-ancestor", commit, "HEAD")
	return err == nil
}

// HoldHead points at HEAD the first of the branches that is new, or that can move there and lose nothing.
// It returns that branch.
func (p Place) HoldHead(branches ...string) (held string, err error) {
	g := gitAt(p.Root)
	for _, branch := range branches {
		if tip := g.tip(branch); tip != "" && !p.Holds(tip) {
			continue
		}
		_, err = g.run("", "branch", "--force", "--", branch, "HEAD")
		if err == nil {
			return branch, nil
		}
	}
	return "", fmt.Errorf("no branch could be made for the commit: %w", err)
}

// ChangedSince returns the paths at which HEAD differs from a commit.
func (p Place) ChangedSince(commit string) (map[string]bool, error) {
	differences, err := gitAt(p.Root).diff("", "diff-tree", commit, "HEAD")
	changed := map[string]bool{}
	for _, d := range differences {
		changed[d.path] = true
	}
	return changed, err
}

// Uncommit moves the branch back to a commit, and leaves the files as they are.
func (p Place) Uncommit(commit string) error {
	_, err := gitAt(p.Root).run("", "reset", "--quiet", "--mixed", commit, "--")
	return err
}

// IsCommitted reports whether a file, given by its absolute path, is exactly as HEAD has it, or absent from both.
func (p Place) IsCommitted(path string) bool {
	name, err := filepath.Rel(p.Root, path)
	if err != nil || !p.usesGit() {
		return false
	}
	committed, _ := gitAt(p.Root).run("", "cat-file", "blob", "HEAD:"+filepath.ToSlash(name))
	return committed == string(readSmall(path))
}
