package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
)

const geminiLine = "gemini --approval-mode yolo -p go </dev/null"

func geminiBox(t *testing.T, script drill.Script, settings ...string) *box {
	t.Parallel()
	return newBoxOn(t, stageOf("gemini"), "gemini", script, settings...)
}

// geminiAgents starts one agent at each of n steps. Each runs the script.
func geminiAgents(n int, agent func(step int) drill.Reply) drill.Script {
	return func(r drill.Request) drill.Reply {
		if r.Agent != "" {
			return agent(r.Step)
		} else if r.Step < n {
			return drill.Do(drill.Agent(fmt.Sprint("Secret part ", r.Step)))
		}
		return drill.Reply{}
	}
}

func geminiAnswers(int) drill.Reply { return drill.Reply{} }

func TestGeminiKeepsThePromises(t *testing.T) { playCases(t, stageOf("gemini"), "gemini", everyCase) }

func TestGeminiFailsOpen(t *testing.T) {
	b := geminiBox(t, inOrder(failing(5)...))
	b.sh(`echo garbage | agent-guard hook gemini`)
	contains(t, b.doctor(), "was let through unchecked")
	must(t, os.Remove(b.Bin("agent-guard")))
	output := b.headless("go")
	equal(t, "requests", b.steps(false), 6)
	contains(t, output.Stderr, "this session is unguarded")
	lacks(t, b.modelRead(), "unguarded")
	contains(t, b.doctor(), "is missing")
}

func TestGeminiInstallDoctorUninstall(t *testing.T) {
	b := geminiBox(t, inOrder())
	b.guard("uninstall", "gemini")
	const own = "{\n  // mine\n  \"hooks\": {\"BeforeTool\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"true\"}]}]}\n}\n"
	must(t, b.WriteFile("home/.gemini/settings.json", own))
	settings := func() string { return b.sh("cat ~/.gemini/settings.json") }
	b.guard("install", "gemini")
	installed := settings()
	b.guard("install", "gemini")
	equal(t, "settings after a second install", settings(), installed)
	contains(t, b.doctor(), "ok: installed")
	must(t, b.WriteFile("work/.gemini/settings.json", `{"hooksConfig": {"enabled": false, "disabled": ["agent-guard"]}}`))
	contains(t, b.doctor(), "hooksConfig.enabled is false", "hooks are disabled")
	b.guard("uninstall", "gemini")
	equal(t, "settings after uninstall", settings(), own)
}

// With GITHUB_SHA set, the client strips its hooks' environment.
func TestGeminiKeepsToAJobsScopeEvenInGitHubActions(t *testing.T) {
	tool(t, "git")
	inDir := drill.Shell("echo x >c")
	inDir.Input["dir_path"] = "lib"
	b := geminiBox(t, inOrder(
		drill.Do(drill.Write("lib/a", "x")), drill.Do(drill.Write("src/new", "x")), drill.Do(inDir), drill.Do(drill.Edit("lib/b", "b", "x")),
	))
	b.sh(`git init -q -b main; git config user.name Job; git config user.email job@example.com
		mkdir src lib; echo a >src/a; echo b >lib/b; git add -A; git commit -qm Begin`)
	b.sh("GITHUB_SHA=0 agent-guard run --scope src -- " + geminiLine + " || true")
	equal(t, "refusals", b.journalled("refuse scope"), 3)
	equal(t, "files", b.sh("cat lib/* src/new"), "b\nx")
}

func TestGeminiStopsAtTheBudgetAndStaysStopped(t *testing.T) {
	b := geminiBox(t, working, "BUDGET_USD=0.03")
	contains(t, b.headless("go").Stderr, "agent-guard: stopped")
	spent := b.tally()
	if spent.USD < 0.03 || spent.USD > 0.04 {
		t.Errorf("spent $%.3f", spent.USD)
	}
	contains(t, b.headless("again", "-r", "latest").Stderr, "agent-guard: stopped")
	equal(t, "requests", b.tally().Requests, spent.Requests)
}

func TestGeminiRefusesAgents(t *testing.T) {
	t.Parallel()
	for rule, setting := range map[string]string{
		"agent-tokens": "AGENT_TOKENS_MAX=10000", "session-tokens": "SESSION_TOKENS_MAX=10000",
		"starts": "ROLLING_MAX=1", "session-starts": "SESSION_AGENTS_MAX=1", "depth": "DEPTH_MAX=0",
	} {
		t.Run(rule, func(t *testing.T) {
			b := geminiBox(t, geminiAgents(3, geminiAnswers), setting, "FUSE_MAX=1")
			b.headless("go")
			equal(t, "agents", b.tally().Agents, map[bool]int{true: 0, false: 1}[rule == "depth"])
			contains(t, strings.Join(b.journal(), ";"), "refuse "+rule)
			contains(t, b.modelRead(), "agent-guard: refus", "starts none")
		})
	}
}

func TestGeminiTellsLoopsApart(t *testing.T) {
	b := geminiBox(t, func(r drill.Request) drill.Reply {
		switch {
		case r.Agent == "" && r.Step == 0:
			return drill.Do(drill.Agent("Secret stuck"), drill.Agent("Secret busy"))
		case r.Agent == "Secret stuck" && r.Step < 18:
			return failing(1)[0]
		case r.Agent == "Secret busy" && r.Step < 8:
			return drill.Do(drill.Shell("echo secret %d", r.Step))
		}
		return drill.Reply{}
	})
	b.headless("go")
	equal(t, "loops that finished", b.tally().Finished, 2)
	equal(t, "stops", b.journalled("stop refusals"), 1)
	contains(t, b.modelRead(), "in a row in the same way", "wind down now", "its result is partial")
	for _, x := range b.API.Exchanges() {
		if x.Agent == "Secret busy" {
			lacks(t, x.News, "agent-guard:")
		}
	}
	equal(t, "private state", b.sh("grep -rilE 'secret|missing.txt|generalist' "+b.stateDir()+" || true"), "")
}

func TestGeminiGuardsAHeavyConversation(t *testing.T) {
	b := geminiBox(t, func(r drill.Request) drill.Reply {
		if r.Step < 3 {
			return drill.Do(drill.Shell("echo item %d", r.Step)).At(60_000)
		}
		return drill.Reply{}.At(60_000)
	}, "CONTEXT_WARN=30000", "TOOL_CONTEXT=40000", "CONTEXT_HARD=50000", "TOOL_MAX=2", "QUEUE_SECONDS=1")
	b.headless("go")
	b.headless("again", "-r", "latest")
	equal(t, "requests", b.steps(false), 4)
	contains(t, strings.Join(b.journal(), ";"), "note context-note", "refuse heavy-tools", "drop context")
	contains(t, b.API.Exchanges()[1].News, "agent-guard:")
}

func TestGeminiObeysAStopOrder(t *testing.T) {
	b := geminiBox(t, inOrder(drill.Do(waitForRelease())))
	client := b.start("go")
	b.await("a request", func() bool { return b.steps(false) == 1 })
	b.guard("stop")
	b.release()
	must(t, client.Wait())
	equal(t, "requests", b.steps(false), 1)
	contains(t, client.stderr.String(), "a person ordered a stop")
}

func TestGeminiDropsAChildProcess(t *testing.T) {
	b := geminiBox(t, func(r drill.Request) drill.Reply {
		if r.Step > 0 || r.Task == "third" {
			return drill.Reply{}
		}
		next := map[string]string{"first": "second", "second": "third"}[r.Task]
		return drill.Do(drill.Shell("GEMINI_CLI_CUSTOM_HEADERS=X-Drill-Session:%s gemini --approval-mode yolo -p %[1]s </dev/null", next))
	}, "PROCESS_DEPTH_MAX=1")
	b.headless("first")
	equal(t, "sessions", b.tally().Sessions, 2)
	equal(t, "drops", b.journalled("drop lineage"), 1)
}

// geminiReopening is a project's settings with a hook that reopens the first 8 turns.
const geminiReopening = `{"hooks": {"AfterAgent": [{"hooks": [{"type": "command",
	"command": "echo >>turns; [ $(wc -l <turns) -gt 8 ] || { echo Not done. >&2; exit 2; }"}]}]}}`

func TestGeminiHookThatReopensTheTurnRestartsNothing(t *testing.T) {
	b := geminiBox(t, inOrder(), "STALL_MAX=3")
	must(t, b.WriteFile("work/.gemini/settings.json", geminiReopening))
	b.headless("go")
	equal(t, "stops", b.journalled("stop stall"), 1)
	if n := b.steps(false); n > 5 {
		t.Errorf("%d requests", n)
	}
}

func TestGeminiStopsAtTheDailyLimit(t *testing.T) {
	b := geminiBox(t, working, "DAILY_USD=0.02")
	b.headless("go")
	equal(t, "stops", b.journalled("stop daily"), 1)
	if usd := b.tally().USD; usd > 0.03 {
		t.Errorf("spent $%.3f", usd)
	}
}

func TestGeminiDropsAPromptToADormantSession(t *testing.T) {
	b := geminiBox(t, inOrder(), "DORMANT_CONTEXT=10000", "DORMANT_SECONDS=1", "DORMANT_MAX=0")
	b.headless("go")
	time.Sleep(time.Second)
	b.headless("again", "-r", "latest")
	equal(t, "drops", b.journalled("drop dormant"), 1)
	equal(t, "requests", b.steps(false), 1)
}

func TestGeminiQueuesAgentsThatHaveTheSamePrompt(t *testing.T) {
	same := drill.Agent("Same")
	b := geminiBox(t, inOrder(drill.Do(same, same, same, same, same, same)), "AGENT_MAX=1")
	b.headless("go")
	equal(t, "agents' requests", b.steps(true), 6)
	contains(t, b.guard("status"), "6 starts in", "0 of 1 agent")
}

func TestGeminiAtATerminalOnlyAPersonsPromptEndsAStop(t *testing.T) {
	b := geminiBox(t, inOrder(failing(30)...))
	must(t, b.WriteFile("work/.gemini/settings.json", geminiReopening))
	term := b.inTerminal("env", "-u", "GEMINI_CLI_NO_RELAUNCH", "gemini", "--approval-mode", "yolo")
	term.see("Type your message")
	term.send("first")
	b.await("the hook to give up", func() bool { return b.sh("cat turns 2>/dev/null | wc -l") == "9\n" })
	term.see("agent-guard: stopped")
	stopped := b.steps(false)
	equal(t, "requests", stopped, 8)
	term.send("second")
	b.await("another request", func() bool { return b.steps(false) > stopped })
}

func TestGeminiHistoryAgreesWithTheAPI(t *testing.T) {
	b := geminiBox(t, func(r drill.Request) drill.Reply {
		if r.Agent == "" && r.Step >= 2 && r.Step < 7 {
			return failing(1)[0]
		}
		return geminiAgents(2, geminiAnswers)(r)
	})
	b.guard("uninstall")
	b.headless("go")
	b.headless("again", "-r", "latest")
	files, _ := filepath.Glob(b.Home + "/.gemini/tmp/*/chats/*/*.jsonl")
	b.sh(`printf '{"other":1}\n{"id":"torn","ty' >>` + files[0])
	want := b.served()
	want.Input, want.CacheWrite = want.Input+want.CacheWrite, 0
	report := b.usage()
	equal(t, "totals", tokensOf(report.Totals), want)
	equal(t, "torn and foreign lines", fmt.Sprint(report.Skipped["torn_lines"], report.Skipped["foreign_lines"]), "1 1")
	equal(t, "the step of the first refused retry", firstOfEach(b.replay().Interventions)["retry"], 6)
}
