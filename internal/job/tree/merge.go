package tree

import "fmt"

// Merge brings a commit into the branch. If that fails, it leaves the work tree as it was.
func (p Place) Merge(commit, message string) error {
	return p.runOrAbort("merge", "--quiet", "--ff", "--no-edit", "--no-autostash", "--message="+message, commit)
}

// Replay rebases the branch's commits since a fork onto another commit. It moves no other branch. If that fails, it
// leaves the work tree as it was.
func (p Place) Replay(fork, onto string) error {
	return p.runOrAbort("rebase", "--quiet", "--no-autostash", "--no-autosquash", "--onto", onto, fork)
}

// runOrAbort runs a merge or a rebase. Its error names a file that is in conflict.
func (p Place) runOrAbort(args ...string) error {
	g := actingAt(p.Root).withOptions("-c", "rebase.updateRefs=false")
	_, err := g.run("", args...)
	if err == nil {
		return nil
	}
	out, _ := g.run("", "diff", "--name-only", "--diff-filter=U", "-z")
	if conflicts := split(out, "\x00"); len(conflicts) > 0 {
		err = fmt.Errorf("both have changed %q", conflicts[0])
	}
	// One that never began cannot be aborted.
	_, _ = g.run("", args[0], "--abort")
	return err
}

// LastToChange returns the latest commit that changed a path, of those that the base has and HEAD lacks, or "".
func (p Place) LastToChange(base, path string) string {
	return gitAt(p.Root).line("rev-list", "-1", "--first-parent", "HEAD.."+base, "--", ":(literal)"+path)
}

// RewrittenFork returns the former tip of a local branch that HEAD builds on, if the branch has since given up
// changes of that tip, as by an amend or a reset. A mere rebase gives up none. It returns "" as well if any of those
// changes is in the folder of ledgers, since a replay would then drop a job's own work.
func (p Place) RewrittenFork(branch, ledgers string) string {
	g := gitAt(p.Root)
	tip := g.tip(branch)
	if tip == "" {
		return ""
	}
	fork := g.line("merge-base", "--fork-point", "refs/heads/"+branch, "HEAD")
	if fork == "" {
		return ""
	}
	givenUp := g.line("rev-list", "--cherry-pick", "--right-only", "--no-merges", tip+"..."+fork)
	if givenUp == "" || g.line("rev-list", "-1", tip+".."+fork, "--", ledgers) != "" {
		return ""
	}
	return fork
}
