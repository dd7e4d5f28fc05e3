package tree

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Commit commits exactly the given root-relative paths, be they added, changed or deleted, and the forced ones,
// which must end up in the commit even if ignored. Whatever else is staged or dirty stays as it was.
//
// runHooks allows the repository's own code: hooks, clean filters and a signing program. Without it none runs,
// and a commit that needs a filter or that program is refused.
//
// A failure leaves HEAD and the index as they were, unless an id is returned with the error: then the commit
// was made, but a hook altered its paths or the index could not be brought up to date.
func Commit(place Place, paths, forced []string, message string, runHooks bool) (id string, err error) {
	if !place.usesGit() {
		return "", fmt.Errorf("cannot commit: %s", cmp.Or(place.Unknown, place.Root+" is not in a git repository"))
	}
	paths = slices.Concat(paths, forced)
	slices.Sort(paths)
	paths = slices.Compact(paths)
	if err := checkPaths(place.Root, paths, forced); err != nil {
		return "", err
	}
	gitDir := gitDirOf(place.Root)
	if err := checkIdle(gitDir); err != nil {
		return "", err
	}
	g := gitAt(place.Root).withOptions("-c", "gc.auto=0", "-c", "maintenance.auto=false")
	g.timeout = commitTimeout
	if !runHooks {
		g, err = withoutRepositoryCode(g, paths)
		if err != nil {
			return "", err
		}
	}
	head, err := g.head()
	if err != nil {
		return "", err
	}
	staged, err := readStaged(g, head)
	if err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp("", "agent-guard-commit-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	draft, err := draftIndex(g, gitDir, filepath.Join(scratch, "index"), head, paths)
	if err != nil {
		return "", err
	}
	draft.runHooks = runHooks
	_, err = draft.run(message,
		"commit", "--quiet", "--file=-", "--cleanup=verbatim", "--allow-empty", "--allow-empty-message")
	if err != nil {
		if runHooks {
			return "", fmt.Errorf("a hook or git refused the commit: %w", err)
		}
		return "", err
	}
	id, err = g.head()
	if err != nil {
		return "", err
	}
	return id, finishCommit(g, id, paths, forced, staged)
}

// finishCommit brings the real index up to the new commit, and verifies what that commit holds.
func finishCommit(g git, id string, paths, forced []string, stagedBefore map[string]version) error {
	behind, err := readStaged(g, id)
	if err != nil {
		return err
	}
	ours := setOf(paths)
	var updates strings.Builder
	var extra []string
	for path, v := range behind {
		old, wasStaged := stagedBefore[path]
		if !ours[path] && (!wasStaged || old != v) {
			extra = append(extra, path)
		}
		if ours[path] || !wasStaged {
			updates.WriteString(indexRecord(path, v, len(id)))
		}
	}
	if _, err := g.run(updates.String(), "update-index", "-z", "--index-info"); err != nil {
		return fmt.Errorf("the commit was made, but the index is behind it; run git reset on its paths: %w", err)
	}
	out, err := g.run("", "ls-tree", "-r", "-z", "--name-only", id)
	if err != nil {
		return err
	}
	held := setOf(split(out, "\x00"))
	for _, path := range forced {
		if !held[path] {
			return fmt.Errorf("the commit was made without %q; did a hook remove it?", path)
		}
	}
	if len(extra) > 0 {
		return fmt.Errorf("the commit was made, but a hook added %d paths to it, such as %q", len(extra), slices.Min(extra))
	}
	return nil
}

// checkIdle refuses while git, or a person, is in the middle of something.
func checkIdle(gitDir string) error {
	for _, sign := range []struct{ file, problem string }{
		{"index.lock", "index.lock exists; if no git is running, remove it"},
		{"MERGE_HEAD", "a merge is open; finish or abort it"},
		{"CHERRY_PICK_HEAD", "a cherry-pick is open; finish or abort it"},
		{"REVERT_HEAD", "a revert is open; finish or abort it"},
		{"rebase-merge", "a rebase is open; finish or abort it"},
		{"rebase-apply", "a rebase or git am is open; finish or abort it"},
	} {
		if _, err := os.Lstat(filepath.Join(gitDir, sign.file)); err == nil {
			return errors.New("cannot commit: " + sign.problem)
		}
	}
	return nil
}

func checkPaths(root string, paths, forced []string) error {
	for _, path := range paths {
		isClean := filepath.IsLocal(path) && filepath.ToSlash(filepath.Clean(path)) == path
		if !isClean || isControl(path) || strings.Contains(path, "\x00") {
			return fmt.Errorf("cannot commit %q: it is not a plain path in the work tree", path)
		}
	}
	if _, missing := partitionByPresence(root, forced); len(missing) > 0 {
		return fmt.Errorf("cannot commit %q: there is no such file, or it lies behind a link", missing[0])
	}
	return nil
}
