package e2e

import "testing"

const nightJob = "[jobs.n]\nbranch = 'night'"

func TestBranchDropsWhatWasTakenOutOfItsBase(t *testing.T) {
	for name, rewrite := range map[string]string{
		"amend": "git rm -q leak; touch other; git add other; git commit -q --amend -m Clean",
		"reset": "git reset -q --hard HEAD~",
	} {
		t.Run(name, func(t *testing.T) {
			b := newRepo(t, inOrder(), nightJob)
			b.exits(0, asJob("echo one >>src/a"))
			b.sh("echo SECRET=1 >leak; git add leak; git commit -qm Leak")
			b.exits(0, asJob("echo two >>src/a"))
			b.sh(rewrite)
			contains(t, b.exits(0, asJob("test ! -e leak")), "was rebased")
			lacks(t, b.sh("git log --all -p"), "SECRET")
			equal(t, "the job's work", b.sh("git show night:src/a"), "a\none\ntwo\n")
			lacks(t, b.exits(0, asJob("true")), "was rebased")
		})
	}
}

func TestBranchKeepsItsCommitsAfterARebaseOrAnUndoneMergeOfItsBase(t *testing.T) {
	b := newRepo(t, inOrder(), nightJob)
	b.sh("git branch upstream; echo mine >lib/b; git commit -qam Mine")
	b.exits(0, asJob("echo one >>src/a")+"; git tag first night")
	b.sh("git switch -q upstream; touch theirs; git add theirs; git commit -qm Theirs; git rebase -q upstream main")
	b.exits(0, asJob("test -e theirs"))
	b.sh("git merge -q night; git reset -q --hard ORIG_HEAD")
	b.exits(0, asJob("grep one src/a"))
	b.exits(0, "git merge-base --is-ancestor first night")
}

func TestJobGoesOnAfterItsBranchWasSquashed(t *testing.T) {
	b := newRepo(t, inOrder(), nightJob)
	b.exits(0, asJob("echo draft >src/a"))
	b.sh("git merge -q --squash night; git commit -qm Squashed; echo polished >src/a; git commit -qam Polish")
	b.exits(0, asJob("grep polished src/a; echo theirs >src/a"))
	b.sh("echo mine >src/a; git commit -qam Conflict")
	contains(t, b.exits(125, asJob("true")), `both have changed "src/a"`)
}

func TestSubmodulesFollowTheBase(t *testing.T) {
	b := newRepo(t, inOrder(), nightJob)
	b.sh(`git clone -q . ../module; git config --global protocol.file.allow always
		git submodule -q add ../module module; git commit -qm Module`)
	b.exits(0, asJob("test -e module/src/a"))
	b.sh(`cd ../module; touch newer; git add newer; git -c user.name=M -c user.email=m@example.com commit -qm Newer
		cd ../work; git -C module pull -q; git commit -qam Bump`)
	b.exits(0, asJob("test -e module/newer"))
	equal(t, "worktree", b.worktree(), "")
}
