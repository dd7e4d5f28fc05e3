package tree

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
)

// foreignCommits returns the commits beyond the starting HEAD that were fetched, or made in a work tree
// that was there before the run. A commit that was made or first pushed here is not foreign, even if it comes back.
func foreignCommits(g git, before, now *repo, moves []move) (map[string]bool, error) {
	tips := slices.Concat(now.Refs.remote, fetchHeads(g.root))
	own := map[string]bool{}
	fetched := map[string]bool{}
	var pushed []string
	for _, m := range moves {
		switch {
		case m.ref == "HEAD" && m.madeCommit():
			own[m.id] = true
		case m.pushed():
			pushed = append(pushed, m.id)
		case m.fetched():
			fetched[m.id] = true
			tips = append(tips, m.id)
		}
	}
	madeHere := maps.Clone(own)
	for _, id := range pushed {
		own[id] = own[id] || !fetched[id]
	}
	candidates, err := g.commits(tips, []string{before.Head})
	if err != nil {
		return nil, err
	}
	// Without reflogs, only the committer tells.
	hasReflog := slices.ContainsFunc(moves, func(m move) bool { return m.ref == "HEAD" })
	logged := hasReflog && now.config.enabled("core.logallrefupdates", true)
	user := cmp.Or(os.Getenv("GIT_COMMITTER_EMAIL"), now.config.values["committer.email"], now.config.values["user.email"])
	foreign := map[string]bool{}
	for _, c := range candidates {
		foreign[c.id] = !own[c.id] && (logged || user != "" && c.committer != user)
	}
	if len(before.Refs.OtherHeads) == 0 {
		return foreign, nil
	}
	elsewhere, err := readReflogs(g, before.Refs.OtherHeads...)
	for _, m := range elsewhere {
		if m.madeCommit() && !madeHere[m.id] {
			foreign[m.id] = true
		}
	}
	return foreign, err
}

// withoutNeighbours leaves out the new commits that came from the repository's other work trees, which share its
// branches and its stash. A linked work tree answers only for what its own HEAD has been at.
func withoutNeighbours(created []commit, start, end *state, moves []move, gained []commit) []commit {
	if len(start.Repo.Refs.OtherHeads) == 0 {
		return created
	}
	visited := setOf(idsOf(gained))
	for _, m := range moves {
		visited[m.id] = visited[m.id] || m.ref == "HEAD"
	}
	isLinked := start.Place.isLinked()
	return slices.DeleteFunc(slices.Clone(created), func(c commit) bool {
		if branch, isStash := stashedOn(c.subject); isStash && !visited[c.id] {
			return branch != start.Repo.Refs.Branch && branch != end.Repo.Refs.Branch
		}
		return isLinked && !visited[c.id]
	})
}

// stashedOn returns the branch that the subject of one of a stash's commits names, or "" for a detached HEAD.
func stashedOn(subject string) (branch string, isStash bool) {
	for _, prefix := range []string{"WIP on ", "On ", "index on ", "untracked files on "} {
		if rest, ok := strings.CutPrefix(subject, prefix); ok {
			branch, _, isStash = strings.Cut(rest, ": ")
			return strings.TrimPrefix(branch, "(no branch)"), isStash
		}
	}
	return "", false
}
