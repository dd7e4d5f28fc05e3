package e2e

import (
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
)

// Copilot writes its transcript, from which the guard reads usage, in batches.
var copilot = withTraits("copilot", traits{
	shows: onEither, dropFails: true, lag: 1500 * time.Millisecond, absolutePaths: true, summaryIsAStep: true,
	twoEscapes: true, replayedAsAttended: true, dialog: dialogKeys{sign: copilotDialog, choose: chooseInCopilot},
})

const copilotDialog = "Do you want to allow this tool call?"

// chooseInCopilot has only a yes and a no to choose from.
func chooseInCopilot(term *terminal, label string) {
	term.t.Helper()
	term.see(copilotDialog)
	if label == "Stop" || label == "Refuse" {
		term.press("Escape")
	} else {
		term.press("Enter")
	}
}

func TestCopilotDoctorFindsTheSettingThatTurnsHooksOff(t *testing.T) {
	b := copilot.box(t, inOrder(failing(5)...))
	must(t, b.WriteFile("work/.github/copilot/settings.json", `{"disableAllHooks": true}`))
	contains(t, b.doctor(), "sets disableAllHooks")
	b.headless("go")
	equal(t, "refusals with hooks off", b.tally().Refusals, 0)
}

func TestCopilotWarnsInALineOfProgress(t *testing.T) {
	b := copilot.box(t, inOrder())
	contains(t, b.sh("echo garbage | agent-guard hook copilot preToolUse"), `"type":"progress"`, "unguarded")
}

func TestCopilotRunningClaudesHooksCountsNothing(t *testing.T) {
	b := copilot.box(t, inOrder(append(failing(5), drill.Do(drill.Agent("Part")))...), "DEPTH_MAX=0")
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

func TestCopilotFollowsNestedAgents(t *testing.T) {
	b := copilot.box(t, func(r drill.Request) drill.Reply {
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
	background := drill.Agent("Behind")
	background.Input["run_in_background"] = true
	unknown := drill.Agent("Unknown")
	unknown.Input["subagent_type"] = "no-such-type"
	b := copilot.box(t, delegating(func(r drill.Request) drill.Reply {
		return drill.Reply{LockedOut: r.Task == "Broken"}.After(100 * time.Millisecond)
	}, unknown, drill.Agent("Broken"), drill.Agent("One"), background, drill.Agent("Two")), "AGENT_MAX=1")
	b.headless("go")
	equal(t, "agents", b.tally().Agents, 4)
	equal(t, "agents at once", b.tally().AgentsAtOnce, 1)
	contains(t, b.guard("status"), "0 of 1 agents running")
}

func TestCopilotFreesTheSlotOfAFailedBackgroundAgent(t *testing.T) {
	broken := drill.Agent("Broken")
	broken.Input["run_in_background"] = true
	b := copilot.box(t, delegating(func(r drill.Request) drill.Reply {
		return drill.Reply{LockedOut: r.Task == "Broken"}
	}, broken, drill.Agent("Next")), "AGENT_MAX=1", "QUEUE_SECONDS=10")
	b.headless("go")
	equal(t, "agents", b.tally().Agents, 2)
}
