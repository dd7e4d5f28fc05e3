package e2e

import (
	"os"
	"strings"
	"testing"

	"agent-guard/internal/drill"
)

func codexBox(t *testing.T, script drill.Script, settings ...string) *box {
	t.Parallel()
	return newBoxOn(t, stageOf("codex"), "codex", script, settings...)
}

// codexFails runs a prompt that must end in an error, and returns what Codex said.
func (b *box) codexFails(prompt string) string {
	b.t.Helper()
	output, err := b.Headless(b.context(), prompt)
	equal(b.t, "the run failed", err != nil, true)
	return output.Stderr
}

func codexSpawn(name, forkTurns string) drill.Call {
	return drill.Call{Tool: "spawn_agent", Input: map[string]any{"task_name": name, "message": "Work", "fork_turns": forkTurns}}
}

var codexWait = drill.Call{Tool: "wait_agent", Input: map[string]any{"timeout_ms": 20_000}}

func TestCodexKeepsThePromises(t *testing.T) { playCases(t, stageOf("codex"), "codex", everyCase) }

func TestCodexInstallLeavesTrustToTheUser(t *testing.T) {
	b := codexBox(t, inOrder())
	contains(t, b.guard("doctor"), "ok: installed")
	contains(t, b.guard("uninstall", "codex"), "uninstalled")
	const own = "{\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"true\"}]}]}}\n"
	must(t, b.WriteFile("home/.codex/hooks.json", own))
	must(t, b.Stage.Prepare(b.Sandbox))
	contains(t, b.guard("install", "codex"), "skips 11 of the guard's 11 hooks", "trust the agent-guard hooks")
	contains(t, b.guard("install", "codex"), "already installed")
	contains(t, b.doctor(), "as untrusted")
	b.guard("uninstall", "codex")
	contains(t, b.guard("uninstall", "codex"), "was not installed")
	equal(t, "the user's hooks", b.read("../home/.codex/hooks.json"), own)
}

func TestCodexFailsOpen(t *testing.T) {
	b := codexBox(t, inOrder(failing(5)...))
	must(t, os.Remove(b.Bin("agent-guard")))
	b.headless("go")
	equal(t, "commands that ran", strings.Count(b.modelRead(), "No such file"), 5)
	lacks(t, b.modelRead(), "unguarded")
	contains(t, b.doctor(), "is missing")
}

func TestCodexWritesOnlyInAJobsScope(t *testing.T) {
	b := codexBox(t, inOrder(drill.Do(drill.Write("src/a", "a"), drill.Write("stray", "b"), drill.Shell("echo c >astray"))))
	b.exits(0, "agent-guard run --scope src -- codex exec --skip-git-repo-check go </dev/null")
	equal(t, "refusals", b.journalled("refuse scope"), 2)
	equal(t, "the file in scope", b.read("src/a"), "a\n")
}

func TestCodexRetryCoversAPatchThatFails(t *testing.T) {
	edit := drill.Do(drill.Edit("missing.txt", "a", "b"))
	b := codexBox(t, inOrder(edit, edit, edit, edit))
	b.headless("go")
	equal(t, "refusals", b.journalled("refuse retry"), 1)
}

func TestCodexIsInterruptedAtTheBudgetAndDropsTheNextPrompt(t *testing.T) {
	b := codexBox(t, working, "BUDGET_USD=0.1")
	contains(t, b.codexFails("go"), "turn interrupted")
	spent := b.tally()
	if spent.USD < 0.1 || spent.USD > 0.2 {
		t.Errorf("spent $%.2f", spent.USD)
	}
	b.headless("again", "resume", "--last")
	equal(t, "requests", b.tally().Requests, spent.Requests)
}

func TestCodexObeysAStop(t *testing.T) {
	b := codexBox(t, delegating(working, drill.Agent("Work")))
	run := b.start("go")
	b.await("an agent at work", func() bool { return b.steps(true) > 1 })
	b.guard("stop")
	_ = run.Wait()
	contains(t, run.stderr.String(), "turn interrupted")
	equal(t, "stops", b.journalled("stop stop"), 1)
}

func TestCodexHeavyContext(t *testing.T) {
	heavy := func(n int) drill.Reply { return drill.Do(drill.Shell("echo %d", n)).At(60_000) }
	b := codexBox(t, inOrder(heavy(1), heavy(2), heavy(3), heavy(4), drill.Reply{}.At(60_000)),
		"CONTEXT_WARN=40000", "CONTEXT_HARD=50000", "TOOL_CONTEXT=50000", "TOOL_MAX=2", "QUEUE_SECONDS=1")
	b.headless("go")
	b.headless("again", "resume", "--last")
	equal(t, "requests", b.steps(false), 5)
	contains(t, strings.Join(b.journal(), ";"), "note context-note", "wait heavy-tools", "drop context")
}

func TestCodexCountsAResumeAndAgentTokens(t *testing.T) {
	resume := drill.Do(drill.Call{Tool: "followup_task", Input: map[string]any{"target": "helper", "message": "More"}})
	b := codexBox(t, inOrder(drill.Do(codexSpawn("helper", "all")), drill.Do(codexWait), resume, drill.Do(codexWait), resume), "AGENT_TOKENS_MAX=30000")
	b.headless("go")
	equal(t, "agents' requests", b.steps(true), 2)
	equal(t, "refusals", b.journalled("refuse agent-tokens"), 1)
	contains(t, b.guard("status"), "2 starts in", "40k tokens in", "0 of 4 agents running")
	equal(t, "totals", tokensOf(b.usage().Totals), b.served())
}

func TestCodexFreesTheSlotsOfAgentsThatFail(t *testing.T) {
	main := inOrder(drill.Do(codexSpawn("Not a valid name", "none"), drill.Agent("Fail")), drill.Do(codexWait), drill.Do(drill.Agent("Work")))
	b := codexBox(t, func(r drill.Request) drill.Reply {
		if r.Task == "Fail" {
			return drill.Reply{LockedOut: true}
		}
		return main(r)
	}, "AGENT_MAX=1", "QUEUE_SECONDS=2")
	b.headless("go")
	equal(t, "agents", b.tally().Agents, 2)
	equal(t, "waits", b.journalled("wait concurrency"), 0)
}

func TestCodexPlanWindowsDriveThePlanRules(t *testing.T) {
	look := func(percent float64) drill.Reply {
		return drill.Do(drill.Shell("echo %v", percent)).OnPlan(percent, 10)
	}
	spawn := func(percent float64) drill.Reply { return drill.Do(drill.Agent("Work")).OnPlan(percent, 10) }
	b := codexBox(t, inOrder(look(40), look(65), spawn(85), spawn(96), spawn(97), drill.Reply{LockedOut: true}.OnPlan(100, 10)), "BURN_PERCENT=20")
	b.codexFails("go")
	equal(t, "agents", b.tally().Agents, 0)
	contains(t, strings.Join(b.journal(), ";")+";", "refuse burn;", "refuse plan;", "refuse plan-full;", "wind-down reserve;", "lock-out;")

	report := b.usage()
	equal(t, "totals", tokensOf(report.Totals), b.served())
	equal(t, "lock-outs", len(report.LockOuts), 1)
	equal(t, "the replay winds down", firstOfEach(b.replay().Interventions)["reserve"] > 0, true)
}

func TestCodexReplayFindsWhatAnUnguardedRunDid(t *testing.T) {
	b := codexBox(t, inOrder(append(failing(4), drill.Do(drill.Agents(2, "Part")...))...), "ROLLING_MAX=1")
	b.guard("uninstall", "codex")
	b.headless("go")
	first := firstOfEach(b.replay().Interventions)
	equal(t, "the step of retry", first["retry"], 4)
	equal(t, "starts trips", first["starts"] > 0, true)
}
