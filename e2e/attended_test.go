package e2e

import (
	"strings"
	"testing"

	"agent-guard/internal/drill"
)

func (b *box) awaitAgents(n int) {
	b.t.Helper()
	b.await("the agents", func() bool { return b.tally().Agents >= n })
}

func TestAgentsAreQueuedOnEnterAndTheBandFollows(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		term := newBoxFor(t, client, fanOut(5), "AGENT_MAX=2").attend()
		lacks(t, term.screen(), "agent-guard:")
		term.send("fan out")
		term.see("Start 5 agents on Opus?", "Only 2 agents may run at once", "❯ 1. Queue")
		equal(t, "agents before the answer", term.tally().Agents, 0)
		term.press("Enter")
		term.see("agent-guard: 2 agents running (no slot free) · 3 queued")
		term.send("/agent-guard")
		term.see("This session", "├ agent 1", "└ agent 2")
		term.release()
		term.awaitAgents(5)
		term.seeGone(" free)")
		equal(t, "agents at once", term.tally().AgentsAtOnce, 2)
		equal(t, "questions", term.journalled("ask concurrency"), 1)
	})
}

func TestYesKeepsItsAgentsAfterAPromptAndCoversNoNewOnes(t *testing.T) {
	term := newBox(t, fanOut(3), "AGENT_MAX=1", "ROLLING_MAX=2").attend()
	term.send("fan out")
	term.choose("Go ahead")
	term.awaitAgents(3)
	term.send("fan out again")
	term.see("3 agents are running, and the limit is 1")
	equal(t, "agents before the second answer", term.tally().Agents, 3)
	term.choose("Go ahead")
	term.awaitAgents(6)
	term.release()
	term.awaitFinished(6)
	equal(t, "journal", strings.Join(term.journal(), "; "), "ask starts; answer starts yes; ask starts; answer starts yes")
}

func TestEscRefusesOnlyUntilTheNextPrompt(t *testing.T) {
	term := newBox(t, fanOut(2), "AGENT_MAX=1").attend()
	term.send("fan out")
	term.see(dialog)
	term.press("Escape")
	term.awaitJournal("answer concurrency dismissed", 1)
	term.awaitIdle()
	equal(t, "refusals", term.journalled("refuse concurrency"), 2)
	term.see("none of the 2 agents was started")
	term.send("fan out again")
	term.choose("Go ahead")
	term.release()
	term.awaitFinished(2)
	lacks(t, term.modelRead(), "agent-guard allow")
}

func TestEscDuringAWaitLeavesNothingQueued(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		term := newBoxFor(t, client, fanOut(4), "AGENT_MAX=1").attend()
		term.send("fan out")
		term.choose("Queue")
		term.see("3 queued")
		term.press("Escape")
		term.awaitStatus("running, 0 queued")
		term.release()
		term.awaitStatus("0 of 1 agents running")
		term.awaitIdle()
		equal(t, "agents", term.tally().Agents, 1)
		term.send("fan out again")
		term.choose("Queue")
		term.awaitAgents(5)
		lacks(t, term.screen(), "unguarded")
	})
}

func TestUnansweredQuestionQueuesAndALateAnswerCounts(t *testing.T) {
	term := newBox(t, fanOut(3), "AGENT_MAX=1", "ASK_SECONDS=1").attend()
	term.send("fan out")
	term.awaitStatus("2 queued")
	term.choose("Go ahead")
	term.awaitAgents(3)
	term.release()
	equal(t, "refusals", term.tally().Refusals, 0)
}

func TestDontAskModeIsUnattended(t *testing.T) {
	term := newBox(t, func(r drill.Request) drill.Reply {
		if r.Step == 40 {
			return drill.Reply{}
		}
		return drill.Do(drill.Shell("echo same"))
	}, "STALL_MAX=4").attend("--permission-mode", "dontAsk")
	term.send("go")
	term.see("agent-guard: stopped")
	equal(t, "questions that could not be shown", term.journalled("answer stall unavailable"), 1)
}

func TestPlanQuestionIsAskedOnceUntilTheReset(t *testing.T) {
	b := newBox(t, func(r drill.Request) drill.Reply { return fanOut(1)(r).OnPlan(84, 30) })
	b.OnPlan = true
	b.release()
	term := b.attend()
	term.send("fan out")
	term.see("The 5-hour window is 84% full and resets at", "❯ 1. Refuse")
	term.see("at list prices")
	term.choose("Go ahead")
	term.awaitAgents(1)
	term.send("fan out again")
	term.awaitAgents(2)
	equal(t, "questions", term.journalled("ask plan"), 1)
}

func TestMarkerLiftsTheAgentLimitsAndIsNotSent(t *testing.T) {
	term := newBox(t, fanOut(2), "AGENT_MAX=0").attend()
	term.release()
	term.send("[allow-agent-burst]")
	term.see("The agent limits are lifted in this session", "the agent limits lifted until")
	term.await("an empty input box", func() bool { return !strings.Contains(term.screen(), "❯ [allow") })
	term.send("fan out")
	term.awaitAgents(2)
	lacks(t, term.modelRead(), "[allow-")
}

func TestClearResetsTheSessionRules(t *testing.T) {
	term := newBox(t, fanOut(2), "SESSION_AGENTS_MAX=1").attend()
	term.release()
	term.send("fan out")
	term.awaitJournal("refuse session-starts", 1)
	term.awaitStatus("0 of 4 agents running")
	term.awaitIdle()
	term.send("/clear")
	term.seeGone("fan out")
	term.send("fan out again")
	term.awaitAgents(2)
}

func largeConversation(t *testing.T, client string, settings ...string) *terminal {
	term := newBoxFor(t, client, func(drill.Request) drill.Reply { return drill.Reply{}.At(160_000) }, settings...).attend()
	term.turn("first prompt")
	return term
}

func TestCompactThenSendSendsThePromptOnce(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		term := largeConversation(t, client, "CONTEXT_HARD=150000")
		term.send("the second prompt")
		term.see("Each request would re-read 160k tokens")
		term.choose("Compact, then send")
		term.await("the prompt", func() bool { return term.steps(false) == 2 })
		term.awaitIdle()
		all := term.API.Exchanges()
		compactions := 0
		for _, x := range all {
			if strings.Contains(x.News, "detailed summary of") {
				compactions++
				lacks(t, x.News, "the second prompt")
			} else if !x.Side && x.Step == 1 {
				equal(t, "copies of the prompt", strings.Count(x.News, "the second prompt"), 1)
				equal(t, "compactions before it", compactions, 1)
			}
		}
		lacks(t, term.screen(), "─ ❯ the second prompt")
	})
}

func TestCancelledPromptGoesBackIntoTheBox(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		term := largeConversation(t, client, "CONTEXT_HARD=150000")
		term.send("the second prompt")
		term.choose("Cancel")
		term.see("agent-guard: prompt not sent", "─ ❯ the second prompt ─")
		equal(t, "requests", term.steps(false), 1)
		term.press("Enter")
		term.choose("Send")
		term.await("the prompt", func() bool { return term.steps(false) == 2 })
		term.awaitIdle()
		term.turn("the third prompt")
		equal(t, "questions", term.journalled("ask context"), 2)
	})
}

func TestDormantConversationAsks(t *testing.T) {
	t.Parallel()
	term := largeConversation(t, "claude", "DORMANT_SECONDS=0.2", "DORMANT_USD=0.5")
	term.send("the second prompt")
	term.see("The cache has expired", "for about $0.80")
	term.choose("Send")
	term.await("the prompt", func() bool { return term.steps(false) == 2 })
}

func TestAgentsThatOutliveAClearKeepTheirSlotsAndCanBeStopped(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		term := newBoxFor(t, client, func(r drill.Request) drill.Reply {
			if r.Agent != "" && r.Step > 0 {
				return working(r)
			}
			return fanOut(2)(r)
		}).attend()
		term.turn("fan out")
		first := term.status().Sessions[0].ID
		term.send("/clear")
		term.await("the next session", func() bool { s := term.status().Sessions; return len(s) == 1 && s[0].ID != first })
		contains(t, term.guard("status"), "2 of 4 agents running", "└ agent 2")
		term.guard("stop")
		term.release()
		term.awaitStatus("0 of 4 agents running")
		equal(t, "the agents' requests: one each to begin, and one to hand back", term.steps(true), 4)
	})
}
