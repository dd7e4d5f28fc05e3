package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
	claudecode "agent-guard/internal/harness/claudecode/drill"
)

// The client gives up by itself on a loop that compacts at every step. TestCompactionsWindDownAndThenNoneIsSent has
// a slower one.
var claudeMod = withTraits("claude-code", traits{
	shows: onEither, dropFails: true, cannotTrip: []string{"compactions"},
	dialog: dialogKeys{dialog, (*terminal).choose},
})

func workflow(body string) drill.Call {
	script := "export const meta = { name: 'drill', description: 'Drill', phases: [] }\n" + body
	return drill.Call{Tool: "Workflow", Input: map[string]any{"script": script}}
}

func TestWorkflowAgentsAreQueued(t *testing.T) {
	b := newBox(t, func(r drill.Request) drill.Reply {
		if r.Agent != "" {
			return drill.Reply{}.After(400 * time.Millisecond)
		}
		return inOrder(drill.Do(workflow("return await parallel([1, 2, 3, 4].map(n => () => agent('Part ' + n)))")))(r)
	}, "AGENT_MAX=1")
	b.headless("go")
	equal(t, "agents", b.tally().Agents, 4)
	equal(t, "agents at once", b.tally().AgentsAtOnce, 1)
}

func TestQueuedWorkflowOutlastsTheClientsCeiling(t *testing.T) {
	b := newBox(t, func(r drill.Request) drill.Reply {
		if strings.Contains(r.Task, "fan out") || strings.HasPrefix(r.Task, "Part") {
			return fanOut(1)(r)
		}
		return inOrder(drill.Do(workflow("return await agent('Queued work')")))(r)
	}, "AGENT_MAX=1")
	holder := b.start("fan out")
	b.awaitStatus("1 of 1 agents running")
	b.Env = append(b.Env, "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS=2000")
	waiter := b.start("go")
	b.awaitStatus("1 queued")
	time.Sleep(10 * time.Second)
	b.release()
	must(t, holder.Wait())
	must(t, waiter.Wait())
	equal(t, "agents", b.tally().Agents, 2)
}

func TestResumedAgentIsAStart(t *testing.T) {
	agentID := regexp.MustCompile(`agentId: (\w+)`)
	var id string
	b := newBox(t, func(r drill.Request) drill.Reply {
		if found := agentID.FindStringSubmatch(r.News); found != nil {
			id = found[1]
		}
		first := awaitedAgent("Work")
		return inOrder(drill.Do(first), drill.Do(drill.Call{Tool: "SendMessage", Input: map[string]any{"to": id, "message": "More", "summary": "more"}}))(r)
	}, "ROLLING_MAX=1")
	b.headless("go")
	equal(t, "refusals", b.journalled("refuse starts"), 1)
	equal(t, "the agent's requests", b.steps(true), 1)
}

func TestForkedSkillIsCountedThoughUngated(t *testing.T) {
	b := newBox(t, inOrder(drill.Do(drill.Call{Tool: "Skill", Input: map[string]any{"skill": "side"}})))
	must(t, b.WriteFile("home/.claude/skills/side/SKILL.md", "---\nname: side\ndescription: Side work\ncontext: fork\n---\nDo it.\n"))
	b.headless("go")
	equal(t, "agents", b.tally().Agents, 1)
	contains(t, b.guard("status"), "1 start in", "0 of 4 agents running")
}

func TestFirstAgentsWaitForTheFirstPlanReading(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := newBoxFor(t, client, inOrder(drill.Do(drill.Agents(3, "Part")...).OnPlan(83, 20)))
		b.OnPlan = true
		output := b.headless("go")
		equal(t, "agents", b.tally().Agents, 0)
		contains(t, b.modelRead(), "the 5-hour window is 83% full", "none of the 3 agents was started")
		contains(t, output.Stderr, "`agent-guard allow agents`")
		contains(t, b.guard("status"), "5-hour", "83%")
	})
}

func TestScheduleIsRefusedWhenThePlanIsNearlySpent(t *testing.T) {
	schedule := drill.Call{Tool: "CronCreate", Input: map[string]any{"cron": "* * * * *", "prompt": "check"}}
	b := newBox(t, inOrder(drill.Do(drill.Shell("sleep 0.2")).OnPlan(96, 20), drill.Do(schedule).OnPlan(96, 20)))
	b.OnPlan = true
	b.headless("go")
	equal(t, "refusals", b.journalled("refuse plan-full"), 1)
}

func TestLockOutIsJournalledOnce(t *testing.T) {
	b := newBox(t, func(drill.Request) drill.Reply { return drill.Reply{LockedOut: true}.OnPlan(100, 20) })
	b.OnPlan = true
	for range 2 {
		_, _ = b.Headless(b.context(), "go")
	}
	equal(t, "lock-outs", b.journalled("lock-out"), 1)
	contains(t, b.guard("report"), "lock-out")
}

func TestLargeConversationDropsAHeadlessPromptUntilAllowed(t *testing.T) {
	b := newBox(t, func(drill.Request) drill.Reply { return drill.Reply{}.At(120_000) }, "CONTEXT_HARD=100000", "CONTEXT_WARN=90000")
	b.headless("one")
	// The client finds nothing to compact in a conversation of one exchange.
	contains(t, b.headless("two", "--continue").Stderr, "compacting this session first", "stopped this session")
	output := b.headless("two again", "--continue")
	contains(t, output.Stderr, "prompt not sent", "120k")
	equal(t, "fails", output.Stopped, true)
	equal(t, "requests", b.steps(false), 1)
	contains(t, b.headless("[allow-usage-guard]", "--continue").Stdout, "lifted")
	b.headless("three", "--continue")
	equal(t, "requests", b.steps(false), 2)
	lacks(t, b.modelRead(), "[allow-", "agent-guard allow")
}

func TestOneDormantConversationWakesPerWindow(t *testing.T) {
	b := newBox(t, func(drill.Request) drill.Reply { return drill.Reply{}.At(160_000) }, "DORMANT_SECONDS=0.5")
	b.headless("one")
	for _, prompt := range []string{"two", "three"} {
		time.Sleep(600 * time.Millisecond)
		b.headless(prompt, "--continue")
	}
	equal(t, "requests", b.steps(false), 2)
	equal(t, "drops", b.journalled("drop dormant"), 1)
}

func TestContextNoteIsGivenOnce(t *testing.T) {
	b := newBox(t, func(r drill.Request) drill.Reply {
		if r.Step == 5 {
			return drill.Reply{}
		}
		return drill.Do(drill.Shell("echo %d", r.Step)).At(310_000)
	})
	b.headless("go")
	equal(t, "notes", strings.Count(b.modelRead(), "Keep this turn bounded"), 1)
}

func TestObserveModeJournalsAndEnforcesNothing(t *testing.T) {
	b := newBox(t, inOrder(append(failing(6), drill.Do(drill.Agents(3, "Part")...))...), "AGENT_MAX=0")
	b.Env = append(b.Env, "AGENT_GUARD=observe")
	b.headless("go")
	equal(t, "agents", b.tally().Agents, 3)
	lacks(t, b.modelRead(), "agent-guard:")
	contains(t, b.guard("report"), "observed only: refuse 3", "retry", "concurrency")
}

func TestGuardCanBeTurnedOffInTheClientsSettings(t *testing.T) {
	b := newBox(t, inOrder(failing(6)...))
	must(t, b.WriteFile("home/.claude/settings.json", `{"env": {"AGENT_GUARD": "off"}}`))
	b.headless("go")
	equal(t, "refusals", b.tally().Refusals, 0)
	equal(t, "journal rows", len(b.journal()), 0)
}

func TestSlashCommandsSendNoRequest(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := newBoxFor(t, client, inOrder())
		for args, want := range map[string]string{
			"": "This session", "report 3": "last 3 days", "explain retry": "TOOL_FAILURE_MAX", "help": "/agent-guard report", "allow agents 5": "agent limits are lifted",
		} {
			contains(t, b.headless(strings.TrimSpace("/agent-guard "+args)).Stdout, want)
		}
		equal(t, "requests", b.tally().Requests, 0)
	})
}

func TestAgentLendsItsSlotToItsChildProcess(t *testing.T) {
	child := fmt.Sprintf("claude %s -p 'Inner session' </dev/null", strings.Join(claudecode.ClientFlags, " "))
	b := newBox(t, func(r drill.Request) drill.Reply {
		switch {
		case r.Step > 0 || r.Task == "Inner agent":
			return drill.Reply{}
		case r.Task == "Outer agent":
			return drill.Do(drill.Shell("%s", child))
		case r.Task == "Inner session":
			return drill.Do(drill.Agent("Inner agent"))
		}
		return drill.Do(drill.Agent("Outer agent"))
	}, "AGENT_MAX=1", "QUEUE_SECONDS=0")
	b.headless("go")
	equal(t, "agents", b.tally().Agents, 2)
	contains(t, b.guard("status"), "3 starts in")
}

func TestRacingResumesOfOneSessionShareTheLimit(t *testing.T) {
	b := newBox(t, fanOut(2), "AGENT_MAX=2")
	b.headless("go")
	first := b.start("fan out", "--continue")
	b.await("the first one's agents", func() bool { return b.tally().Agents == 2 })
	second := b.start("fan out too", "--continue")
	b.await("the second one's agents to wait or start", func() bool {
		return strings.Contains(b.guard("status"), "2 queued") || b.tally().Agents > 2
	})
	contains(t, b.guard("status"), "2 of 2 agents running, 2 queued")
	b.release()
	must(t, first.Wait())
	must(t, second.Wait())
	tally := b.tally()
	equal(t, "sessions", tally.Sessions, 1)
	equal(t, "agents at once", tally.AgentsAtOnce, 2)
	equal(t, "agents", tally.Agents, 4)
	equal(t, "the agents' requests", b.steps(true), 8)
	equal(t, "refusals", tally.Refusals, 0)
	contains(t, b.guard("status"), "0 of 2 agents running")
}
