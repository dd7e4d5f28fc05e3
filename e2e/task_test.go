package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
)

// parallel is a workflow of n agents at once.
func parallel(n int) drill.Call {
	return workflow(fmt.Sprintf("return await parallel([...Array(%d).keys()].map(n => () => agent('Part ' + n)))", n))
}

// quick is an agent that answers at once.
func quick(drill.Request) drill.Reply { return drill.Reply{} }

func (b *box) awaitFinished(agents int) {
	b.t.Helper()
	b.await("the agents' ends", func() bool { return b.tally().Agents == agents && b.tally().Finished == agents+1 })
}

func (b *box) questions() int {
	return len(slices.DeleteFunc(b.journal(), func(row string) bool { return !strings.HasPrefix(row, "ask ") }))
}

func TestSevenAgentsFinishUnasked(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		term := newBoxFor(t, client, fanOut(7)).attend()
		term.send("fan out")
		term.see("7 agents running")
		term.release()
		term.awaitFinished(7)
		equal(t, "journal", strings.Join(term.journal(), "; "), "")
	})
}

func TestFortyAgentsAreAskedAboutFirstAndCanUseACheaperModel(t *testing.T) {
	term := newBox(t, delegating(quick, drill.Agents(40, "Part")...)).attend()
	term.send("go")
	term.see("Start 40 agents on Opus? About $", "❯ 1. Refuse", "2. Queue", "3. Go ahead")
	equal(t, "agents before the answer", term.tally().Agents, 0)
	term.choose("Use Sonnet")
	term.awaitFinished(40)
	for _, x := range term.API.Exchanges() {
		if x.Agent != "" {
			contains(t, x.Model, "sonnet")
		}
	}
	equal(t, "questions", term.questions(), 1)
}

func TestWorkflowOfAHundredFinishesOnOneLateAnswer(t *testing.T) {
	term := newBox(t, delegating(quick, parallel(100)), "ASK_SECONDS=0.5", "QUEUE_SECONDS=1").attend()
	term.send("go")
	term.see("Start at least 100 agents on Opus? About $")
	term.awaitJournal("answer starts unanswered", 1)
	time.Sleep(2 * time.Second)
	equal(t, "agents before the answer", term.tally().Agents, 0)
	term.choose("Go ahead")
	for done := 20; done <= 100; done += 20 {
		term.awaitAgents(done)
	}
	term.awaitFinished(100)
	equal(t, "questions", term.questions(), 1)
	if atOnce := term.tally().AgentsAtOnce; atOnce > 16 {
		t.Errorf("%d agents ran at once", atOnce)
	}
}

func TestTaskParksAtItsCeilingAndFinishesOnASecondYes(t *testing.T) {
	dear := func(drill.Request) drill.Reply {
		reply := drill.Reply{}.At(20_000)
		reply.Usage.Output = 100_000
		return reply
	}
	term := newBox(t, delegating(dear, parallel(30))).attend()
	term.send("go")
	term.choose("Go ahead")
	term.see("This task has cost", "was approved", "❯ 1. Stop")
	term.choose("Go on")
	term.awaitFinished(30)
	equal(t, "questions", term.questions(), 2)
}

func TestTypedAnswerToAWorkflowReachesTheModel(t *testing.T) {
	term := newBox(t, delegating(quick, parallel(30))).attend()
	term.send("go")
	term.choose("Type something")
	term.send("only the first three")
	term.await("the words", func() bool { return strings.Contains(term.modelRead(), "only the first three") })
	term.see("a typed answer starts none", "none of the 30 agents was started")
	equal(t, "copies that the model read", strings.Count(term.modelRead(), "only the first three"), 1)
	lacks(t, term.screen(), "─ ❯ only the first three ─")
	equal(t, "agents", term.tally().Agents, 0)
}

func TestTypedAnswerToAPromptStaysInTheBox(t *testing.T) {
	t.Parallel()
	term := largeConversation(t, "claude", "CONTEXT_HARD=150000")
	term.send("the second prompt")
	term.choose("Type something")
	term.send("and be brief")
	term.see("prompt not sent", "❯ the second prompt and be brief")
}

func TestMootQuestionLeavesTheScreen(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		term := newBoxFor(t, client, delegating(quick, drill.Agents(3, "Part")...), "AGENT_MAX=1").attend()
		term.send("go")
		term.see(dialog)
		term.guard("allow", "agents")
		term.seeGone(dialog)
		term.awaitFinished(3)
		term.journalHas("answer concurrency moot")
	})
}

func TestSecondLevelIsAskedAboutOnce(t *testing.T) {
	term := newBox(t, func(r drill.Request) drill.Reply {
		switch {
		case r.Step > 0 || strings.HasPrefix(r.Task, "Leaf"):
			return drill.Reply{}
		case r.Agent != "":
			return drill.Do(awaitedAgent("Leaf"))
		}
		return drill.Do(drill.Agents(2, "Branch")...)
	}).attend()
	term.send("go")
	term.see("The agent would be at depth 2")
	term.choose("Go ahead")
	term.awaitFinished(4)
	equal(t, "questions", term.questions(), 1)
}

func TestStoppedWorkflowAgentRunsAgainWhenTheWorkflowIsResumed(t *testing.T) {
	resume := regexp.MustCompile(`scriptPath: '([^']+)', resumeFromRunId: '([^']+)'`)
	var again drill.Call
	b := newBox(t, func(r drill.Request) drill.Reply {
		if found := resume.FindStringSubmatch(r.News); found != nil {
			again = drill.Call{Tool: "Workflow", Input: map[string]any{"scriptPath": found[1], "resumeFromRunId": found[2]}}
		}
		switch {
		case r.Agent != "" && again.Tool == "":
			return repeating(r)
		case r.Agent != "":
			return drill.Reply{Text: "The real result."}
		case strings.Contains(r.News, "resume it"):
			return drill.Do(again)
		}
		return inOrder(drill.Do(parallel(2)))(r)
	}, "STALL_MAX=4")
	output := b.headless("go")
	contains(t, output.Stderr, "each of the 2 agents was made to end early.")
	contains(t, b.modelRead(), "each of the 2 agents was made to end early")
	b.headless("resume it", "--continue")
	equal(t, "agents", b.tally().Agents, 4)
	contains(t, b.modelRead(), "The real result.")
}

func TestAwaitedAgentsThatWereStoppedFailTheirCalls(t *testing.T) {
	b := newBox(t, delegating(repeating, awaitedAgent("One"), awaitedAgent("Two")), "STALL_MAX=4")
	b.headless("go")
	contains(t, b.modelRead(), "withheld its result: agent-guard: stopped this agent", "each of the 2 agents was made to end early")
	lacks(t, b.modelRead(), "interrupted by user")
}

func TestHeadlessRunThatIsStoppedFails(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := newBoxFor(t, client, repeating, "STALL_MAX=4")
		output := b.headless("go", "--output-format", "json")
		equal(t, "fails", output.Stopped, true)
		contains(t, output.Stdout, `"is_error":true`)
		contains(t, output.Stderr, "4 responses in a row brought nothing new")
		equal(t, "requests of any kind", b.tally().Requests, 5)
	})
}

// shrinking is heavy work whose context is small again once it has been compacted.
func shrinking(b *box, steps int) drill.Script {
	context := int64(250_000)
	side := b.API.Side
	b.API.Side = func(r drill.Request) drill.Reply {
		if strings.Contains(r.News, "detailed summary of") {
			context = 30_000
		}
		return side(r)
	}
	return func(r drill.Request) drill.Reply {
		if r.Step >= steps {
			return drill.Reply{Text: "All done."}.At(context)
		}
		return drill.Do(drill.Distinct(r.Step)).At(context)
	}
}

func TestHeavyLoopIsCompactedAndGoesOn(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		for _, where := range []string{"main", "agent"} {
			var script drill.Script
			b := newBoxFor(t, client, func(r drill.Request) drill.Reply {
				if where == "agent" {
					return delegating(script, awaitedAgent("Work"))(r)
				}
				return script(r)
			}, "TOOL_CONTEXT=200000", "TOOL_MAX=3", "COMPACTIONS_MAX=1")
			script = shrinking(b, 12)
			b.headless("go")
			equal(t, "journal", strings.Join(b.journal(), "; "), "compact heavy-tools")
			equal(t, "compactions", b.tally().Requests-b.steps(true)-b.steps(false), 1)
			equal(t, "the loop's requests", b.steps(where == "agent"), 13)
		}
	})
}

func TestLargeConversationIsCompactedForAHeadlessPrompt(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		var script drill.Script
		b := newBoxFor(t, client, func(r drill.Request) drill.Reply { return script(r) }, "CONTEXT_HARD=200000")
		script = shrinking(b, 2)
		b.headless("one")
		contains(t, b.headless("the second prompt", "--continue").Stdout, "All done.")
		all := b.API.Exchanges()
		equal(t, "a compaction came first", all[len(all)-2].Side, true)
		contains(t, all[len(all)-1].News, "the second prompt")
	})
}

func TestCompactNowGoesOnInTheSameTurn(t *testing.T) {
	var script drill.Script
	b := newBox(t, func(r drill.Request) drill.Reply { return script(r) }, "TOOL_CONTEXT=200000", "TOOL_MAX=3")
	script = shrinking(b, 12)
	term := b.attend()
	term.send("go")
	term.see("This loop made 3 calls", "Its latest requests cost about $")
	term.choose("Compact now")
	term.see("All done.")
	equal(t, "requests", term.steps(false), 13)
	equal(t, "questions", term.questions(), 1)
}
