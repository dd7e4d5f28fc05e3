package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
	"agent-guard/internal/job"
	"agent-guard/internal/testkit/servertest"
)

const notifying = "[jobs.n]\nnotify = 'cat >>../notified'\n"

func TestRunWhoseAgentsAreAllRefusedIsBlocked(t *testing.T) {
	b := newRepo(t, func(r drill.Request) drill.Reply {
		return inOrder(drill.Do(drill.Agents(2, "Part")...))(r)
	}, notifying+"depth_max = 0")
	b.exits(123, "agent-guard run --job n -- "+claudeLine)
	contains(t, b.read("../notified"), ": blocked", "refused every agent")
}

func TestRunWhoseCallsAreDeniedIsBlocked(t *testing.T) {
	eachSetup(t, func(s setup) bool { return s.client == "claude" }, func(t *testing.T, s setup) {
		var b *box
		b = s.box(t, func(r drill.Request) drill.Reply {
			replies := []drill.Reply{
				drill.Do(drill.Write(filepath.Join(b.Work, "src", r.Session), "x")),
				drill.Do(drill.Shell("cat missing")), drill.Do(drill.Shell("make test")),
			}
			if strings.Contains(r.Task, "persist") {
				replies = append(replies, drill.Do(drill.Shell("ls")))
			}
			return inOrder(replies...)(r)
		})
		must(t, b.WriteFile("work/.agent-guard.toml", notifying))
		b.initRepo()
		const run = "agent-guard run --job n -- claude --permission-mode acceptEdits </dev/null -p "
		contains(t, b.exits(0, run+"persist"), "did not permit 1 call of Bash")
		b.exits(123, run+"go")
		contains(t, b.read("../notified"), ": blocked", "did not permit 1 call of Bash;")
	})
}

func TestSuiteInOthersNamesDeniedCalls(t *testing.T) {
	strict := map[string]string{
		"codex":    "codex exec --sandbox read-only go",
		"copilot":  "copilot -p go",
		"opencode": `env OPENCODE_PERMISSION='{"edit":"ask"}' opencode run go`,
	}
	eachSetup(t, func(s setup) bool { return strict[s.client] != "" }, func(t *testing.T, s setup) {
		var b *box
		b = s.box(t, func(r drill.Request) drill.Reply { return inOrder(drill.Do(drill.Write(b.Work+"/src/new", "x")))(r) })
		b.initRepo()
		contains(t, b.exits(123, "agent-guard run -- "+strict[s.client]+" </dev/null"), "did not permit 1 call")
	})
}

func TestFailureIsNamedAndItsOutputStaysOnTheMachine(t *testing.T) {
	b := newRepo(t, inOrder(drill.Reply{LockedOut: true}.OnPlan(100, 40)), notifying)
	b.exits(1, "env -u ANTHROPIC_API_KEY agent-guard run --job n -- "+claudeLine)
	contains(t, b.guard("job", "log"), "signed out (exit 1", "/login")
	b.OnPlan = true
	b.exits(1, "agent-guard run --job n -- "+claudeLine)
	contains(t, b.read("../notified"), ": signed out", ": locked out", "the end of its output is in")
	equal(t, "output", b.exits(3, asJob("seq 3; echo last words >&2; exit 3")+" 2>&1"), "1\n2\n3\nlast words\n")
	contains(t, b.guard("job", "log"), "last words")
	lacks(t, b.sh("git log -p"), "/login", "last words")
}

func TestRunThatCannotStartIsRecordedAndAnnounced(t *testing.T) {
	b := newRepo(t, inOrder(), notifying+"budget_usd = 5\nschedule = '30 3 * * *'\n")
	const personal = "home/.config/agent-guard/config.toml"
	must(t, b.WriteFile(personal, "budget_usd = 3"))
	contains(t, b.exits(0, asJob("true")), "3 holds")

	must(t, b.WriteFile(personal, "bugdet_usd = 3"))
	b.exits(125, asJob("touch ran"))
	b.exits(125, asJob("touch ran"))
	equal(t, "notices", strings.Count(b.read("../notified"), "job n: could not start"), 1)
	must(t, b.WriteFile(personal, ""))
	b.exits(0, asJob("true"))
	b.exits(125, "echo scoep = 1 >>.agent-guard.toml; "+asJob("touch ran"))
	contains(t, b.read("../notified"), "bugdet_usd", "scoep")
	contains(t, b.exits(1, "cd /; agent-guard job check"), "scoep")
	contains(t, b.exits(1, "git checkout .agent-guard.toml; cd /; agent-guard job check n"), "could not start 2 times")

	contains(t, b.exits(120, asJob("touch ran")), "cap of 2/day", "set max_runs")
	b.exits(0, "[ ! -e ran ] && agent-guard run --job n --max-runs 9/day true")

	must(t, b.WriteFile("old/git", fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *version) echo git version 2.31.1;; *) exec %s \"$@\";; esac", tool(t, "git"))))
	contains(t, b.exits(125, "chmod +x ../old/git; PATH=$PWD/../old:$PATH agent-guard run true"), "git 2.33 or later")
}

func TestPingThatTheMonitorIgnoresHasFailed(t *testing.T) {
	monitor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("OK (not found)"))
	}))
	defer monitor.Close()
	b := newRepo(t, inOrder(), "")
	contains(t, b.exits(0, "agent-guard run --set ping="+monitor.URL+" true"), "the ping failed", "not found")
}

func TestUnnamedRunsOfTwoRepositoriesAreIndependent(t *testing.T) {
	b := newRepo(t, inOrder(), "")
	b.Env = append(b.Env, "AGENT_GUARD_STORE=redis://"+servertest.Start(t).Host)
	const run = "agent-guard run --max-runs 1/24h true"
	b.exits(0, run+" && git init -q ../other && cd ../other && "+run)
	b.exits(0, "git clone -q . ../one; git clone -q . ../two; cd ../one; "+run)
	b.exits(120, "cd ../two; "+run)
}

func TestRunLeavesThePipeThatItLogsToAlone(t *testing.T) {
	b := newRepo(t, inOrder(), "")
	b.sh(`bash -c 'agent-guard run -- seq 500000 > >(sleep 0.5; gzip >../log.gz; touch ../closed)'
		bash -c 'exec agent-guard run -- seq 5000 > >(gzip >../short.gz; touch ../also-closed)'`)
	b.await("the logs", func() bool { return b.sh("ls .. | grep -c closed || true") == "2\n" })
	equal(t, "lines", b.sh("zcat ../log.gz | wc -l; zcat ../short.gz | wc -l"), "500000\n5000\n")
	equal(t, "a reader that leaves", b.sh("agent-guard run -- yes | head -1"), "y\n")
}

func TestGrandchildrenOfAKilledWrapperEndWithTheRun(t *testing.T) {
	for name, start := range map[string]string{"in its group": "env -i", "in a session of its own": "setsid"} {
		t.Run(name, func(t *testing.T) {
			b := newRepo(t, inOrder(), "")
			wrapper, pid := b.background("run", "--timeout", "3s", "--", "sh", "-c", start+` /bin/sh -c 'sleep 0.2; echo $$ >../pid; exec sleep 50' & wait`)
			_, _ = wrapper.Process.Kill(), wrapper.Wait()
			contains(t, b.exits(120, "agent-guard run true"), "is still running")
			b.await("the time-out", func() bool { return b.runs()[0].Outcome == job.Crashed })
			equal(t, "process "+strconv.Itoa(pid)+" lives", alive(pid), false)
		})
	}
}

func TestCodexTakesNotesFromItsSandbox(t *testing.T) {
	b := setupNamed("codex").box(t, func(r drill.Request) drill.Reply {
		if strings.Contains(r.Task, "start") {
			return inOrder(drill.Do(drill.Shell("agent-guard job start && agent-guard job finish Finished")))(r)
		}
		return inOrder(drill.Do(drill.Shell("touch .git/probe; agent-guard job note Noted && agent-guard job finish Summed")))(r)
	})
	b.initRepo()
	const codex = "codex exec --sandbox workspace-write -c sandbox_workspace_write.exclude_slash_tmp=true </dev/null "
	b.exits(0, "agent-guard run -- "+codex+"go && [ ! -e .git/probe ]")
	contains(t, b.guard("job", "log"), "Noted", "Summed")

	b.exits(0, codex+"start")
	contains(t, b.modelRead(), "HALT", "allow writes to "+b.Work+"/.git and "+b.stateDir())
	b.exits(0, codex+"--add-dir "+b.Work+"/.git --add-dir "+b.stateDir()+" start")
	contains(t, b.guard("job", "log"), "Finished")
}

// newParkingJob is a job on a plan whose window is nearly full. Outside a job, its work would wait only a second.
func newParkingJob(t *testing.T, resetsIn time.Duration, timeout string) *box {
	work := inOrder(drill.Do(drill.Shell("echo before >src/a")), drill.Do(drill.Shell("echo after >>src/a")))
	b := newRepo(t, drill.Window{Percent: 97, ResetsIn: resetsIn}.Serving(work), "[jobs.n]\nbranch = 'night'\ntimeout = '"+timeout+"'")
	b.OnPlan = true
	b.Env = append(b.Env, "AGENT_GUARD_QUEUE_SECONDS=1")
	return b
}

func TestJobParksUntilTheResetAndFinishes(t *testing.T) {
	b := newParkingJob(t, 8*time.Second, "1h")
	b.exits(0, "agent-guard run --job n -- "+claudeLine)
	contains(t, b.guard("job", "log"), "ok (exit 0", "park reserve")
	exchanges := b.API.Exchanges()
	equal(t, "the second request came before the reset", exchanges[1].At.Before(exchanges[0].Reply.Plan.Reset), false)
	equal(t, "the branch", b.sh("git show night:src/a"), "before\nafter\n")
}

func TestJobThatWouldTimeOutIsNotParked(t *testing.T) {
	b := newParkingJob(t, 30*time.Minute, "10m")
	contains(t, b.exits(122, "agent-guard run --job n -- "+claudeLine), "stopped by the guard")
	lacks(t, b.guard("job", "log"), "park ")
}
