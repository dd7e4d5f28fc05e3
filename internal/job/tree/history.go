package tree

import (
	"maps"
	"slices"
	"strings"
)

// history is what happened to the commits during a run.
type history struct {
	// authored holds the paths at which a commit of the run's own differs from its parents and from the starting HEAD.
	authored map[string]bool
	// kept holds the versions that the run's own commits added to HEAD.
	kept map[string][]version
	// pulled holds the versions that other people's commits brought.
	pulled  map[string][]version
	dropped []string
}

// commit is a commit's id, and the facts that tell who made it and what it is a copy of.
type commit struct {
	id, committer, subject string
	// origin is the author, the author's date and the subject, all of which a rebase keeps.
	origin string
}

// commits lists the commits that the tips reach and the bases do not. The options may add to either.
func (g git) commits(tips, bases []string, options ...string) ([]commit, error) {
	input := join("", nonEmpty(tips), "\n") + join("^", nonEmpty(bases), "\n")
	const format = "--format=%H%x00%ce%x00%ae %at%x00%s"
	args := []string{"rev-list", "--no-commit-header", format, "--ignore-missing", "--stdin"}
	out, err := g.run(input, append(args, options...)...)
	var commits []commit
	for _, line := range split(out, "\n") {
		if fields := strings.SplitN(line, "\x00", 4); len(fields) == 4 {
			origin := fields[2] + " " + fields[3]
			commits = append(commits, commit{id: fields[0], committer: fields[1], subject: fields[3], origin: origin})
		}
	}
	return commits, err
}

func nonEmpty(ids []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return id == "" })
}

func idsOf(commits []commit) []string {
	var ids []string
	for _, c := range commits {
		ids = append(ids, c.id)
	}
	return ids
}

// readHistory works out which commits a run made, pulled and dropped.
func readHistory(start, end *state) (h history, err error) {
	before := start.Repo
	now := end.Repo
	sameRefs := slices.Equal(before.Refs.Tips, now.Refs.Tips) && slices.Equal(before.Refs.Branches, now.Refs.Branches)
	if before.Head == now.Head && sameRefs {
		return h, nil
	}
	g := gitAt(end.Place.Root)
	// The paths in a commit of notes are no files.
	created, err := g.commits(now.Refs.Tips, before.Refs.Tips, "--not", "--glob=refs/notes")
	if err != nil {
		return h, err
	}
	// A pull can also bring commits that were fetched before the run.
	gained, err := g.commits([]string{now.Head}, []string{before.Head})
	if err != nil {
		return h, err
	}
	moves, err := readReflogs(g, "HEAD", "--glob=refs/remotes")
	if err != nil {
		return h, err
	}
	foreign, err := foreignCommits(g, before, now, moves)
	if err != nil {
		return h, err
	}
	isForeign := func(id string) bool { return foreign[id] }
	own := slices.DeleteFunc(idsOf(withoutNeighbours(created, start, end, moves, gained)), isForeign)
	theirs := slices.DeleteFunc(idsOf(slices.Concat(created, gained)), func(id string) bool { return !foreign[id] })
	authored, err := g.versionsIn(own)
	if err != nil {
		return h, err
	}
	h.authored = map[string]bool{}
	for path, versions := range authored {
		if slices.ContainsFunc(versions, func(v version) bool { return v != before.committed(path) }) {
			h.authored[path] = true
		}
	}
	h.kept, err = g.versionsIn(slices.DeleteFunc(idsOf(gained), isForeign))
	if err != nil {
		return h, err
	}
	h.pulled, err = g.versionsIn(theirs)
	if err != nil {
		return h, err
	}
	h.dropped, err = droppedCommits(g, start, now, moves)
	return h, err
}

// versionsIn returns the versions that commits gave to each path.
func (g git) versionsIn(ids []string) (map[string][]version, error) {
	differences, err := g.diffCommits(slices.Collect(maps.Keys(setOf(ids))))
	versions := map[string][]version{}
	for _, d := range differences {
		versions[d.path] = append(versions[d.path], d.after)
	}
	return versions, err
}

// droppedCommits lists the commits that the local branches have lost, and that no amend or rebase has replaced.
// A linked work tree answers only for its own branch.
func droppedCommits(g git, start *state, now *repo, moves []move) ([]string, error) {
	before := start.Repo
	tips := []string{before.Head}
	if !start.Place.isLinked() {
		tips = append(tips, before.Refs.Branches...)
	}
	holders := []string{"--not", "--branches"}
	if before.Refs.Detached {
		holders = append(holders, "--tags", "--remotes")
	}
	lost, err := g.commits(tips, []string{now.Head}, holders...)
	if err != nil {
		return nil, err
	}
	added, err := g.commits([]string{now.Head}, before.Refs.Tips, "--branches")
	if err != nil {
		return nil, err
	}
	replaced := setOf(idsOf(added))
	origins := map[string]bool{}
	for _, c := range added {
		origins[c.origin] = true
	}
	// The reflog is newest first, so the commit that an amend replaced comes right after it.
	moves = slices.DeleteFunc(slices.Clone(moves), func(m move) bool { return m.ref != "HEAD" })
	for i := 0; i+1 < len(moves); i++ {
		if replaced[moves[i].id] && strings.HasPrefix(moves[i].message, "commit (amend)") {
			replaced[moves[i+1].id] = true
		}
	}
	dropped := idsOf(slices.DeleteFunc(lost, func(c commit) bool { return replaced[c.id] || origins[c.origin] }))
	if before.Head == "" {
		return dropped, nil
	}
	// A commit that has been pruned as well is in no list.
	exists, err := g.lookUp("", "rev-parse", "--quiet", "--verify", before.Head+"^{commit}")
	if err == nil && exists == "" {
		dropped = append(dropped, before.Head)
	}
	return dropped, err
}
