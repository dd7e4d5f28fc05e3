package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"agent-guard/internal/drill"
)

func opencodeBox(t *testing.T, script drill.Script, settings ...string) *box {
	t.Parallel()
	return newBoxOn(t, stageOf("opencode"), "opencode", script, settings...)
}

func opencodeJournal(b *box) string { return strings.Join(b.journal(), "\n") }

func TestOpencodeKeepsThePromises(t *testing.T) {
	playCases(t, stageOf("opencode"), "opencode", everyCase)
}

func TestOpencodeInstallDoctorUninstall(t *testing.T) {
	b := opencodeBox(t, inOrder())
	contains(t, b.guard("install", "opencode"), "already installed")
	contains(t, b.doctor(), "opencode\n  ok: installed")
	contains(t, b.exits(1, "OPENCODE_PURE=1 agent-guard doctor"), "turns plugins off")
	must(t, b.WriteFile("home/.config/opencode/plugins/agent-guard/loop.ts", "damaged"))
	contains(t, b.doctor(), "damaged or from another version")
	contains(t, b.guard("uninstall", "opencode"), "uninstalled")
	contains(t, b.guard("uninstall", "opencode"), "was not installed")
	equal(t, "what is left", b.sh("ls -A ~/.config/opencode"), "opencode.json\n")
	must(t, b.WriteFile("home/.config/opencode/plugins/agent-guard.js", "mine"))
	contains(t, b.exits(1, "agent-guard install opencode"), "a plugin of your own")
	equal(t, "the user's plugin", b.sh("agent-guard uninstall opencode >/dev/null; cat ~/.config/opencode/plugins/*"), "mine")
}

func TestOpencodeCarriesOnWithoutTheBinary(t *testing.T) {
	b := opencodeBox(t, inOrder(failing(5)...))
	must(t, os.Remove(b.Bin("agent-guard")))
	equal(t, "warnings", strings.Count(b.headless("go").Stderr, "this session is unguarded"), 1)
	equal(t, "requests", b.steps(false), 6)
	lacks(t, b.modelRead(), "agent-guard")
	contains(t, b.doctor(), "is missing")
}

func TestOpencodeOutlivesABridgeThatCrashesOrHangs(t *testing.T) {
	// The sleep gives a new bridge time to start.
	steps := append([]drill.Reply{drill.Do(waitForRelease()), drill.Do(drill.Shell("sleep 2"))}, failing(4)...)
	for signal, warns := range map[syscall.Signal]bool{syscall.SIGKILL: false, syscall.SIGSTOP: true} {
		t.Run(signal.String(), func(t *testing.T) {
			b := opencodeBox(t, inOrder(steps...))
			client := b.start("go")
			b.await("a request", func() bool { return b.steps(false) > 0 })
			must(t, syscall.Kill(client.bridge(t), signal))
			b.release()
			must(t, client.Wait())
			equal(t, "requests", b.steps(false), 7)
			equal(t, "refusals", b.journalled("refuse retry"), 1)
			equal(t, "warned", strings.Contains(client.stderr.String(), "unguarded"), warns)
			equal(t, "told of the end", strings.Contains(client.stderr.String(), "answering again"), warns)
		})
	}
}

func TestOpencodeWritesOnlyInsideAJobsScope(t *testing.T) {
	elsewhere := drill.Call{Tool: "bash", Input: map[string]any{"command": "echo x >d", "workdir": "lib"}}
	b := opencodeBox(t, inOrder(drill.Do(
		drill.Write("src/new", "x"), drill.Write("lib/c", "x"), drill.Edit("lib/b", "b", "x"), drill.Shell("echo x >lib/b"), elsewhere,
	)))
	tool(t, "git")
	b.sh(`git init -q -b main; git config user.name Job; git config user.email job@example.com
		mkdir src lib; echo a >src/a; echo b >lib/b; git add -A; git commit -qm Begin`)
	b.sh("agent-guard run --scope src -- opencode run --title Job go || true")
	equal(t, "refusals", strings.Count(b.modelRead(), "agent-guard: refus"), 4)
	equal(t, "inside the scope", b.read("src/new"), "x")
	equal(t, "outside it", b.sh("ls lib; cat lib/b"), "b\nb\n")
}

func TestOpencodeRefusesAgents(t *testing.T) {
	for rule, setting := range map[string]string{"starts": "ROLLING_MAX=1", "agent-tokens": "AGENT_TOKENS_MAX=1000", "session-starts": "SESSION_AGENTS_MAX=1", "session-tokens": "SESSION_TOKENS_MAX=1000"} {
		t.Run(rule, func(t *testing.T) {
			b := opencodeBox(t, inOrder(drill.Do(drill.Agent("First")), drill.Do(drill.Agent("Second")), drill.Do(drill.Agent("Third"))), setting, "FUSE_MAX=1")
			b.headless("go")
			equal(t, "agents", b.tally().Agents, 1)
			contains(t, opencodeJournal(b), "refuse "+rule, "refuse fuse")
			contains(t, b.guard("status"), "0 of 4 agents running")
		})
	}
}

func TestOpencodeNotesThenDropsALargeContext(t *testing.T) {
	b := opencodeBox(t, inOrder(drill.Do(drill.Shell("echo 1")).At(500_000), drill.Do(drill.Read("missing")).At(500_000), drill.Reply{}.At(500_000)), "CONTEXT_HARD=500000")
	b.headless("go")
	contains(t, b.modelRead(), "agent-guard: ", "500k")
	// opencode would retry an error that has this figure in it.
	contains(t, b.headless("again", "--continue").Stderr, "500k")
	equal(t, "requests", b.tally().Requests, 3)
	contains(t, opencodeJournal(b), "note context-note", "drop context")
}

func TestOpencodeStopsAtTheDailyLimitAndDropsADormantPrompt(t *testing.T) {
	b := opencodeBox(t, working, "DAILY_USD=0.03", "DORMANT_CONTEXT=10000", "DORMANT_SECONDS=1", "DORMANT_MAX=0")
	contains(t, b.exits(1, "opencode run --title Drill go"), "agent-guard: stopped")
	requests := b.tally().Requests
	time.Sleep(time.Second)
	b.exits(1, "opencode run --continue again")
	equal(t, "requests", b.tally().Requests, requests)
	contains(t, opencodeJournal(b), "stop daily", "drop dormant")
}

func TestOpencodeSpacesHeavyCalls(t *testing.T) {
	b := opencodeBox(t, func(r drill.Request) drill.Reply {
		if r.Step == 4 {
			return drill.Reply{}
		}
		return drill.Do(drill.Shell("echo %d", r.Step)).At(450_000)
	}, "TOOL_MAX=1", "WINDOW_SECONDS=2")
	b.headless("go")
	contains(t, opencodeJournal(b), "wait heavy-tools")
	equal(t, "requests", b.steps(false), 5)
}

func TestOpencodeStopsOnAPersonsOrder(t *testing.T) {
	b := opencodeBox(t, delegating(working, drill.Agent("Work")))
	client := b.start("go")
	b.await("the agent", func() bool { return b.steps(true) > 1 })
	b.guard("stop")
	_ = client.Wait()
	equal(t, "exit code", client.ProcessState.ExitCode(), 1)
	contains(t, client.stderr.String(), "agent-guard: stopped: a person ordered a stop")
	contains(t, b.modelRead(), "wind down now")
	equal(t, "requests of the main loop", b.steps(false), 1)
}

func TestOpencodeDropsAProcessThatIsNestedTooDeep(t *testing.T) {
	b := opencodeBox(t, func(r drill.Request) drill.Reply {
		if r.Step > 0 || r.Task == "xxx" {
			return drill.Reply{}
		}
		return drill.Do(drill.Shell("opencode run --title Child %sx </dev/null", r.Task))
	}, "PROCESS_DEPTH_MAX=1")
	b.headless("x")
	equal(t, "sessions", b.tally().Sessions, 2)
	contains(t, opencodeJournal(b), "drop lineage")
}

func TestOpencodeWindsDownALoopThatKeepsCompacting(t *testing.T) {
	b := opencodeBox(t, func(r drill.Request) drill.Reply {
		if r.Step == 20 {
			return drill.Reply{}
		}
		return drill.Do(drill.Shell("echo %d", r.Step)).At(999_000)
	}, "COMPACTIONS_MAX=1")
	contains(t, b.exits(1, "opencode run --title Drill go"), "agent-guard: stopped")
	contains(t, opencodeJournal(b), "wind-down compactions", "stop compactions")
}

func TestOpencodeStopsInTheTerminalUntilThePersonSpeaks(t *testing.T) {
	b := opencodeBox(t, inOrder(failing(20)...))
	term := b.inTerminal(b.Bin("opencode"), "--prompt", "go")
	term.see("agent-guard: stopped")
	stoppedAt := b.steps(false)
	contains(t, opencodeJournal(b), "refuse retry", "stop refusals")
	term.send("carry on")
	b.await("more requests", func() bool { return b.steps(false) > stoppedAt })
}

func TestOpencodeHistory(t *testing.T) {
	main, requests := inOrder(append([]drill.Reply{drill.Do(drill.Agents(6, "Part")...)}, failing(5)...)...), int64(0)
	b := opencodeBox(t, func(r drill.Request) drill.Reply {
		if requests++; r.Agent != "" {
			return drill.Reply{}.At(20_000 + requests).After(2 * time.Second)
		} else if strings.Contains(r.News, "again") {
			return drill.Reply{}
		}
		return main(r)
	})
	b.guard("uninstall", "opencode")
	b.headless("go")
	b.headless("again", "--continue", "--fork")
	database := filepath.Join(b.Home, ".local/share/opencode/opencode.db")
	fingerprint := fmt.Sprintf("cksum %s", database)
	before := b.sh(fingerprint)
	equal(t, "totals", tokensOf(b.usage().Totals), b.served())
	var rules []string
	for _, one := range b.replay().Interventions {
		rules = append(rules, one.Rule)
		equal(t, "attended", one.Action == "ask", false)
	}
	equal(t, fmt.Sprint("replayed ", rules), slices.Contains(rules, "concurrency") && slices.Contains(rules, "retry"), true)
	equal(t, "the database", b.sh(fingerprint), before)

	b.sh(`opencode db "UPDATE part SET data = iif(rowid = 1, '{\"type\":', '[]') WHERE rowid <= 2"`)
	skipped := b.usage().Skipped
	equal(t, "torn and foreign rows", fmt.Sprint(skipped["torn_lines"], skipped["foreign_lines"]), "1 1")
	b.Env = append(b.Env, "PATH="+b.Temp)
	contains(t, fmt.Sprint(b.usage().Skipped), "opencode, which is not on the PATH")
}
