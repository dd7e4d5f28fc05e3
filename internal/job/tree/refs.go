package tree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// refs is where a repository's history ends at one moment.
type refs struct {
	// Tips holds the commits of all refs and reflogs.
	Tips []string
	// Branches holds the tips of the local branches that no other work tree has checked out.
	Branches []string
	Detached bool
	// OtherHeads names the HEADs of the other work trees.
	OtherHeads []string
	// Branch is the name of the branch that is checked out, once it has a commit.
	Branch  string
	Stashes []stash

	// remote holds the tips of the refs that mirror another repository.
	remote []string
}

// stash is an entry of the stash.
type stash struct{ ID, Message string }

func readRefs(g git, place Place) (refs, error) {
	tips, err := g.run("", "rev-list", "--no-walk=unsorted", "--all", "--reflog")
	if err != nil {
		return refs{}, err
	}
	r := refs{Tips: strings.Fields(tips), Detached: true, OtherHeads: otherHeads(place)}
	const format = "--format=%(objectname) %(refname) " +
		"%(if)%(HEAD)%(then)here%(else)%(if)%(worktreepath)%(then)elsewhere%(end)%(end)"
	out, err := g.run("", "for-each-ref", format, "refs/heads", "refs/remotes", "refs/prefetch", stashRef)
	if err != nil {
		return refs{}, err
	}
	for _, line := range split(out, "\n") {
		id, rest, _ := strings.Cut(line, " ")
		name, checkedOut, _ := strings.Cut(rest, " ")
		switch {
		case name == stashRef:
			r.Stashes, err = readStashes(g)
		case !strings.HasPrefix(name, "refs/heads/"):
			r.remote = append(r.remote, id)
		case checkedOut == "here":
			r.Branches = append(r.Branches, id)
			r.Branch = strings.TrimPrefix(name, "refs/heads/")
			r.Detached = false
		case checkedOut != "elsewhere":
			r.Branches = append(r.Branches, id)
		}
	}
	return r, err
}

const stashRef = "refs/stash"

func readStashes(g git) ([]stash, error) {
	moves, err := readReflogs(g, stashRef)
	stashes := make([]stash, len(moves))
	for i, m := range moves {
		stashes[i] = stash{ID: m.id, Message: m.message}
	}
	return stashes, err
}

func otherHeads(place Place) []string {
	var heads []string
	own := gitDirOf(place.Root)
	if own != place.CommonDir {
		heads = append(heads, "main-worktree/HEAD")
	}
	dir := filepath.Join(place.CommonDir, "worktrees")
	linked, _ := os.ReadDir(dir) // Most repositories have none.
	for _, entry := range linked {
		if filepath.Join(dir, entry.Name()) != own {
			heads = append(heads, "worktrees/"+entry.Name()+"/HEAD")
		}
	}
	return heads
}

// move is an entry of a reflog.
type move struct{ ref, id, message string }

// readReflogs returns the entries of the given refs, each ref's newest first.
func readReflogs(g git, names ...string) ([]move, error) {
	args := []string{
		"log", "--walk-reflogs", "--ignore-missing", "--no-show-signature", "--no-notes", "--format=%gD %H %gs", "-z",
	}
	out, err := g.run("", slices.Concat(args, names, []string{"--"})...)
	var moves []move
	for _, record := range split(out, "\x00") {
		if fields := strings.SplitN(record, " ", 3); len(fields) == 3 {
			ref, _, _ := strings.Cut(fields[0], "@{")
			moves = append(moves, move{ref: ref, id: fields[1], message: fields[2]})
		}
	}
	return moves, err
}

// madeCommit reports whether the entry made its commit, rather than moving to one that was there.
func (m move) madeCommit() bool {
	action, detail, _ := strings.Cut(m.message, ": ")
	command, _, _ := strings.Cut(action, " ")
	switch {
	case strings.EqualFold(detail, "fast-forward"):
		return false
	case command == "commit" || command == "cherry-pick" || command == "revert" || command == "am":
		return true
	}
	for _, step := range []string{"(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)", "(merge)"} {
		if strings.HasSuffix(action, step) {
			return true
		}
	}
	return strings.HasPrefix(detail, "Merge made by")
}

func (m move) pushed() bool { return m.message == "update by push" }

func (m move) fetched() bool {
	if strings.HasPrefix(m.message, "pull") {
		return m.ref != "HEAD" || strings.HasSuffix(m.message, ": Fast-forward") || strings.Contains(m.message, "(start): ")
	}
	return strings.HasPrefix(m.message, "fetch")
}

// fetchHeads returns the tips of the last fetch, which no ref holds after a pull from an address.
func fetchHeads(root string) []string {
	var ids []string
	for _, line := range split(string(readSmall(filepath.Join(gitDirOf(root), "FETCH_HEAD"))), "\n") {
		if id, _, _ := strings.Cut(line, "\t"); id != "" && strings.Trim(id, "0123456789abcdef") == "" {
			ids = append(ids, id)
		}
	}
	return ids
}
