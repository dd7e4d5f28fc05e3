package e2e

import (
	"testing"

	"agent-guard/internal/drill"
)

var codex = withTraits("codex", traits{
	shows: nowhere, interrupted: true, hidesWaits: true,
	dialog: dialogKeys{codexDialog, (*terminal).answer},
})

func codexSpawn(name, forkTurns string) drill.Call {
	return drill.Call{Tool: "spawn_agent", Input: map[string]any{"task_name": name, "message": "Work", "fork_turns": forkTurns}}
}

var codexWait = drill.Call{Tool: "wait_agent", Input: map[string]any{"timeout_ms": 20_000}}

func TestCodexInstallLeavesTrustToTheUser(t *testing.T) {
	b := codex.box(t, inOrder())
	b.guard("uninstall", "codex")
	const own = "{\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"true\"}]}]}}\n"
	must(t, b.WriteFile("home/.codex/hooks.json", own))
	must(t, b.Stage.Prepare(b.Sandbox))
	contains(t, b.guard("install", "codex"), "skips 11 of the guard's 11 hooks", "trust the agent-guard hooks")
	hooks := b.read("../home/.codex/hooks.json")
	contains(t, b.guard("install", "codex"), "installed, but see below")
	equal(t, "the hooks after a second install", b.read("../home/.codex/hooks.json"), hooks)
	contains(t, b.doctor(), "as untrusted")
	b.guard("uninstall", "codex")
	equal(t, "the user's hooks", b.read("../home/.codex/hooks.json"), own)
}

func TestCodexRetryCoversAPatchThatFails(t *testing.T) {
	edit := drill.Do(drill.Edit("missing.txt", "a", "b"))
	b := codex.box(t, inOrder(edit, edit, edit, edit))
	b.headless("go")
	equal(t, "refusals", b.journalled("refuse retry"), 1)
}

func TestCodexCountsAResumeAndAgentTokens(t *testing.T) {
	resume := drill.Do(drill.Call{Tool: "followup_task", Input: map[string]any{"target": "helper", "message": "More"}})
	b := codex.box(t, inOrder(drill.Do(codexSpawn("helper", "all")), drill.Do(codexWait), resume, drill.Do(codexWait), resume), "AGENT_TOKENS_MAX=30000")
	b.headless("go")
	equal(t, "agents' requests", b.steps(true), 2)
	equal(t, "refusals", b.journalled("refuse agent-tokens"), 1)
	contains(t, b.guard("status"), "2 starts in", "40k tokens in", "0 of 4 agents running")
	equal(t, "totals", tokensOf(b.usage().Totals), b.served())
}

func TestCodexFreesTheSlotsOfAgentsThatFail(t *testing.T) {
	main := inOrder(drill.Do(codexSpawn("Not a valid name", "none"), drill.Agent("Fail")), drill.Do(codexWait), drill.Do(drill.Agent("Work")))
	b := codex.box(t, func(r drill.Request) drill.Reply {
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
	b := codex.box(t, inOrder(look(40), look(65), spawn(85), spawn(96), spawn(97), drill.Reply{LockedOut: true}.OnPlan(100, 10)), "BURN_PERCENT=20")
	b.exits(1, b.HeadlessLine("go"))
	equal(t, "agents", b.tally().Agents, 0)
	b.journalHas("refuse burn", "refuse plan", "refuse plan-full", "wind-down reserve", "lock-out")

	report := b.usage()
	equal(t, "totals", tokensOf(report.Totals), b.served())
	equal(t, "lock-outs", len(report.LockOuts), 1)
	equal(t, "the replay winds down", firstOfEach(b.replay().Interventions)["reserve"] > 0, true)
}

func TestCodexInATerminalIsAttendedThoughItBeganHeadless(t *testing.T) {
	b := codex.box(t, inOrder(append([]drill.Reply{{}}, failing(12)...)...))
	b.headless("go")
	term := b.inTerminal("codex", "--no-daemon", "resume", "--last", "--include-non-interactive", "carry on")
	term.see("Your next prompt carries on")
	equal(t, "attended", b.status().Sessions[0].Attended, true)
	b.awaitQuiet()
	term.leaveHold()
	equal(t, "loops that finished", b.tally().Finished, 0)
	equal(t, "stops", b.journalled("stop refusals"), 1)
}
