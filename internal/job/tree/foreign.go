package tree

import (
	"cmp"
	"os"
	"slices"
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
		if m.madeCommit() && !own[m.id] {
			foreign[m.id] = true
		}
	}
	return foreign, err
}
