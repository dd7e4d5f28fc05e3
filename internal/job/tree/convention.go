package tree

import (
	"os"
	"path/filepath"
	"regexp"
)

const conventionalSubject = `(?m)^(feat|fix|chore|docs|refactor|test|build|ci|perf|style|revert)(\(.*\))?!?: `

// WantsConventionalCommits reports whether a hook checks commit messages, and most of the latest subjects have the
// form "type(scope): text". The subjects of jobs' commits do not count.
func (p Place) WantsConventionalCommits() bool {
	if _, err := os.Stat(filepath.Join(p.Hooks().Dir, "commit-msg")); err != nil {
		return false
	}
	out, _ := gitAt(p.Root).run("", "rev-list", "-20", "--no-merges", "--no-commit-header", "--format=%s",
		"--invert-grep", "--grep=^Agent-Guard-Run: ", "HEAD", "--")
	conventional := regexp.MustCompile(conventionalSubject)
	return 2*len(conventional.FindAllString(out, -1)) > len(split(out, "\n"))
}
