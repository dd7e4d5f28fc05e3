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
// The repository's hooks, filters and signing all apply.
//
// A failure leaves HEAD and the index as they were, unless an id is returned with the error: then the commit
// was made, but a hook altered its paths or the index could not be brought up to date.
func Commit(place Place, paths, forced []string, message string) (id string, err error) {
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
	if busy := place.Busy(); busy != "" {
		return "", errors.New("cannot commit: " + busy)
	}
	if _, err := os.Lstat(filepath.Join(gitDir, "index.lock")); err == nil {
		return "", errors.New("cannot commit: index.lock exists; if no git is running, remove it")
	}
	g := gitAt(place.Root).withOptions("-c", "gc.auto=0", "-c", "maintenance.auto=false")
	g.timeout = commitTimeout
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
	others, err := othersWork(place, paths)
	if err != nil {
		return "", err
	}
	hooked := draft
	hooked.runHooks = true
	_, err = hooked.run(message,
		"commit", "--quiet", "--file=-", "--cleanup=verbatim", "--allow-empty", "--allow-empty-message")
	if err != nil {
		return "", fmt.Errorf("a hook or git refused the commit: %w", err)
	}
	sweptErr := takeOutSwept(draft, head, others)
	id, err = g.head()
	if err != nil {
		return "", err
	}
	return id, errors.Join(sweptErr, finishCommit(g, id, paths, forced, staged))
}

// othersWork returns the uncommitted paths that are not to be committed, if there is a hook that could add them.
func othersWork(place Place, ours []string) (map[string]bool, error) {
	if place.Hooks().Text == "" {
		return nil, nil
	}
	dirty, err := place.Dirty()
	others := setOf(dirty)
	for _, path := range ours {
		delete(others, path)
	}
	return others, err
}

// takeOutSwept amends the new commit so that it lacks the others' work that a hook added, as by `git add -A`.
// What is left has passed the hooks, so they do not run again.
func takeOutSwept(draft git, parent string, others map[string]bool) error {
	if len(others) == 0 {
		return nil
	}
	changed, err := readStaged(draft, parent)
	if err != nil {
		return err
	}
	idLength := len(draft.line("rev-parse", "HEAD"))
	var records strings.Builder
	for path, before := range changed {
		// Git lists another repository as a folder.
		if others[path] || others[path+"/"] {
			records.WriteString(indexRecord(path, before, idLength))
		}
	}
	if records.Len() == 0 {
		return nil
	}
	_, err = draft.run(records.String(), "update-index", "-z", "--index-info")
	if err == nil {
		_, err = draft.run("", "commit", "--quiet", "--amend", "--no-edit", "--cleanup=verbatim", "--allow-empty")
	}
	if err != nil {
		return fmt.Errorf("a hook added other uncommitted work to the commit, and it is still there: %w", err)
	}
	return nil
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

// Oversized returns those of the paths that git would store whole although they are larger than the limit.
// A file with a filter, as under LFS, is stored elsewhere.
func Oversized(place Place, paths []string, limit int64) []string {
	large := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		info, err := os.Lstat(place.locate(path))
		return err != nil || info.Size() <= limit
	})
	if len(large) == 0 {
		return nil
	}
	// If git cannot tell, no file has a filter.
	out, _ := gitAt(place.Root).run(join("", large, "\x00"), "check-attr", "--stdin", "-z", "filter")
	filtered := map[string]bool{}
	for fields := split(out, "\x00"); len(fields) >= 3; fields = fields[3:] {
		filtered[fields[0]] = fields[2] != "unspecified" && fields[2] != "unset"
	}
	return slices.DeleteFunc(large, func(path string) bool { return filtered[path] })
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
