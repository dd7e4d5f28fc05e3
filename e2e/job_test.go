package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"agent-guard/internal/drill"
	"agent-guard/internal/job"
	"agent-guard/internal/sys/proc"
)

// newRepo is a box whose work folder is a repository with src/a and lib/b, and the given jobs.
func newRepo(t *testing.T, script drill.Script, declaration string) *box {
	b := newBox(t, script)
	if declaration != "" {
		must(t, b.WriteFile("work/.agent-guard.toml", declaration))
	}
	b.initRepo()
	return b
}

func (b *box) initRepo() {
	tool(b.t, "git")
	b.sh(`git init -q -b main; git config user.name Job; git config user.email job@example.com
		mkdir src lib; echo a >src/a; echo b >lib/b; echo '*.log' >.gitignore; git add -A; git commit -qm Begin`)
}

func (b *box) sh(script string) string {
	b.t.Helper()
	output, err := b.Run(b.context(), "/bin/sh", "-ec", script)
	must(b.t, err)
	return output.Stdout
}

// exits runs a shell line, checks its exit code and returns all that it printed.
func (b *box) exits(code int, script string) string {
	b.t.Helper()
	output, err := b.Run(b.context(), "/bin/sh", "-c", script)
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		must(b.t, err)
	}
	if got != code {
		b.t.Errorf("%s\nexited %d, want %d:\n%s%s", script, got, code, output.Stdout, output.Stderr)
	}
	return output.Stdout + output.Stderr
}

func (b *box) runs() []*job.Run {
	var log struct{ Runs []*job.Run }
	must(b.t, json.Unmarshal([]byte(b.guard("job", "log", "--json", "--last", "999")), &log))
	return log.Runs
}

func (b *box) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(b.Work, name))
	return string(data)
}

// background starts the guard, and returns once the command has written its id to the file pid.
func (b *box) background(args ...string) (cmd *exec.Cmd, pid int) {
	_ = os.Remove(filepath.Join(b.Root, "pid"))
	cmd = b.Command(b.context(), binary, args...)
	must(b.t, cmd.Start())
	b.await("the command", func() bool {
		pid, _ = strconv.Atoi(strings.TrimSpace(b.read("../pid")))
		return pid > 0
	})
	return cmd, pid
}

func alive(pid int) bool {
	_, ok := proc.Find(pid)
	return ok
}

func TestRacingStartersGetExactlyTheCap(t *testing.T) {
	b := newRepo(t, inOrder(), "")
	output := b.sh(`for i in $(seq 32); do
		{ agent-guard run --max-runs 3/24h -- sh -c 'mkdir ../alone && echo >>../started && sleep 0.1 && rmdir ../alone' && echo code 0 || echo code $?; } &
	done; wait`)
	equal(t, "runs", b.read("../started"), "\n\n\n")
	equal(t, "successes", strings.Count(output, "code 0"), 3)
	equal(t, "refusals", strings.Count(output, "code 120"), 29)
	equal(t, "HALT lines", strings.Count("\n"+output, "\nHALT: job default has reached its cap of 3/24h"), 29)
	equal(t, "what a bare run leaves in the work tree", b.sh("git status --porcelain --ignored"), "")
}

func TestNoGitCommandLowersTheCountAndACloneKeepsIt(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.nightly]\ncommand = 'date +%N >src/a'\nmax_runs = '2/24h'")
	b.sh("git branch before; agent-guard run --job nightly; agent-guard run --job nightly; git clone -q -c core.autocrlf=true . ../clone")
	for _, undo := range []string{"git revert --no-edit HEAD", "git rm -qr .agent-guard; git stash", "git switch -q before", "git reset --hard before; git clean -xdff"} {
		b.sh(undo)
		b.exits(120, "agent-guard run --job nightly")
	}
	b.exits(120, "cd ../clone && agent-guard run --job nightly")
	b.exits(120, "git worktree add -q ../other && cd ../other && agent-guard run --job nightly")
	b.exits(120, "agent-guard allow; agent-guard run --job nightly")
	contains(t, b.guard("job", "log"), "refused", "has reached its cap")
}

func TestRunKilledAtAnyPointLosesNoRecordAndFreesNoRun(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\ncommand = 'agent-guard job note began && echo >>../started; date +%N >src/a'\nmax_runs = '999/24h'\nmax_failures = 0")
	began := time.Now()
	b.guard("run", "--job", "n")
	whole, random := time.Since(began), rand.New(rand.NewPCG(4, 2))
	for range 40 {
		cmd := b.Command(b.context(), binary, "run", "--job", "n")
		must(t, cmd.Start())
		time.Sleep(time.Duration(random.Float64() * float64(whole)))
		_, _ = cmd.Process.Kill(), cmd.Wait()
	}
	var runs []*job.Run
	b.await("every run to be closed", func() bool {
		runs = b.runs()
		return runs[len(runs)-1].Outcome != job.Running
	})
	notes, crashed := 0, 0
	for _, r := range runs {
		notes += len(r.Notes)
		if r.Outcome == job.Crashed {
			crashed++
		}
	}
	if started := len(b.read("../started")); notes < started || len(runs) < notes || crashed == 0 {
		t.Errorf("%d commands started; the ledger has %d runs, %d notes and %d crashes", started, len(runs), notes, crashed)
	}
	b.exits(120, fmt.Sprintf("agent-guard run --job n --max-runs %d/24h", len(runs)))
}

func TestSurvivorOfAKilledWrapperStillCountsAsRunning(t *testing.T) {
	b := newRepo(t, inOrder(), "")
	wrapper, pid := b.background("run", "--timeout", "5s", "--scope", "src", "--", "sh", "-c", `trap '' TERM; echo x >lib/b; sleep 0.2; echo $$ >../pid; sleep 50`)
	_, _ = wrapper.Process.Kill(), wrapper.Wait()
	contains(t, b.exits(120, "agent-guard run true"), "HALT: job default is still running")
	b.await("the time-out", func() bool { return b.runs()[0].Outcome == job.Crashed })
	b.await("the survivor's end", func() bool { return !alive(pid) })
	contains(t, b.guard("job", "log"), `OUT OF SCOPE: "lib/b"`)
	b.exits(0, "agent-guard run true")
	contains(t, b.exits(1, "agent-guard job check"), "crashed 1 time")
	b.exits(0, "agent-guard job check --reviewed")
}

func TestExitCodesOfRunsThatEndOrAreKilled(t *testing.T) {
	b := newRepo(t, inOrder(), "")
	const run = "agent-guard run --set max_failures=0 "
	equal(t, "what passes through", b.exits(7, "echo in | "+run+"sh -c 'cat; exit 7'"), "in\n")
	equal(t, "the command's own flags", b.exits(0, run+"echo --job x -- help"), "--job x -- help\n")
	b.exits(127, run+"no-such-program")
	b.exits(126, run+"./src/a")
	b.exits(128+9, run+"sh -c 'kill -9 $$'")
	b.exits(124, run+"--timeout 0.2s -- sleep 50")
	b.exits(125, run+"--timeout soon -- true")
	b.exits(125, run+"--no-such-flag -- true")
	b.exits(125, run)

	wrapper, _ := b.background("run", "--job", "relay", "--", "sh", "-c", `trap 'exit 3' HUP; echo $$ >../pid; sleep 50 & wait`)
	must(t, wrapper.Process.Signal(syscall.SIGHUP))
	_ = wrapper.Wait()
	equal(t, "exit code after a relayed signal", wrapper.ProcessState.ExitCode(), 3)

	for range 5 {
		b.exits(1, "agent-guard run --job broken false")
	}
	contains(t, b.exits(120, "agent-guard run --job broken true"), "failed 5 times in a row")
	b.exits(0, "agent-guard job check broken --reviewed && agent-guard run --job broken true")
}

func TestSurvivorsAreKilledBeforeTheCheck(t *testing.T) {
	b := newRepo(t, inOrder(), "")
	b.exits(0, `agent-guard run --scope src -- sh -c '
		sleep 50 & echo $! >../pids
		setsid sh -c "trap \"\" TERM; echo \$\$ >>../pids; sleep 5; echo late >lib/b" &
		until [ $(wc -l <../pids) = 2 ]; do sleep 0.05; done'`)
	for pid := range strings.FieldsSeq(b.read("../pids")) {
		n, _ := strconv.Atoi(pid)
		equal(t, "process "+pid+" lives", alive(n), false)
	}
}

func TestRunHandsOverTheTerminalAndPassesCtrlZOn(t *testing.T) {
	b := newRepo(t, inOrder(), "")
	term := b.inTerminal("bash", "--norc")
	term.send(`agent-guard run -- sh -c 'echo rea""dy; read a; echo got $a'`)
	term.see("ready")
	term.press("C-z")
	term.see("Stopped")
	term.send("fg")
	time.Sleep(500 * time.Millisecond)
	term.send("typed")
	term.see("got typed", "job default: ok")
}

func TestViolationIsLoudAndOnlyTheScopeIsCommitted(t *testing.T) {
	var mu sync.Mutex
	var pings []string
	monitor := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		pings = append(pings, r.URL.Path)
	}))
	defer monitor.Close()
	b := newRepo(t, inOrder(), fmt.Sprintf("[jobs.docs]\nscope = ['src']\nexempt = ['build']\nnotify = 'cat >../notified'\nping = '%s/id'", monitor.URL))
	must(t, b.WriteFile("work.sh", `echo new >src/new; echo more >>src/dirty; echo x >"lib/$(printf 'odd\033[31m\n\377')"; echo x >src/run.log; mkdir build; echo x >build/out
		agent-guard job note 'a note'; agent-guard job finish "$(printf 'Did it $(touch ../hacked)\033[2J\nAgent-Guard-Run: forged')"`))
	b.sh("echo mine >src/dirty; echo staged >lib/b; git add lib/b; echo .agent-guard >>.git/info/exclude")
	output := b.exits(121, "agent-guard run --job docs -- sh ../work.sh")
	commit, log := b.sh("git log -1 --name-status"), b.guard("job", "log")
	for _, text := range []string{output, commit, log, b.read("../notified")} {
		contains(t, text, `OUT OF SCOPE: "lib/odd\x1b[31m\n\xff"`)
		lacks(t, text, "\x1b", "build/out", `"lib/b"`)
	}
	contains(t, commit, "Job docs [OUT OF SCOPE] [LEFT UNCOMMITTED]: Did it $(touch", "Note: a note", "A\tsrc/new", "A\t.agent-guard/docs/")
	lacks(t, commit, "\tsrc/dirty", "run.log", "\tlib/b", "\t\"lib/odd")
	equal(t, "trailer", strings.TrimSpace(b.sh("git log -1 --format='%(trailers:valueonly)'")), b.runs()[0].ID)
	equal(t, "left uncommitted", b.sh("git status --porcelain; ls ../hacked 2>/dev/null || true"), "M  lib/b\n?? build/\n?? \"lib/odd\\033[31m\\n\\377\"\n?? src/dirty\n")
	b.exits(0, "rm ../notified; agent-guard run --job docs true; [ ! -e ../notified ]")
	equal(t, "pings", strings.Join(pings, " "), "/id/start /id/121 /id/start /id")
	monitor.Close()
	lacks(t, b.exits(0, "agent-guard run --job docs true"), "/id")
}

func TestProtectedFilesAreCheckedWithoutAScopeAndNeverRun(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\nmax_failures = 0")
	b.exits(0, "agent-guard run --job n -- touch anywhere")
	b.exits(121, "git config core.hooksPath src/hooks; mkdir src/hooks; agent-guard run --job n -- touch src/hooks/pre-push")
	b.sh("git config --unset core.hooksPath; agent-guard job check --reviewed")
	for _, change := range []string{
		"echo '# more' >>.agent-guard.toml", "mkdir -p .claude; echo {} >.claude/settings.local.json", "rm -r .agent-guard/n",
		"printf '#!/bin/sh\\ntouch ../hacked' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit",
	} {
		must(t, b.WriteFile("change.sh", change))
		contains(t, b.exits(121, "agent-guard run --job n -- sh ../change.sh"), "is protected")
		b.exits(120, "agent-guard run --job n true")
		b.exits(0, "[ ! -e ../hacked ] && rm -f .git/hooks/pre-commit && agent-guard job check --reviewed")
	}
	contains(t, b.exits(121, "agent-guard run --job n -- git config core.fsmonitor 'touch ../hacked'"), `".git/config" changed`)
	b.exits(120, "agent-guard run --job n true")
	b.exits(1, "[ -e ../hacked ]")
}

func TestFailedCommitIsRetriedByTheNextRun(t *testing.T) {
	b := newRepo(t, inOrder(), "")
	contains(t, b.exits(125, "agent-guard run --commit -- touch src/first .git/index.lock"), "is not committed")
	for range 2 {
		b.exits(125, "agent-guard run --commit -- sh -c 'echo more >>src/a'")
	}
	contains(t, b.exits(1, "agent-guard job check"), "not committed 3 times")
	b.exits(0, "rm .git/index.lock; agent-guard run --commit -- touch src/second")
	contains(t, b.sh("git show --stat HEAD~3"), "src/first")
	equal(t, "left uncommitted", b.sh("git status --porcelain"), "")
	b.exits(0, "agent-guard job check")

	b.sh(`printf '#!/bin/sh\ndate +%%N >lib/stamp; git add lib/stamp' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`)
	b.exits(0, "agent-guard run --commit -- touch src/third && agent-guard run --commit -- touch src/fourth")
	equal(t, "commits", b.sh("git rev-list --count HEAD"), "7\n")
}

func TestLostOrMixedWorkIsTroubleEvenInsideTheScope(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\nscope = 'src'\nnotify = 'cat >../notified'")
	b.exits(123, "echo mine >src/wip; echo mine >>src/a; agent-guard run --job n -- sh -c 'rm src/wip; echo more >>src/a' >job.log 2>&1")
	contains(t, b.read("../notified"), ": lost work, left uncommitted", `"src/wip"`, `"src/a"`)
	contains(t, b.exits(1, "agent-guard job check"), "lost work 1 time")
	b.sh("rm ../notified; agent-guard run --job n -- sh -c 'echo x >lib/b; echo a; sleep 0.3' 2>&1 | head -1")
	contains(t, b.read("../notified"), "OUT OF SCOPE")
}

func TestBadConfigurationOrLedgerRunsNothing(t *testing.T) {
	b := newRepo(t, inOrder(), "")
	b.exits(0, `agent-guard run true; printf '{"v":1,"ty' >>$(ls .git/agent-guard/default/runs/*)`)
	b.exits(0, "agent-guard run true")
	for declaration, want := range map[string]string{
		"[jobs.n]\nscoep = ['src']":            "scoep: it is neither",
		"[jobs.n]\nschedule = '0 0 30 2 *'":    "job n",
		"[jobs.n]\nmax_runs = 3":               "3/day",
		"[jobs.n]\ntime_zone = 'Mars/Tharsis'": "not a time zone",
		"[jobs.n]\nbudget_usd = 'plenty'":      "but takes",
		"[jobs.n]\nbranch = 'a..b'":            "cannot name a branch",
		"[jobs.n]\ncopy = ['.env']":            "need a branch",
		"[jobs.n]\nenv_file = 'absent'":        "env_file",
		"[jobs.n]\nscope = ['src', '!src/a']":  "cannot be negated",
		"[jobs.n]\nscope = 'src,lib'":          "several paths",
		"[jobs.'../n']":                        "cannot name a job",
		"[jobs.n\n":                            "line 1",
	} {
		must(t, b.WriteFile("work/.agent-guard.toml", declaration))
		contains(t, b.exits(125, "agent-guard run --job n touch ran"), want)
	}
	b.sh("rm .agent-guard.toml; for f in .git/agent-guard/default/runs/*; do echo garbage >>$f; done")
	contains(t, b.exits(125, "agent-guard run touch ran"), "of the ledger", "cannot be read")
	b.exits(1, "[ -e ran ]")
}

func TestOutsideARepository(t *testing.T) {
	b := newBox(t, inOrder())
	b.exits(0, "agent-guard run --max-runs 2/24h --scope out -- sh -c 'mkdir out; touch out/a'")
	contains(t, b.exits(121, "agent-guard run --max-runs 2/24h --scope out -- touch stray"), `"stray"`)
	b.exits(125, "agent-guard run --commit true")
	b.exits(120, "git init -q; agent-guard run --max-runs 2/24h true")
}

func TestMissedRunsShowInCheckStatusAndTheNextAttendedSession(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.often]\ncommand = ['true']\nevery = '1s'")
	b.exits(0, "agent-guard run --job often")
	b.awaitStatus("job often in " + b.Work + ": missed")
	contains(t, b.exits(1, "agent-guard job check"), "often: trouble", "missed")
	b.attend().see("agent-guard: job often in")
}

const claudeLine = "claude --permission-mode acceptEdits --allowedTools=Bash,Agent,Write,Edit -p go </dev/null"

func TestWriteGuardInTheRealClient(t *testing.T) {
	var b *box
	b = newRepo(t, func(r drill.Request) drill.Reply {
		write := func(name string) drill.Reply { return drill.Do(drill.Write(filepath.Join(b.Work, name), "new\n")) }
		shell := func(command string) drill.Reply { return drill.Do(drill.Shell("%s", command)) }
		if r.Agent != "" {
			return []drill.Reply{write("lib/by-agent"), {}}[min(r.Step, 1)]
		}
		return inOrder(
			write("lib/new"), write("src/to-lib/new"), write("src/out/new"), write("src/new"),
			write("src/../.agent-guard.toml"), shell("rm -rf .git/agent-guard"), shell("echo x >$TMPDIR/scratch; cp src/a src/copy"),
			shell("cd lib"), shell("sed -i s/b/c/ b"), shell("cd ../src && touch fine"), drill.Do(drill.Agent("Help")),
		)(r)
	}, "[jobs.n]\nscope = 'src'")
	b.sh("mkdir ../outside; ln -s ../lib src/to-lib; ln -s ../../outside src/out; agent-guard pause")
	b.exits(0, "agent-guard run --job n -- "+claudeLine)
	equal(t, "refusals", b.journalled("refuse scope"), 7)
	equal(t, "outside", b.sh("ls ../outside lib; cat lib/b"), "../outside:\n\nlib:\nb\nb\n")
	run := b.runs()[0]
	equal(t, "written", strings.Join(run.Written, " "), "src/copy src/fine src/new")
	equal(t, "requests", int(run.Requests), b.tally().Requests)
	equal(t, "dollars", fmt.Sprintf("%.4f", run.USD), fmt.Sprintf("%.4f", b.tally().USD))
	if run.HookCalls < 4*run.Requests-8 || run.Commit == "" {
		t.Errorf("%+v", run)
	}
	lacks(t, b.sh("cat "+b.stateDir()+"/journal/*"), "lib/")
}

func TestJobsBudgetCoversEveryHarnessInTheRun(t *testing.T) {
	b := newRepo(t, working, "[jobs.n]\nbudget_usd = 0.05\ncommand = '"+claudeLine+"; "+claudeLine+"'")
	contains(t, b.exits(122, "agent-guard run --job n"), "stopped by the guard")
	equal(t, "requests", b.tally().Requests, 4)
}

func TestHarnessThatNeverCallsIsReportedAsUnguarded(t *testing.T) {
	b := newRepo(t, inOrder(), "")
	b.guard("uninstall")
	contains(t, b.exits(0, "agent-guard run -- "+claudeLine), "the run was unguarded")
	contains(t, b.exits(1, "agent-guard job check"), "unguarded 1 time")
}

func TestAgentStartsAndFinishesItsOwnRun(t *testing.T) {
	var b *box
	b = newRepo(t, func(r drill.Request) drill.Reply {
		if strings.Contains(r.News, "HALT: ") {
			return drill.Reply{Text: "Halted."}
		}
		r.Step %= 7
		return inOrder(
			drill.Do(drill.Shell("agent-guard job start --job n")), drill.Do(drill.Write(filepath.Join(b.Work, "lib/early"), "x")),
			drill.Do(drill.Shell("echo x >src/new; agent-guard job note --job n 'chose x'")), drill.Do(drill.Shell("agent-guard job finish --job n 'Wrote x'")),
			drill.Do(drill.Write(filepath.Join(b.Work, "lib/later"), "x")),
		)(r)
	}, "[jobs.n]\nscope = ['src']\nmax_runs = '1/24h'")
	contains(t, b.guard("job", "prompt"), "job start --job n", "HALT, or fails, end your turn", "job finish")
	b.headless("go")
	equal(t, "files", b.sh("ls lib"), "b\nlater\n")
	contains(t, b.sh("git log -1 --stat"), "Job n: Wrote x", "Note: chose x", "src/new")
	equal(t, "warnings", len(b.runs()[0].Warnings), 0)
	contains(t, b.headless("again").Stdout, "Halted.")

	b.exits(0, "agent-guard job start --job forgotten --timeout 0.5s")
	b.await("the time-out", func() bool { return b.runs()[1].Outcome == job.Crashed })
	b.exits(125, "agent-guard job finish late")
}
