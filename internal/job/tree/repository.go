package tree

import (
	"os"
	"path/filepath"
	"strings"
)

// Repository is the git folder that all of a repository's work trees share.
type Repository string

// RepositoryAt returns the repository of which a folder is the top of a work tree, or "". It runs no git.
func RepositoryAt(root string) Repository {
	gitDir := gitDirOf(root)
	if gitDir == "" {
		return ""
	}
	// The git folder of a linked work tree may have been pruned, and its name still tells whose it was.
	if list := filepath.Dir(gitDir); filepath.Base(list) == "worktrees" {
		return Repository(filepath.Dir(list))
	}
	if filepath.Base(gitDir) != ".git" && !strings.HasPrefix(filepath.Base(gitDir), ".") {
		// A submodule keeps its git folder elsewhere.
		return Repository(filepath.Join(root, ".git"))
	}
	return Repository(gitDir)
}

// Folder is the main work tree, or a bare repository itself.
func (r Repository) Folder() string {
	if strings.HasPrefix(filepath.Base(string(r)), ".") {
		return filepath.Dir(string(r))
	}
	return string(r)
}

// Linked returns the work trees that git lists for the repository, also those that are gone but not yet pruned.
func (r Repository) Linked() (roots []string) {
	list := filepath.Join(string(r), "worktrees")
	entries, _ := os.ReadDir(list) // Most repositories have none.
	for _, entry := range entries {
		dir := filepath.Join(list, entry.Name())
		if dotGit := readSmall(filepath.Join(dir, "gitdir")); len(dotGit) > 0 {
			roots = append(roots, filepath.Dir(follow(dir, string(dotGit))))
		}
	}
	return roots
}
