package e2e

import "testing"

// secretFile makes an ignored file that holds a secret.
const secretFile = "echo SECRET=1 >key.log"

func TestCopiedSecretNeverReachesAJobsBranch(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\nbranch = 'night'\ncopy = ['key.log']")
	b.sh(secretFile)
	output := b.exits(121, asJob("echo one >src/a; git add -f src key.log; git commit -qm All"))
	contains(t, output, `"key.log" is a file that you keep out of git`, "taken off its branch")
	equal(t, "the rest of the work", b.sh("git show night:src/a"), "one\n")

	b.exits(0, asJob("echo build >.gitignore"))
	b.exits(121, asJob("git add -A; git commit -qm All"))
	lacks(t, b.sh("git log --all -p"), "SECRET")

	output = b.exits(121, asJob("git switch -qc side; git add -A; git commit -qm All; git switch -q night"))
	contains(t, output, `holds "key.log", and was not undone`)
	lacks(t, output, "taken off its branch")
	lacks(t, output, "lost work")
}

func TestRunThatStagesAnIgnoredFileIsNotOK(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]")
	b.sh(secretFile)
	contains(t, b.exits(121, asJob("git add -f key.log")), "keep out of git, and was staged")
	lacks(t, b.sh("git log --all -p"), "SECRET")
}

func TestCopyOfAnIgnoredFileIsNotCommitted(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]")
	b.sh(secretFile + "; cp lib/b same.log")
	contains(t, b.exits(123, asJob("cp key.log key.bak; echo PUBLIC=1 >new")), "copy of a file that git ignores")
	equal(t, "a new file of the same size", b.sh("git show HEAD:new"), "PUBLIC=1\n")
	b.exits(0, asJob("mv lib/b lib/renamed"))
	b.exits(123, asJob("mv key.log key.old"))
	lacks(t, b.sh("git log --all -p"), "SECRET")
}
