package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
	claudecode "agent-guard/internal/harness/claudecode/drill"
)

// repeating makes the same call in each response, for far longer than any rule allows.
func repeating(r drill.Request) drill.Reply {
	if r.Step >= 200 {
		return drill.Reply{}
	}
	return drill.Do(drill.Shell("echo same"))
}

// working makes progress for ever.
func working(r drill.Request) drill.Reply {
	if r.Step >= 2000 {
		return drill.Reply{}
	}
	return drill.Do(drill.Shell("echo %s %d", r.Agent, r.Step)).After(50 * time.Millisecond)
}

// delegating starts agents that follow the script, and otherwise ends each turn.
func delegating(script drill.Script, calls ...drill.Call) drill.Script {
	return func(r drill.Request) drill.Reply {
		if r.Agent != "" {
			return script(r)
		}
		return inOrder(drill.Do(calls...))(r)
	}
}

// neverSatisfied is the verdict of a prompt hook or a goal evaluator that wants the work to go on.
func neverSatisfied(drill.Request) drill.Reply {
	return drill.Reply{Text: `{"ok": false, "reason": "Not done yet."}`}
}

func (b *box) hook(event, hook string) {
	must(b.t, b.WriteFile("home/.claude/settings.json", fmt.Sprintf(`{"hooks": {%q: [{"hooks": [%s]}]}}`, event, hook)))
}

var stopHooks = map[string]string{
	"command": `{"type": "command", "command": "echo Not done yet. >&2; exit 2"}`,
	"prompt":  `{"type": "prompt", "prompt": "Is the work done?"}`,
	"agent":   `{"type": "agent", "prompt": "Is the work done?"}`,
}

func TestStopHooksCannotRestartTheMainLoop(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		for kind, hook := range stopHooks {
			t.Run(kind, func(t *testing.T) {
				b := newBoxFor(t, client, repeating, "STALL_MAX=4")
				b.API.Side = neverSatisfied
				b.hook("Stop", hook)
				output := b.headless("go")
				equal(t, "requests of any kind", b.tally().Requests, 5)
				contains(t, output.Stderr, "4 responses in a row brought nothing new", "this run has failed: it was stopped.")
				contains(t, output.Stderr, "an estimated $0.06", "Resume the session")
			})
		}
	})
}

func TestStopHooksCannotRestartAnAgent(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		for kind, hook := range stopHooks {
			t.Run(kind, func(t *testing.T) {
				b := newBoxFor(t, client, delegating(repeating, drill.Agent("Work")), "STALL_MAX=4")
				b.API.Side = neverSatisfied
				b.hook("SubagentStop", hook)
				b.headless("go")
				equal(t, "the agent's requests", b.steps(true), 9)
				equal(t, "other requests", b.tally().Requests-b.steps(true)-b.steps(false), 0)
				contains(t, b.modelRead(), "wind down now", "its result is partial")
			})
		}
	})
}

func TestGoalCannotRestartTheLoop(t *testing.T) {
	b := newBox(t, func(drill.Request) drill.Reply { return drill.Reply{} }, "STALL_MAX=4")
	b.API.Side = neverSatisfied
	b.headless("/goal all tests pass")
	equal(t, "the loop's requests", b.steps(false), 4)
	equal(t, "the evaluator's requests, one after each", b.tally().Requests-4, 4)
}

func TestAgentThatHeedsTheNoteHandsBackItsWork(t *testing.T) {
	told := 0
	b := newBox(t, delegating(func(r drill.Request) drill.Reply {
		if told > 0 || strings.Contains(r.News, "wind down now") {
			told++
		}
		if told == 3 {
			return drill.Reply{Text: "Half of it is migrated."}
		}
		return working(r)
	}, drill.Agent("Migrate")), "SESSION_TOKENS_MAX=100000")
	b.headless("go")
	equal(t, "the agent's requests", b.steps(true), 8)
	contains(t, b.modelRead(), "Half of it is migrated.", "its result is partial")
}

func TestWorkflowAgentsAndTeammatesAreStopped(t *testing.T) {
	t.Parallel()
	teammate := drill.Agent("Work")
	teammate.Input["name"] = "scout"
	for name, start := range map[string]drill.Call{
		"workflow": workflow("return await agent('Work', { schema: { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] } })"),
		"teammate": teammate,
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t, delegating(repeating, start), "STALL_MAX=4")
			b.Env = append(b.Env, "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1")
			term := b.attend()
			term.send("go")
			term.choose("Stop")
			term.awaitJournal("stop stall", 1)
			term.awaitStatus("0 of 4 agents running")
			time.Sleep(2 * time.Second)
			equal(t, "the agent's requests", b.steps(true), 9)
		})
	}
}

func TestStopCommandEndsEveryLoopAndLosesNoNotification(t *testing.T) {
	b := newBox(t, func(r drill.Request) drill.Reply {
		switch {
		case strings.Contains(r.News, "wind down now"):
			return drill.Reply{Text: "Partial findings."}
		case strings.Contains(r.News, "carry on"):
			return drill.Reply{}
		case r.Agent == "" && r.Step == 0:
			return drill.Do(drill.Agents(2, "Part")...)
		}
		return working(r)
	})
	client := b.start("go")
	b.await("work", func() bool { return b.steps(true) > 6 && b.steps(false) > 3 })
	contains(t, b.guard("stop"), "stops at its next request")
	before := b.tally().Requests
	claudeMod.finish(t, client)
	if after := b.tally().Requests - before; after > 5 {
		t.Errorf("%d requests were sent after the stop", after)
	}
	contains(t, client.stdout.String()+client.stderr.String(), "a person ordered a stop")
	contains(t, b.headless("carry on", "--continue").Stdout, "Done.")
}

func TestHeadlessResumeDoesNotRefillTheBudget(t *testing.T) {
	b := newBox(t, working, "BUDGET_USD=0.3")
	contains(t, b.headless("go").Stderr, "the budget is $0.30", "`agent-guard allow`")
	equal(t, "notes", strings.Count(b.modelRead(), "Bring the work to a safe point"), 1)
	equal(t, "requests", b.tally().Requests, 24)
	contains(t, b.headless("again", "--continue").Stdout, "agent-guard: stopped")
	equal(t, "requests after a resume", b.tally().Requests, 24)
	b.guard("resume")
	b.headless("again", "--continue")
	equal(t, "requests after a person's resume", b.tally().Requests, 48)
	lacks(t, b.modelRead(), "agent-guard allow")
}

func TestChildProcessesSpendTheirRootsBudget(t *testing.T) {
	child := fmt.Sprintf("claude %s -p 'Child' </dev/null", strings.Join(claudecode.ClientFlags, " "))
	b := newBox(t, func(r drill.Request) drill.Reply {
		if r.Task == "Child" {
			return working(r)
		}
		return drill.Do(drill.Shell("%s # %d", child, r.Step))
	}, "BUDGET_USD=0.1")
	b.headless("go")
	// The budget holds 8. The parent's response is reported within a second, which a quick child may not take.
	if sent := b.tally().Requests; sent < 8 || sent > 9 {
		t.Errorf("%d requests were sent", sent)
	}
	lacks(t, b.modelRead(), "agent-guard allow")
}

func TestSpentDailyLimitLetsNoNewRunSendAnything(t *testing.T) {
	b := newBox(t, working, "DAILY_USD=0.05")
	for range 3 {
		b.headless("go")
	}
	equal(t, "requests", b.tally().Requests, 4)
}

func TestModelWithoutAPriceHasATokenBudget(t *testing.T) {
	b := newBox(t, working, "BUDGET_TOKENS=100000", "BUDGET_USD=0.01")
	output := b.headless("go", "--model", "local-coder")
	equal(t, "requests", b.tally().Requests, 5)
	contains(t, output.Stdout, "101k tokens")
	lacks(t, output.Stderr, "$")
}

func TestPlanBudgetIsInPointsOfTheWeeklyWindow(t *testing.T) {
	b := newBox(t, func(r drill.Request) drill.Reply { return working(r).OnPlan(10, float64(20+r.Step)) })
	b.OnPlan = true
	output := b.headless("go")
	equal(t, "requests", b.tally().Requests, 16)
	contains(t, output.Stderr, "15 points of the weekly window")
	lacks(t, output.Stdout+output.Stderr, "$")
}

// overflowing fills the model's context with each response, so that the client compacts again and again.
func overflowing(r drill.Request) drill.Reply {
	if r.Step%4 == 3 {
		return working(r).At(400_000)
	}
	return working(r)
}

func TestCompactionsWindDownAndThenNoneIsSent(t *testing.T) {
	b := newBox(t, overflowing, "COMPACTIONS_MAX=2")
	contains(t, b.headless("go").Stdout, "agent-guard: stopped: the conversation was compacted 2 times")
	all := b.API.Exchanges()
	equal(t, "the last request is a compaction", all[len(all)-1].Side, false)
	equal(t, "the loop's requests", b.steps(false), 12)
}

func cpuTime(t *testing.T, pid string) time.Duration {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	must(t, err)
	ticks := 0
	for _, field := range strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')'):]))[12:16] {
		n, _ := strconv.Atoi(field)
		ticks += n
	}
	return time.Duration(ticks) * 10 * time.Millisecond
}

// The client's schedules fire on the minute at best, so this test takes over one.
func TestSchedulesAndNotificationsCannotRestartAStoppedLoop(t *testing.T) {
	background := drill.Shell("sleep 3; echo built")
	background.Input["run_in_background"] = true
	b := newBox(t, func(r drill.Request) drill.Reply {
		switch {
		case r.Step == 0:
			return drill.Do(background,
				drill.Call{Tool: "CronCreate", Input: map[string]any{"cron": "* * * * *", "prompt": "scheduled check", "recurring": true}},
				drill.Call{Tool: "ScheduleWakeup", Input: map[string]any{"delaySeconds": 60, "prompt": "woken check", "reason": "poll"}})
		case strings.Contains(r.News, "carry on"):
			return drill.Reply{}
		}
		return drill.Do(drill.Shell("cat missing.txt"))
	})
	term := b.attend()
	term.send("go")
	term.see("agent-guard: stopped: every call was refused", "Your next prompt carries on",
		"agent-guard: stopped by the refusals rule")
	time.Sleep(time.Second)
	before, pid := b.tally().Requests, strings.TrimSpace(term.tmux("display-message", "-p", "#{pane_pid}"))
	cpuBefore, began := cpuTime(t, pid), time.Now()
	for !strings.Contains(term.screen(), "scheduled") && time.Since(began) < 3*time.Minute {
		time.Sleep(time.Second)
	}
	time.Sleep(5 * time.Second)
	term.see("scheduled")
	equal(t, "requests of any kind", b.tally().Requests, before)
	if used := cpuTime(t, pid) - cpuBefore; used > time.Since(began)/2 {
		t.Errorf("the stopped client spun: %s of CPU in %s", used, time.Since(began))
	}
	term.turn("carry on")
	term.see("Done.")
	term.seeGone("stopped by the refusals rule")
}

func TestAttendedLoopIsAskedAndNoStops(t *testing.T) {
	t.Parallel()
	rewriting := func(r drill.Request) drill.Reply {
		reply := working(r)
		reply.Usage.CacheWrite = 140_000
		return reply
	}
	for _, c := range []struct {
		rule, setting, question string
		script                  drill.Script
		first, second           int
	}{
		{"stall", "STALL_MAX=4", "4 responses in a row brought nothing new", repeating, 5, 9},
		{"budget", "BUDGET_USD=0.05", "since a person last spoke, and the budget is $0.05", working, 4, 8},
		{"cache-rewrites", "REWRITES_MAX=3", "3 requests in 30 min missed the cache", rewriting, 4, 7},
		{"compactions", "COMPACTIONS_MAX=1", "The conversation was compacted 1 time", overflowing, 4, 8},
		{"heavy-tools", "TOOL_CONTEXT=1000", "This loop made 20 calls", working, 22, 0},
	} {
		t.Run(c.rule, func(t *testing.T) {
			term := newBox(t, func(r drill.Request) drill.Reply {
				if strings.Contains(r.News, "carry on") {
					return drill.Reply{Text: "Carried on."}
				}
				return c.script(r)
			}, c.setting).attend()
			term.send("go")
			term.see(c.question, "❯ 1. Stop")
			equal(t, "requests at the question", term.steps(false), c.first)
			if c.second > 0 {
				term.choose("Go on")
				term.awaitJournal("ask "+c.rule, 2)
				equal(t, "requests at the next question", term.steps(false), c.second)
			}
			term.choose("Stop")
			term.see("agent-guard: stopped", "Your next prompt carries on")
			equal(t, "requests at the stop", term.steps(false), max(c.first, c.second))
			term.send("carry on")
			term.see("Carried on.")
		})
	}
}

func TestTypedAnswerToARunningLoopReachesTheModel(t *testing.T) {
	term := newBox(t, func(r drill.Request) drill.Reply {
		if strings.Contains(r.News, "try the other file") {
			return drill.Reply{Text: "Heard."}
		}
		return repeating(r)
	}, "STALL_MAX=4").attend()
	term.send("go")
	term.choose("Type something")
	term.send("try the other file")
	term.see("Heard.")
}

func TestQuestionInAnAgentParksItUntilTheAnswer(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		term := newBoxFor(t, client, delegating(func(r drill.Request) drill.Reply {
			if r.Step == 7 {
				return drill.Reply{Text: "Found it."}
			}
			return repeating(r)
		}, drill.Agent("Search")), "STALL_MAX=4").attend()
		term.send("go")
		term.see("In agent 1 (Search):")
		time.Sleep(5 * time.Second)
		term.choose("Go on")
		term.await("the agent's answer", func() bool { return strings.Contains(term.modelRead(), "Found it.") })
	})
}

func TestReserveWithAFarResetNotesTheMainLoopAndWindsAgentsDown(t *testing.T) {
	b := newBox(t, func(r drill.Request) drill.Reply {
		switch {
		case r.Agent != "":
			return working(r).OnPlan(96, 20)
		case r.Step == 0:
			return drill.Do(drill.Agent("Work")).OnPlan(70, 20)
		case r.Step < 20:
			return working(r).OnPlan(96, 20)
		}
		return drill.Reply{Text: "All done."}.OnPlan(96, 20)
	}, "PARK_SECONDS=3600")
	b.OnPlan = true
	term := b.attend()
	term.send("go")
	term.see("All done.")
	term.awaitJournal("stop reserve", 1)
	equal(t, "notes", strings.Count(b.modelRead(), "Bring the work to a safe point"), 1)
}

func TestSlashStopAnswersInMidTurn(t *testing.T) {
	term := newBox(t, working).attend()
	term.send("go")
	term.await("work", func() bool { return term.steps(false) > 2 })
	term.send("/agent-guard stop")
	term.see("agent-guard: stopped: a person ordered a stop", "stopped by a person")
}

func TestStatusWatchKeepsATreeAndAForecastLive(t *testing.T) {
	b := newBox(t, func(r drill.Request) drill.Reply {
		return delegating(working, drill.Agents(2, "Part")...)(r).OnPlan(10+float64(r.Step)/2, 5)
	})
	b.OnPlan = true
	term := b.inTerminal(binary, "status", "--watch")
	term.see("No live sessions")
	client := b.start("go")
	term.see("work: go", "├ agent 1: Part", "└ agent 2: Part", "full at", "resets", "█")
	lacks(t, term.screen()[strings.Index(term.screen(), "work: go"):], "$")
	b.guard("stop")
	claudeMod.finish(t, client)
	term.see("No live sessions")
}
