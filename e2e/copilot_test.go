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

// copilotStage keeps what Copilot unpacks beside the pinned copy, for all tests and runs.
func copilotStage(t *testing.T) *drill.Stage {
	stage := *stageOf("copilot")
	stage.Cache = filepath.Join(filepath.Dir(tool(t, "copilot")), "..", "..", "unpacked")
	return &stage
}

func copilotBox(t *testing.T, script drill.Script, settings ...string) *box {
	t.Parallel()
	return newBoxOn(t, copilotStage(t), "copilot", script, settings...)
}

// copilotFlush is a delay after which Copilot has written the responses before it to its transcript.
const copilotFlush = 1500 * time.Millisecond

// copilotSteps is a loop of different calls in a conversation of that size, slow enough for the transcript to follow.
func copilotSteps(n int, context int64) drill.Script {
	return func(r drill.Request) drill.Reply {
		if r.Step >= n {
			return drill.Reply{}.At(context)
		}
		return drill.Do(drill.Shell("echo %d", r.Step)).At(context).After(copilotFlush / 3)
	}
}

func TestCopilotKeepsThePromises(t *testing.T) { playCases(t, copilotStage(t), "copilot", everyCase) }

func TestCopilotInstallsAndUninstalls(t *testing.T) {
	b := copilotBox(t, inOrder(failing(5)...))
	hooks := filepath.Join(b.Home, ".copilot", "hooks", "agent-guard.json")
	installed := b.sh("cat " + hooks)
	b.guard("install", "copilot")
	equal(t, "the hooks after a second install", b.sh("cat "+hooks), installed)
	contains(t, b.guard("doctor"), "ok: installed")

	must(t, b.WriteFile("work/.github/copilot/settings.json", `{"disableAllHooks": true}`))
	contains(t, b.doctor(), "sets disableAllHooks")
	b.headless("go")
	equal(t, "refusals with hooks off", b.tally().Refusals, 0)

	b.guard("uninstall", "copilot")
	b.guard("uninstall", "copilot")
	equal(t, "what is left", b.sh("ls "+filepath.Dir(hooks)), "")
}

func TestCopilotFailsOpen(t *testing.T) {
	b := copilotBox(t, inOrder(failing(5)...))
	contains(t, b.sh("echo garbage | agent-guard hook copilot preToolUse"), `"type":"progress"`, "unguarded")
	must(t, os.Remove(b.Bin("agent-guard")))
	contains(t, b.headless("go").Stdout, "this session is unguarded")
	equal(t, "calls that ran", strings.Count(b.modelRead(), "No such file"), 5)
	lacks(t, b.modelRead(), "unguarded")
	contains(t, b.doctor(), "is missing")
}

func TestCopilotRunningClaudesHooksCountsNothing(t *testing.T) {
	b := copilotBox(t, inOrder(append(failing(5), drill.Do(drill.Agent("Part")))...), "DEPTH_MAX=0")
	b.guard("uninstall", "copilot")
	b.guard("install", "claude-code", "--hooks")
	b.sh("mkdir .claude; cp ~/.claude/settings.json .claude")
	b.headless("go")
	equal(t, "calls that ran", strings.Count(b.modelRead(), "No such file"), 5)
	equal(t, "agents", b.tally().Agents, 1)
	equal(t, "journal rows", len(b.journal()), 0)
	equal(t, "sessions", len(b.status().Sessions), 0)
	contains(t, b.guard("status"), "0 starts in")
	contains(t, b.doctor(), "Copilot CLI runs the hooks")
}

func TestCopilotKeepsAJobInItsScope(t *testing.T) {
	var b *box
	b = copilotBox(t, func(r drill.Request) drill.Reply {
		return inOrder(
			drill.Do(drill.Write(b.Work+"/lib/new", "x"), drill.Edit(b.Work+"/lib/b", "b", "c"), drill.Shell("echo x >lib/shell")),
			drill.Do(drill.Write(b.Work+"/src/new", "fine")),
		)(r)
	})
	b.sh(`git init -q -b main; git config user.name Job; git config user.email job@example.com
		mkdir src lib; echo a >src/a; echo b >lib/b; git add -A; git commit -qm Begin`)
	b.exits(0, "agent-guard run --scope src -- copilot --allow-all-tools -p go")
	equal(t, "refusals", b.journalled("refuse scope"), 3)
	equal(t, "the files", b.sh("cat lib/* src/new"), "b\nfine")
}

func TestCopilotRefusesAgents(t *testing.T) {
	t.Parallel()
	for rule, settings := range map[string][]string{
		"starts": {"ROLLING_MAX=1"}, "session-starts": {"SESSION_AGENTS_MAX=1"}, "agent-tokens": {"AGENT_TOKENS_MAX=10000"},
		"session-tokens": {"SESSION_TOKENS_MAX=10000"}, "fuse": {"ROLLING_MAX=1", "FUSE_MAX=1"},
	} {
		t.Run(rule, func(t *testing.T) {
			b := copilotBox(t, inOrder(drill.Do(drill.Agent("First")), drill.Do(drill.Agents(2, "Later")...).After(copilotFlush)), settings...)
			contains(t, strings.Join(strings.Fields(b.headless("go").Stdout), " "), "agent-guard allow agents")
			equal(t, "agents", b.tally().Agents, 1)
			contains(t, strings.Join(b.journal(), ";"), "refuse "+rule)
			contains(t, b.modelRead(), "agent-guard: refused")
			lacks(t, b.modelRead(), "agent-guard allow")
		})
	}
}

func TestCopilotFollowsNestedAgents(t *testing.T) {
	b := copilotBox(t, func(r drill.Request) drill.Reply {
		if r.Step > 0 || len(r.Task) > 5 {
			return drill.Reply{}
		}
		return drill.Do(drill.Agent(r.Task + "+"))
	}, "DEPTH_MAX=3", "AGENT_MAX=1")
	b.headless("g")
	equal(t, "agents", b.tally().Agents, 3)
	equal(t, "the journal", strings.Join(b.journal(), ";"), "refuse depth")
}

func TestCopilotQueuesAgentsBehindOnesThatFail(t *testing.T) {
	background, unknown := drill.Agent("Behind"), drill.Agent("Unknown")
	background.Input["run_in_background"], unknown.Input["subagent_type"] = true, "no-such-type"
	b := copilotBox(t, delegating(func(r drill.Request) drill.Reply {
		return drill.Reply{LockedOut: r.Task == "Broken"}.After(100 * time.Millisecond)
	}, unknown, drill.Agent("Broken"), drill.Agent("One"), background, drill.Agent("Two")), "AGENT_MAX=1")
	b.headless("go")
	equal(t, "agents", b.tally().Agents, 4)
	equal(t, "agents at once", b.tally().AgentsAtOnce, 1)
	contains(t, b.guard("status"), "0 of 1 agents running")
}

func TestCopilotStopsAtTheBudgetAndDropsTheNextPrompt(t *testing.T) {
	t.Parallel()
	for rule, setting := range map[string]string{"budget": "BUDGET_USD=0.1", "daily": "DAILY_USD=0.1"} {
		t.Run(rule, func(t *testing.T) {
			b := copilotBox(t, copilotSteps(20, 100_000), setting)
			contains(t, b.headless("go").Stdout, "agent-guard: stopped")
			spent := b.tally()
			if spent.USD < 0.1 || spent.USD > 0.3 {
				t.Errorf("spent $%.2f", spent.USD)
			}
			output, _ := b.Headless(b.context(), "again", "--continue")
			contains(t, output.Stdout+output.Stderr, "agent-guard: stopped")
			equal(t, "requests", b.tally().Requests, spent.Requests)
			contains(t, strings.Join(b.journal(), ";"), "stop "+rule)
		})
	}
}

func TestCopilotWatchesTheContext(t *testing.T) {
	b := copilotBox(t, copilotSteps(5, 100_000), "CONTEXT_WARN=50000", "CONTEXT_HARD=90000", "TOOL_CONTEXT=50000", "TOOL_MAX=1", "WINDOW_SECONDS=1")
	b.headless("go")
	contains(t, strings.Join(b.journal(), ";"), "note context-note", "wait heavy-tools")
	contains(t, b.modelRead(), "agent-guard: ")
	output, _ := b.Headless(b.context(), "again", "--continue")
	contains(t, output.Stdout+output.Stderr, "prompt not sent")
	equal(t, "requests", b.tally().Requests, 6)
}

func TestCopilotWindsDownCacheRewrites(t *testing.T) {
	b := copilotBox(t, func(r drill.Request) drill.Reply {
		reply := copilotSteps(20, 180_000)(r)
		reply.Usage.CacheWrite, reply.Usage.CacheRead = reply.Usage.CacheRead, 0
		return reply
	}, "REWRITES_MAX=1")
	b.headless("go")
	contains(t, strings.Join(b.journal(), ";"), "wind-down cache-rewrites", "stop cache-rewrites")
	equal(t, "loops that finished", b.tally().Finished, 0)
}

func TestCopilotFreesTheSlotOfAFailedBackgroundAgent(t *testing.T) {
	broken := drill.Agent("Broken")
	broken.Input["run_in_background"] = true
	b := copilotBox(t, delegating(func(r drill.Request) drill.Reply {
		return drill.Reply{LockedOut: r.Task == "Broken"}
	}, broken, drill.Agent("Next")), "AGENT_MAX=1", "QUEUE_SECONDS=10")
	b.headless("go")
	equal(t, "agents", b.tally().Agents, 2)
}

func TestCopilotObeysAStop(t *testing.T) {
	b := copilotBox(t, func(r drill.Request) drill.Reply {
		if r.Agent == "" && r.Step == 0 {
			return drill.Do(drill.Agent("Part"))
		}
		return working(r)
	})
	client := b.start("go")
	b.await("the agent's work", func() bool { return b.steps(true) > 2 })
	b.guard("stop")
	must(t, client.Wait())
	equal(t, "stops", b.journalled("stop stop"), 2)
	equal(t, "the main loop's requests", b.steps(false), 2)
	contains(t, b.modelRead(), "wind down now")
}

func TestCopilotBoundsAChainOfProcesses(t *testing.T) {
	b := copilotBox(t, func(r drill.Request) drill.Reply {
		if r.Step > 0 || len(r.Task) > 4 {
			return drill.Reply{}
		}
		// Copilot keeps its provider's settings from the commands that it runs.
		return drill.Do(drill.Shell(". ./env; copilot --allow-all-tools -p %s+ </dev/null", r.Task))
	}, "PROCESS_DEPTH_MAX=1")
	must(t, b.WriteFile("work/env", fmt.Sprintln("export", strings.Join(b.Stage.Environ(b.Sandbox), " "))))
	b.headless("g")
	equal(t, "sessions", b.tally().Sessions, 2)
	equal(t, "drops", b.journalled("drop lineage"), 1)
}

func TestCopilotInATerminalIsAttended(t *testing.T) {
	b := copilotBox(t, inOrder(failing(30)...))
	term := b.inTerminal(b.Bin("copilot"), "--allow-all-tools", "-i", "go")
	term.see("stopped this session", "Your next prompt carries on")
	stopped := b.steps(false)
	term.send("carry on please")
	term.await("more work", func() bool { return b.steps(false) > stopped+1 })
}

func TestCopilotHistoryEqualsWhatTheAPIServed(t *testing.T) {
	b := copilotBox(t, delegating(inOrder(), drill.Agents(2, "Part")...))
	b.guard("uninstall", "copilot")
	b.headless("go")
	b.headless("again", "--continue")
	b.sh(`for f in ~/.copilot/session-state/*/events.jsonl; do printf '{"other":1}\n{"type":"session.usage_record","data":{"usage":{}' >>$f; done`)
	report := b.usage()
	equal(t, "totals", tokensOf(report.Totals), b.served())
	equal(t, "skipped lines", fmt.Sprint(report.Skipped["torn_lines"], report.Skipped["foreign_lines"]), "1 1")
	b.Env = append(b.Env, "AGENT_GUARD_ROLLING_MAX=1")
	contains(t, b.guard("replay"), "starts")
}

func TestCopilotReplayFindsARetry(t *testing.T) {
	b := copilotBox(t, inOrder(failing(5)...))
	b.guard("uninstall", "copilot")
	b.headless("go")
	contains(t, b.guard("replay"), "retry")
}

func TestCopilotDropsAPromptToADormantSession(t *testing.T) {
	b := copilotBox(t, inOrder(), "DORMANT_CONTEXT=10000", "DORMANT_SECONDS=0.1", "DORMANT_MAX=0")
	b.headless("go")
	contains(t, b.exits(1, "copilot --continue -p again"), "prompt not sent")
	equal(t, "drops", b.journalled("drop dormant"), 1)
	equal(t, "requests", b.steps(false), 1)
}

func TestCopilotWindsDownALoopThatKeepsCompacting(t *testing.T) {
	b := copilotBox(t, func(r drill.Request) drill.Reply {
		if strings.Contains(strings.ToLower(r.News), "summar") {
			return drill.Reply{}
		}
		return copilotSteps(20, 990_000)(r)
	}, "COMPACTIONS_MAX=1", "TOOL_CONTEXT=0", "CONTEXT_HARD=0")
	b.headless("go")
	equal(t, "stops", b.journalled("stop compactions"), 1)
	if sent := b.tally().Requests; sent >= 20 {
		t.Errorf("%d requests were sent", sent)
	}
}
