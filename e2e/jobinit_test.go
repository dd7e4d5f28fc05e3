package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"agent-guard/internal/drill"
)

// testThenMend runs a command, and then writes src/mended in the job's worktree.
func testThenMend(b **box, command string) drill.Script {
	return func(r drill.Request) drill.Reply {
		return inOrder(drill.Do(drill.Shell("%s", command)), drill.Do(drill.Write((*b).worktree()+"/src/mended", "x\n")))(r)
	}
}

// worktree is the folder of the box's only job with a branch, or "" while there is none.
func (b *box) worktree() string {
	found, _ := filepath.Glob(filepath.Join(b.Home, ".local/share/agent-guard/worktrees/*/*"))
	return strings.Join(found, " ")
}

const makefile = `printf 'test:\n\t@cat node_modules/dep >tests.log; echo tests say $$(cat tests.log)\n' >Makefile
	mkdir node_modules; echo fine >node_modules/dep; echo node_modules >>.gitignore; git add -A; git commit -qm Tests`

// newProject is a box with a repository whose tests need an ignored folder.
func newProject(t *testing.T, s setup) *box {
	var b *box
	b = s.box(t, testThenMend(&b, "make test"))
	b.initRepo()
	b.sh(makefile)
	return b
}

// checkInitialJob declares a job with these flags, and runs it after a prefix such as env.
func (b *box) checkInitialJob(flags, prefix string) {
	t := b.t
	contains(t, b.sh("agent-guard job init "+flags), "[jobs.nightly]", "run --job nightly")
	b.exits(0, prefix+" agent-guard run --job nightly </dev/null")
	contains(t, b.modelRead(), "tests say fine")
	equal(t, "the branch's file", b.sh("git show agent-guard/nightly:src/mended"), "x\n")
	equal(t, "the user's work tree", b.sh("git status --porcelain; git log --format=%s"), "?? .agent-guard.toml\nTests\nBegin\n")
	equal(t, "warnings", strings.Join(b.runs()[0].Warnings, "; "), "")
}

func TestSuiteInOthersRunsTheInitialJob(t *testing.T) {
	eachSetup(t, func(s setup) bool { return s.client != "claude" }, func(t *testing.T, s setup) {
		newProject(t, s).checkInitialJob("--harness "+s.stage.Harness.Name, "")
	})
}

func TestInitialJobRunsTheTestsOnAPlan(t *testing.T) {
	b := newProject(t, claudeMod)
	b.OnPlan = true
	b.checkInitialJob("", "")
	contains(t, b.exits(1, "agent-guard job init"), "declared already")
	contains(t, b.exits(1, "agent-guard job init weekly --schedule often"), "5 fields")
	b.exits(0, "agent-guard job init v1.2 --scope src --prompt \"It's \\\"odd\\\"\"")
	contains(t, b.sh("cd /; agent-guard job list"), "agent-guard/nightly", ", ok", "v1.2", b.Work)
}

func TestInitialJobRunsTheTestsOnAKey(t *testing.T) {
	b := newProject(t, claudeMod)
	must(t, b.WriteFile("home/key.env", "# The job's key\nexport ANTHROPIC_API_KEY='"+drill.MadeUpKey+"'\n"))
	b.checkInitialJob("--env-file ~/key.env", "env -u ANTHROPIC_API_KEY")
	contains(t, b.read(".agent-guard.toml"), "~/key.env")
	b.exits(1, "grep -r "+drill.MadeUpKey+" .git .agent-guard.toml")
}
