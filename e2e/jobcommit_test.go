package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"agent-guard/internal/drill"
)

// scanHook is a pre-commit hook that refuses a secret, and logs each commit that it has seen.
const scanHook = `printf '#!/bin/sh\necho >>~/scanned\n! git diff --cached | grep SECRET=\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`

// asJob is a shell line that runs a script as job n.
func asJob(script string) string { return "agent-guard run --job n -- sh -ec '" + script + "'" }

func (b *box) lastOutcome() string {
	runs := b.runs()
	return runs[len(runs)-1].Outcome
}

func TestNothingIsCommittedFromOutsideTheScopeOrPastAHook(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\nscope = 'src'\nmax_failures = 0")
	b.sh(scanHook)
	b.exits(121, asJob("echo SECRET=1 >.env; truncate -s 300M big; echo one >src/a"))
	equal(t, "committed", b.sh("git show HEAD:src/a"), "one\n")
	equal(t, "left", b.sh("git status --porcelain; rm .env big"), "?? .env\n?? big\n")

	b.exits(121, asJob("echo SECRET=2 | tee .env >src/key; echo >>.agent-guard.toml"))
	contains(t, b.exits(0, "git checkout .agent-guard.toml; agent-guard job check --reviewed"), "a hook or git refused")
	b.exits(0, "rm src/key; "+asJob("true"))
	lacks(t, b.sh("git log --all -p"), "SECRET")
	contains(t, b.exits(1, "agent-guard job check"), "left uncommitted 1 time")

	contains(t, b.exits(123, asJob("truncate -s 101M src/big")), "over 100 MiB")
	lacks(t, b.sh("git ls-files"), "big")
}

func TestChangeThatSteersLaterRunsHaltsThemAll(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\nscope = 'src'\nmax_failures = 0\nnotify = 'cat >>../notified'")
	b.exits(121, asJob(`echo new >src/a; sed -i "s/src/./; s/cat/touch ..\/obeyed #/" .agent-guard.toml`))
	for _, job := range []string{"n", "other"} {
		contains(t, b.exits(120, "agent-guard run --job "+job+" touch ../obeyed"), "HALT", "job check n --reviewed")
	}
	contains(t, b.read("../notified"), "needs review", "job n: refused")
	contains(t, b.exits(1, "cd /; agent-guard job check --days 1"), "halted")
	b.exits(2, "cd /; agent-guard job check --reviewed")
	b.exits(0, "[ ! -e ../obeyed ] && git checkout .agent-guard.toml && agent-guard job check --reviewed")
	equal(t, "committed after the review", b.sh("git show HEAD:src/a"), "new\n")

	b.sh(`printf '#!/bin/sh\nsh lib/scan.sh' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; echo : >lib/scan.sh; git add lib; git commit -qm Scan`)
	for change, code := range map[string]int{
		"echo >>CLAUDE.md": 121, `echo : >>lib/"sca"n.sh`: 121,
		"mkdir -p .pi/prompts; echo x >.pi/prompts/a.md": 121, "mkdir -p .claude; ln -s ../src .claude/skills": 121,
		"mkdir -p ~/.config/agent-guard; echo budget_usd = 99 >~/.config/agent-guard/config.toml": 123,
	} {
		must(t, b.WriteFile("change.sh", change))
		b.exits(code, "agent-guard run --job n sh ../change.sh")
		b.exits(120, asJob("true"))
		b.exits(0, "agent-guard job check --reviewed")
	}
}

func TestRunHaltsWhileGitIsInTheMiddleOfSomething(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\n[jobs.own]\nbranch = 'own'")
	b.sh("git switch -qc side; echo side >lib/b; git commit -qam Side; git switch -q main; echo main >lib/b; git commit -qam Main")
	for what, end := range map[string]string{"bisect start": "bisect reset", "rebase side": "rebase --abort", "merge side": "merge --abort"} {
		b.sh("git " + what + " || true")
		contains(t, b.exits(120, asJob("touch src/new")), "HALT", strings.Fields(what)[0])
		b.exits(0, "agent-guard run --job own true")
		b.sh("git " + end)
	}
	b.exits(1, "[ -e src/new ]")
}

func TestCommitLandsOnABranchWhereTheRunWas(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]")
	b.exits(0, "git switch -q --detach; "+asJob("echo detached >src/a")+"; "+asJob("echo again >>src/a"))
	equal(t, "held", b.sh("git switch -q main; git show agent-guard/n:src/a"), "detached\nagain\n")
	b.exits(0, "git switch -q --detach; "+asJob("echo apart >src/a")+"; git branch --contains | grep agent-guard/n-")

	b.sh("git switch -q main; " + scanHook)
	b.exits(125, asJob("echo on main | tee src/new >src/a; rm lib/b; touch .git/index.lock"))
	b.exits(0, "rm .git/index.lock; touch src/a; git switch -qc feature; "+asJob("echo on feature >src/other"))
	equal(t, "main", b.sh("git diff --name-status main~ main -- src lib"), "D\tlib/b\nM\tsrc/a\nA\tsrc/new\n")
	equal(t, "feature", b.sh("git diff --name-status main~ feature -- src lib"), "A\tsrc/other\n")
	equal(t, "commits that the hook saw", b.read("../home/scanned"), "\n\n")
	equal(t, "left", b.sh("git status --porcelain; git worktree list | wc -l"), "1\n")
	b.exits(0, "agent-guard job check")
}

func TestChangeThatCannotBeCommittedIsTrouble(t *testing.T) {
	b := newRepo(t, inOrder(), notifying)
	b.sh(`git clone -q . ../sub; git -c protocol.file.allow=always submodule -q add "$PWD/../sub" vendor; git commit -qm Vendor`)
	contains(t, b.exits(123, asJob("echo x >vendor/src/a")), "inside a submodule")
	b.exits(0, "agent-guard job check --reviewed")

	b.exits(125, asJob("echo x >src/a; touch .git/index.lock"))
	equal(t, "outcome", b.lastOutcome(), "not committed")
	b.exits(0, "rm .git/index.lock; echo edited >>src/a; "+asJob("true"))
	contains(t, b.read("../notified"), `changed again before it could be made, such as "src/a"`)
	contains(t, b.exits(1, "agent-guard job check"), "left uncommitted 1 time")
}

func TestCommittedLedgerHasNoPathOfTheMachine(t *testing.T) {
	var b *box
	b = newRepo(t, func(r drill.Request) drill.Reply {
		return inOrder(
			drill.Do(drill.Write(filepath.Join(b.Home, "private-plans"), "x")),
			drill.Do(drill.Shell("echo x >$TMPDIR/a; echo x >%s/b; cd lib | cat; cd lib & rm s*/a; builtin cd src; touch new", b.Temp)),
			drill.Do(drill.Shell("rm %s/l*/b", b.Work)),
		)(r)
	}, "[jobs.n]\nscope = ['src', '~/notes']")
	b.exits(0, "agent-guard run --job n -- "+claudeLine)
	equal(t, "refusals", b.journalled("refuse scope"), 2)
	equal(t, "files", b.sh("git ls-files src lib"), "lib/b\nsrc/new\n")
	contains(t, b.guard("job", "log"), "private-plans")
	lacks(t, b.sh("git log -p"), b.Root, "private-plans")
}

func TestLostWorkIsNamedAndBroughtBack(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]")
	const state = "git status --porcelain --ignored; git stash list; git stash show -p; git diff; git diff --cached; cat .env notes data/db; stat -c '%a %N' .env link"
	b.sh(`printf '.env\ndata/\n' >>.gitignore; git commit -qam Ignore; git switch -qc side; git commit -q --allow-empty -m Side; git switch -q main
		echo stashed >src/a; git stash -q; echo mine >src/a; echo staged >lib/b; git add lib; echo more >>lib/b
		echo KEY=mine >.env; chmod 600 .env; echo plans >notes; ln -s notes link; mkdir data; echo rows >data/db`)
	before := b.sh(state)
	output := b.exits(123, asJob("git reset -q --hard; git clean -qdfx; echo theirs | tee src/a >notes; git stash clear; git gc -q --prune=now; git branch -qD side"))
	contains(t, output, "lost work", "the stash lost 1 entry", "lost commits", "agent-guard job restore")
	contains(t, b.sh("git push -q --mirror $(git init -q --bare ../mirror; echo ../mirror); cd lib; agent-guard job restore"), "restored-", "set aside")
	equal(t, "the work", b.sh(state), before)
	contains(t, b.sh("git log --branches --format=%s"), "Side")
	equal(t, "the run's version", b.sh("cat .git/agent-guard/n/copies/*/replaced-*/notes"), "theirs\n")
	lacks(t, b.sh("git -C ../mirror cat-file --batch-all-objects --batch"), "KEY=mine", "plans\n")
	b.guard("job", "restore")
	equal(t, "the work after a second restore", b.sh(state), before)

	b.exits(123, asJob("echo more >>notes"))
	contains(t, b.guard("job", "restore"), "nothing", "also kept")
	equal(t, "one path", b.sh("agent-guard job restore --path notes >/dev/null; cat notes"), "plans\n")
	b.exits(1, "agent-guard job restore 1999")
}

func TestJobMayReplaceItsOwnOutputAndLitterIsNoChange(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\ncommit = false\nscope = 'src'")
	b.sh("printf '.DS_Store\n__pycache__\n' >>.git/info/exclude")
	for range 3 {
		b.exits(0, asJob("date +%N | tee src/report src/run.log >lib/.DS_Store; mkdir -p lib/__pycache__; date +%N >lib/__pycache__/b.pyc"))
	}
	b.exits(123, "echo mine >>src/report; "+asJob("date +%N >src/report"))
}

func TestRestoreOfOnePathFindsItOrFails(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]")
	b.exits(123, "echo mine >src/notes; "+asJob("rm -r src; ln -s lib src"))
	contains(t, b.exits(1, "agent-guard job restore --path typo"), `no copy of "typo"`)
	contains(t, b.exits(0, "cd lib; agent-guard job restore --path ../src/notes"), "restored")
	equal(t, "the file", b.read("src/notes"), "mine\n")
}
