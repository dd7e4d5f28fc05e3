package e2e

import "testing"

// gitHook installs a hook of the repository's.
func (b *box) gitHook(name, script string) {
	must(b.t, b.WriteFile("work/.git/hooks/"+name, "#!/bin/sh\n"+script+"\n"))
	b.sh("chmod +x .git/hooks/" + name)
}

func TestHookThatAddsEverythingCommitsOnlyTheRunsWork(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\nscope = 'src'")
	b.gitHook("pre-commit", "sed -i s/ugly/neat/ src/a; git add -A")
	b.sh("echo SECRET=1 | tee lib/b >notes")
	b.exits(0, asJob("echo ugly >src/a"))
	equal(t, "committed", b.sh("git show HEAD:src/a"), "neat\n")
	b.exits(121, asJob("echo SECRET=2 >.env"))
	equal(t, "left", b.sh("git status --porcelain"), " M lib/b\n?? .env\n?? notes\n")
	lacks(t, b.sh("git log --all -p"), "SECRET")
}

func TestWorkIsCommittedAsAFormatterLeftIt(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\nbranch = 'night'")
	b.gitHook("pre-commit", "if grep -q ugly src/a; then sed -i s/ugly/neat/ src/a; exit 1; fi; test ! -e ~/broken")
	b.exits(0, asJob("echo ugly >src/a"))
	equal(t, "committed", b.sh("git show night:src/a"), "neat\n")

	b.exits(125, "touch ~/broken; "+asJob("echo ugly >>src/a"))
	b.exits(0, "rm ~/broken; "+asJob("true"))
	equal(t, "committed by the next run", b.sh("git show night:src/a"), "neat\nneat\n")
	equal(t, "worktree", b.worktree(), "")
}

func TestCommitMeetsAHookThatWantsConventionalCommits(t *testing.T) {
	b := newRepo(t, inOrder(), nightJob)
	b.gitHook("commit-msg", `head -1 $1 | grep -Eq '^(feat|chore): [a-z].*[^.]$' && ! grep -Eq '.{103}' $1`)
	b.sh("git commit -q --amend -m 'feat: begin'")
	b.exits(0, asJob("echo new >src/a; agent-guard job note $(printf %0200d 1); agent-guard job finish Mended."))
	equal(t, "subject", b.sh("git log -1 --format=%s night"), "chore: job n: Mended\n")
}
