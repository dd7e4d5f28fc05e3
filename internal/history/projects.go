package history

import (
	"cmp"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"agent-guard/internal/job/tree"
)

// Project returns the folder of the project in which a session worked, or "". That is its repository's main work
// tree, as far as that can be told. Its agents count with it, wherever they worked.
func (h *History) Project(session string) string {
	if h.projects == nil {
		h.projects = h.findProjects()
	}
	return h.projects[session]
}

func (h *History) findProjects() map[string]string {
	folders := map[string]string{}
	remotes := map[string]string{}
	for _, log := range h.logs {
		if log.Project != "" && folders[log.Session] == "" {
			folders[log.Session] = log.Project
			remotes[log.Project] = cmp.Or(remotes[log.Project], remoteName(log.Remote))
		}
	}
	projects := projectsOf(remotes)
	for session, folder := range folders {
		folders[session] = projects[folder]
	}
	return folders
}

// remoteName is OWNER/NAME, from any form of a repository's address.
func remoteName(remote string) string {
	parts := strings.FieldsFunc(strings.ToLower(remote), func(r rune) bool { return r == '/' || r == ':' })
	return strings.TrimSuffix(strings.Join(parts[max(0, len(parts)-2):], "/"), ".git")
}

// projectsOf takes folders, each with its remote or "", and returns the project of each. It asks the disk first.
func projectsOf(remotes map[string]string) map[string]string {
	// Of the folders that are gone and share a remote, the shortest stands for all.
	folders := slices.SortedFunc(maps.Keys(remotes), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	projects := map[string]string{}
	known := clues{map[string]string{}, map[string]string{}, map[string]string{}}
	listed := map[tree.Repository]bool{}
	for _, folder := range folders {
		repository := repositoryOf(folder)
		if repository == "" {
			continue
		}
		projects[folder] = repository.Folder()
		known.learn(folder, remotes[folder], repository.Folder())
		if !listed[repository] {
			listed[repository] = true
			for _, root := range repository.Linked() {
				known.within[root] = repository.Folder()
			}
		}
	}
	for _, inPool := range []bool{false, true} {
		for _, folder := range folders {
			if pool, _ := poolOf(folder); projects[folder] == "" && (pool != "") == inPool {
				projects[folder] = known.guess(folder, remotes[folder])
				known.learn(folder, remotes[folder], projects[folder])
			}
		}
	}
	return projects
}

// repositoryOf does not take a home that is kept in git for the repository of all that lies below it.
func repositoryOf(folder string) tree.Repository {
	home, _ := os.UserHomeDir()
	for dir := range upFrom(folder) {
		if !filepath.IsAbs(dir) || dir == home && dir != folder {
			break
		}
		if repository := tree.RepositoryAt(dir); repository != "" {
			return repository
		}
	}
	return ""
}

// upFrom gives a folder, and then each that holds it.
func upFrom(folder string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := folder; yield(dir) && filepath.Dir(dir) != dir; {
			dir = filepath.Dir(dir)
		}
	}
}

// clues lead to the project of a folder that is gone.
type clues struct {
	// within is by a folder all of which belongs to one project.
	within   map[string]string
	byRemote map[string]string
	// byName is by the last part of a project's folder, and "" where several have it.
	byName map[string]string
}

func (c clues) learn(folder, remote, project string) {
	if pool, _ := poolOf(folder); pool != "" {
		c.within[pool] = project
	}
	if remote != "" {
		c.byRemote[remote] = cmp.Or(c.byRemote[remote], project)
	}
	name := filepath.Base(project)
	if other, taken := c.byName[name]; taken && other != project {
		project = ""
	}
	c.byName[name] = project
}

func (c clues) guess(folder, remote string) string {
	for dir := range upFrom(folder) {
		if project := c.within[dir]; project != "" {
			return project
		}
	}
	if pool, name := poolOf(folder); pool != "" {
		return cmp.Or(c.byRemote[remote], c.byName[name], pool)
	}
	if parts := besideRepository().FindStringSubmatch(folder); parts != nil {
		return parts[1]
	}
	return cmp.Or(c.byRemote[remote], folder)
}

// besideRepository finds the repository in REPO/.claude/worktrees/X, REPO/.worktrees/X, REPO.worktrees/X and the like.
var besideRepository = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.+?)(?:[/\\]\.\w+[/\\]|[/\\]\.|[.-])worktrees[/\\].`)
})

// pools match the folders in which tools keep a repository's worktrees away from it. The group is its name or id.
var pools = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.ReplaceAll(`^.*?/(?:`+
		`\.codex/worktrees/[^/]+/([^/]+)|`+
		`agent-guard/worktrees/([^/]+)-[0-9a-f]+|`+
		`(?:\.cursor/worktrees|\.claude-worktrees|conductor/workspaces|opencode/worktree)/([^/]+)`+
		`)(?:/|$)`, "/", regexp.QuoteMeta(string(filepath.Separator))))
})

// poolOf returns the pool that a folder lies in and the name of its repository, or "" for both.
func poolOf(folder string) (pool, name string) {
	parts := pools().FindStringSubmatch(folder)
	if parts == nil {
		return "", ""
	}
	return filepath.Clean(parts[0]), cmp.Or(parts[1:]...)
}
