package e2e

import (
	"testing"

	"agent-guard/internal/drill"
)

func TestJobWithABranchNeverMeetsTheUsersWork(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\nbranch = 'night'\nscope = 'src'\ncopy = ['deps.log']")
	b.sh("echo dep >deps.log; echo mine >src/a; echo mine >notes")
	b.exits(0, asJob("cat deps.log >>src/a; echo x >lib/build.log; agent-guard job note Noted"))
	equal(t, "the branch", b.sh("git show night:src/a"), "a\ndep\n")
	equal(t, "the user's work", b.sh("git status --porcelain; cat src/a"), " M src/a\n?? notes\nmine\n")
	equal(t, "worktree", b.worktree(), "")
	contains(t, b.guard("job", "log"), "Noted", "branch", "night")

	b.exits(0, "echo newer >lib/b; git commit -qm Newer lib; "+asJob("cp lib/b src/seen"))
	equal(t, "what the run saw of the base", b.sh("git show night:src/seen"), "newer\n")

	b.sh("git stash -q; git switch -q night")
	contains(t, b.exits(125, asJob("true")), "already checked out in "+b.Work, "switch to another branch")
	b.sh("git switch -q main; git stash pop; git commit -qam Conflict")
	contains(t, b.exits(125, asJob("true")), "main cannot be merged into the branch night")
	equal(t, "outcome", b.lastOutcome(), "could not start")
	b.exits(0, "git branch -qD night; "+asJob("true"))
	contains(t, b.exits(125, "agent-guard job start n"), "only `agent-guard run`")
}

func TestAgentInAJobsWorktreeIsKeptOutOfTheUsers(t *testing.T) {
	var b *box
	b = newRepo(t, func(r drill.Request) drill.Reply {
		return inOrder(drill.Do(drill.Shell("echo x >%s/src/a", b.Work)), drill.Do(drill.Shell("echo x >src/a; echo x >report.log")))(r)
	}, "[jobs.n]\nbranch = 'night'")
	contains(t, b.exits(0, "agent-guard run --job n -- "+claudeLine), `git ignores "report.log"`)
	equal(t, "the user's file, and the branch's", b.sh("cat src/a; git show night:src/a"), "a\nx\n")
}

func TestOnlyTheScopeReachesAJobsBranch(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\nbranch = 'night'\nscope = 'src'")
	// As with husky, the hooks lie in an ignored folder of the work tree.
	b.sh(scanHook + "; mkdir .hooks; mv .git/hooks/pre-commit .hooks; echo '*' >.hooks/.gitignore; git config core.hooksPath .hooks")
	output := b.exits(121, asJob("echo SECRET=1 >.env; echo new >src/a; git add -A; git commit -qnm Mine"))
	contains(t, output, "taken off its branch", b.worktree())
	lacks(t, b.sh("git log -p night"), "SECRET")
	equal(t, "the branch", b.sh("git show night:src/a; cat ~/scanned "+b.worktree()+"/.env"), "new\n\nSECRET=1\n")

	b.exits(125, "rm -r "+b.worktree()+"; "+asJob("echo SECRET=2 >src/key"))
	b.exits(0, "rm "+b.worktree()+"/src/key; "+asJob("true"))
	lacks(t, b.sh("git log -p night"), "SECRET")
	equal(t, "worktree", b.worktree(), "")
	contains(t, b.exits(123, asJob("git switch -qc astray; touch src/astray")), "its work is on astray")
}

func TestJobInAWorktreeIsNotBlamedForWhatTheUserDoesInTheirs(t *testing.T) {
	for name, run := range map[string]string{"its own": "agent-guard run --job own", "one made by hand": "cd ../by-hand; agent-guard run --job n"} {
		t.Run(name, func(t *testing.T) {
			b := newRepo(t, inOrder(), "[jobs.n]\nscope = 'src'\n[jobs.own]\nscope = 'src'\nbranch = 'own'")
			b.sh(`git init -q --bare ../origin; git remote add origin ../origin; git worktree add -q ../by-hand
				git switch -qc old; git commit -q --allow-empty -m Old; git push -qu origin old; git switch -q main; echo old >lib/b; git stash -q`)
			must(t, b.WriteFile("user.sh", "cd "+b.Work+`; git stash drop -q; git branch -qD old
				git switch -qc feature; echo mine >lib/b; echo >>.agent-guard.toml; git commit -qam Mine; git push -qu origin feature
				echo more | tee lib/b >notes; git stash -qu; git worktree add -q ../another; cd ../another; echo x >lib/b; git commit -qam More`))
			b.exits(0, run+" -- sh -ec 'echo new >src/a; sh -e "+b.Root+"/user.sh'")
			equal(t, "changes", len(b.runs()[0].Changes), 1)
			b.exits(121, run+" -- sh -ec 'echo x >lib/b; git stash -q'")
		})
	}
}

func TestFilteredFileInAFreshWorktreeIsNobodysUncommittedWork(t *testing.T) {
	b := newRepo(t, inOrder(), nightJob)
	b.sh(`git config filter.upper.clean 'tr a-z A-Z'; git config filter.upper.smudge 'tr A-Z a-z'
		echo '*.bin filter=upper' >.gitattributes; echo old >z.bin; git add -A; git commit -qm Filter`)
	// Whether the file and the index share a clock tick is a matter of chance.
	for _, content := range []string{"one", "two", "three", "four"} {
		b.exits(0, asJob("echo "+content+" >z.bin"))
	}
	equal(t, "committed", b.sh("git show night:z.bin"), "FOUR\n")
}

func TestWorktreeThatAKilledRunLeftHalfMadeIsMadeAgain(t *testing.T) {
	b := newRepo(t, inOrder(), nightJob+"\ncopy = ['deps.log']")
	b.sh("echo dep >deps.log")
	b.gitHook("post-checkout", `test -e ~/killed || { touch ~/killed; kill -9 $(cat ~/wrapper); }`)
	b.exits(137, `sh -c 'echo $$ >~/wrapper; exec agent-guard run --job n true'; exit $?`)
	b.exits(0, asJob("grep dep deps.log"))
}
