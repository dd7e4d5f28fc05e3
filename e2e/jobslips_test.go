package e2e

import "testing"

func TestMistypedJobOrWrongFolderMakesNoJob(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\ncommand = 'true'")
	b.sh("agent-guard run --job n; mkdir ../elsewhere")
	contains(t, b.exits(125, "agent-guard run --job typo"), "job list")
	b.exits(125, "agent-guard job start typo --declared")
	lacks(t, b.guard("job", "list"), "typo")
	b.exits(125, "cd ../elsewhere; agent-guard run --job n")
	contains(t, b.exits(0, "cd ../elsewhere; agent-guard job check"), "n: ok", b.Work)

	b.exits(125, "rm .agent-guard.toml; agent-guard run --job n")
	contains(t, b.exits(1, "agent-guard job check"), "could not start 1 time", "job n has no command")
}

func TestInitTakesOnlyAnEnvFileThatIsThereAndCannotBeCommitted(t *testing.T) {
	b := newRepo(t, inOrder(), "")
	const declare = "cd src; agent-guard job init --harness codex --env-file "
	b.sh("echo KEY=made-up | tee src/key.env src/key.log")
	contains(t, b.exits(1, declare+"missing"), "missing")
	contains(t, b.exits(1, declare+"key.env"), "git does not ignore")
	equal(t, "the declaration", b.read(".agent-guard.toml"), "")
	contains(t, b.exits(0, declare+"key.log"), "env_file = 'src/key.log'")
	contains(t, b.exits(0, "agent-guard run --job nightly printenv KEY"), "made-up")
}

func TestCopiedLinkLeadsIntoTheJobsWorktree(t *testing.T) {
	b := newRepo(t, inOrder(), nightJob+"\ncopy = ['deps.log']")
	b.sh(`mkdir deps.log; echo far >../far; ln -s "$PWD/src" deps.log/own; ln -s "$PWD/../far" deps.log/far`)
	b.exits(0, asJob("cat deps.log/far >deps.log/own/a"))
	equal(t, "the user's file, and the branch's", b.sh("cat src/a; git show night:src/a"), "a\nfar\n")
}

func TestRunMayRemoveWhatAnEarlierOneLeftInItsWorktree(t *testing.T) {
	b := newRepo(t, inOrder(), nightJob+"\nscope = 'src'")
	b.exits(121, asJob("echo x >stray; echo x >lib/b"))
	lacks(t, b.exits(121, asJob("echo y >stray")), "job restore")
	b.exits(0, asJob("rm stray; git checkout lib/b"))
	equal(t, "worktree", b.worktree(), "")

	b.exits(121, asJob("echo x >stray"))
	b.sh("echo mine >>" + b.worktree() + "/stray")
	contains(t, b.exits(121, asJob("rm stray")), "job restore")
}

func TestKeptWorktreeFollowsAMovedRepository(t *testing.T) {
	b := newRepo(t, inOrder(), nightJob)
	b.gitHook("pre-commit", "test -e ~/allowed")
	b.exits(125, asJob("echo waited >src/a"))
	b.sh("touch ~/allowed; cp -R . ../copied")
	contains(t, b.exits(125, "cd ../copied; "+asJob("true")), "already checked out")
	b.sh("mv .git ../moved.git; mkdir ../moved; cp -R . ../moved; mv ../moved.git ../moved/.git")
	b.exits(0, "cd ../moved; "+asJob("true"))
	equal(t, "the branch", b.sh("git -C ../moved show night:src/a"), "waited\n")
	equal(t, "worktree", b.worktree(), "")
	contains(t, b.sh("cd /; agent-guard job list"), "/moved")
}

func TestRunKilledBeforeItsCommandSaysSo(t *testing.T) {
	b := newRepo(t, inOrder(), nightJob)
	b.gitHook("post-checkout", `kill -9 $(cat ~/wrapper)`)
	b.exits(137, `sh -c 'echo $$ >~/wrapper; exec agent-guard run --job n true'; exit $?`)
	log := b.guard("job", "log")
	contains(t, log, "crashed", "killed before its command started")
	lacks(t, log, "no such file", "incomplete")
}

func TestOnlyASavedScheduleIsExpectedToRun(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\ncommand = 'true'\nschedule = '@daily'")
	lacks(t, b.exits(0, "agent-guard job systemd && agent-guard job launchd"), "expected")
	b.exits(1, "test -e .git/agent-guard/n/job.jsonl")
	contains(t, b.exits(0, "agent-guard job systemd --write"), "runs are expected from now on")
	b.exits(0, "test -e .git/agent-guard/n/job.jsonl")
}

func TestSecondRestoreSetsNothingAside(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]")
	b.sh("echo mine >src/a; echo mine >tool; chmod +x tool; ln -s src/a link; seq 700000 >large; : >empty")
	b.exits(123, asJob("rm link; echo x | tee src/a tool link large empty"))
	contains(t, b.guard("job", "restore"), "set aside")
	lacks(t, b.guard("job", "restore"), "set aside")
}
