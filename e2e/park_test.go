package e2e

import (
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"agent-guard/internal/drill"
)

func onPlan(b *box) *box {
	b.OnPlan = true
	return b
}

// obedient works for that many steps, but ends at once when the guard tells it to.
func obedient(steps int) drill.Script {
	return func(r drill.Request) drill.Reply {
		switch {
		case strings.Contains(r.News, "agent-guard:"):
			return drill.Reply{Text: "Giving up."}
		case strings.Contains(r.News, "a quick question"):
			return drill.Reply{Text: "A quick answer."}
		case r.Step >= steps:
			return drill.Reply{Text: "All done."}
		}
		return drill.Do(drill.Distinct(r.Step)).After(100 * time.Millisecond)
	}
}

// crossing takes the window into the reserve once a main loop, a subagent and a workflow's agent are all at work.
func crossing(resetsIn time.Duration) drill.Script {
	loops := map[string]bool{}
	window := drill.Window{Percent: 96, ResetsIn: resetsIn}.Serving(obedient(12))
	return func(r drill.Request) drill.Reply {
		loops[r.Agent] = true
		switch {
		case len(loops) == 3:
			return window(r)
		case r.Agent == "" && r.Step == 0:
			return drill.Do(drill.Agent("Work"), parallel(1)).OnPlan(70, 30)
		}
		return drill.Do(drill.Distinct(r.Step)).After(time.Second).OnPlan(70, 30)
	}
}

// parkTime is a few seconds, unless PARK gives a longer park to try, such as 21m.
func parkTime(t *testing.T) time.Duration {
	if os.Getenv("PARK") == "" {
		return 10 * time.Second
	}
	long, err := time.ParseDuration(os.Getenv("PARK"))
	must(t, err)
	return long
}

func TestLoopsParkAtTheReserveAndFinishAfterTheReset(t *testing.T) {
	t.Parallel()
	for _, who := range []string{"attended", "headless"} {
		t.Run(who, func(t *testing.T) {
			b := onPlan(newBox(t, crossing(parkTime(t))))
			if who == "attended" {
				term := b.attend()
				term.send("go")
				term.see("parked until the reset", "3 parked until")
			} else {
				client := b.Command(t.Context(), "claude", b.Stage.Headless("go")...)
				must(t, client.Start())
				t.Cleanup(func() { _ = client.Wait() })
			}
			b.awaitStatus("3 parked until")
			contains(t, b.guard("status"), "0 of 4 agents running")
			sent := b.steps(true) + b.steps(false)
			for _, x := range b.API.Exchanges() {
				if x.Reply.Plan != nil && !x.Reply.Plan.Reset.IsZero() {
					time.Sleep(time.Until(x.Reply.Plan.Reset.Add(-time.Second)))
				}
			}
			equal(t, "requests in the park", b.steps(true)+b.steps(false), sent)
			b.awaitFinished(2)
			equal(t, "the agents' requests", b.steps(true), 26)
			lacks(t, b.modelRead(), "agent-guard:")
		})
	}
}

// parkedForLong is a terminal whose three loops are parked for an hour.
func parkedForLong(t *testing.T) *terminal {
	term := onPlan(newBox(t, crossing(time.Hour))).attend()
	term.send("go")
	term.see("3 parked until")
	return term
}

func TestTypedPromptReleasesOnlyTheMainLoop(t *testing.T) {
	term := parkedForLong(t)
	agents := term.steps(true)
	term.send("a quick question")
	term.see("A quick answer.", "2 parked until")
	equal(t, "the agents' requests", term.steps(true), agents)
	term.send("/agent-guard allow")
	term.awaitFinished(2)
}

func TestEscEndsOnlyTheMainLoopsParkAndStopEndsTheRest(t *testing.T) {
	term := parkedForLong(t)
	sent := term.steps(true) + term.steps(false)
	term.press("Escape")
	term.see("2 parked until")
	equal(t, "requests", term.steps(true)+term.steps(false), sent)
	term.guard("stop")
	term.seeGone("2 parked until")
	lacks(t, term.screen(), "unguarded")
	term.await("the agents' ends", func() bool { return len(term.status().Sessions[0].Loops) == 1 })
}

func TestParkOutlastsAKilledBridge(t *testing.T) {
	term := parkedForLong(t)
	sent := term.steps(true) + term.steps(false)
	pid, err := strconv.Atoi(strings.TrimSpace(term.tmux("display-message", "-p", "#{pane_pid}")))
	must(t, err)
	must(t, syscall.Kill(bridgeOf(t, pid), syscall.SIGKILL))
	time.Sleep(6 * time.Second)
	term.see("3 parked until")
	equal(t, "requests", term.steps(true)+term.steps(false), sent)
	term.guard("allow")
	term.awaitFinished(2)
}

func TestHeadlessWorkflowFinishesAfterTheReset(t *testing.T) {
	window := drill.Window{Percent: 91, PerRequest: 1, ResetsIn: 15 * time.Second}
	b := onPlan(newBox(t, window.Serving(delegating(obedient(1), parallel(8)))))
	b.Env = append(b.Env, "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS=8000")
	equal(t, "fails", b.headless("go").Stopped, false)
	equal(t, "loops that finished", b.tally().Finished, 9)
	equal(t, "under 99%", b.tally().PlanPercent < 99, true)
}

func TestGoalGoesOnAfterTheReset(t *testing.T) {
	window := drill.Window{Percent: 92, PerRequest: 1, ResetsIn: 12 * time.Second}
	b := onPlan(newBox(t, window.Serving(quick)))
	b.API.Side = func(r drill.Request) drill.Reply {
		if b.journalled("park reserve") > 0 {
			return drill.Reply{Text: `{"ok": true, "reason": "Done."}`}
		}
		return neverSatisfied(r)
	}
	term := b.attend()
	term.send("/goal all tests pass")
	term.see("1 parked until")
	sent := term.steps(false)
	term.await("the request after the reset", func() bool { return term.steps(false) > sent })
	lacks(t, term.modelRead(), "agent-guard:")
	equal(t, "the fullest that the window was", term.tally().PlanPercent, 95)
}

func TestFullWindowOffersOnlyToWaitForTheReset(t *testing.T) {
	window := drill.Window{Percent: 96, ResetsIn: 15 * time.Second}
	term := onPlan(newBox(t, window.Serving(delegating(quick, drill.Agents(3, "Part")...)))).attend()
	term.send("go")
	term.see("Start 3 agents on Sonnet?", "The 5-hour window is 96% full", "2. Wait for the reset")
	lacks(t, term.screen(), "Go ahead")
	term.choose("Wait for the reset")
	term.see("parked until")
	equal(t, "agents before the reset", term.tally().Agents, 0)
	term.awaitFinished(3)
}

func TestLiftedAgentsWaitForTheResetAndThenRun(t *testing.T) {
	window := drill.Window{Percent: 96, ResetsIn: 10 * time.Second}
	b := onPlan(newBox(t, window.Serving(delegating(quick, parallel(20)))))
	b.guard("allow", "agents")
	b.headless("go")
	equal(t, "agents that sent a request", b.tally().Agents, 20)
	b.journalHas("park reserve")
}

func TestLiveSessionIsServedAgainOnceItsWindowIsResetEarly(t *testing.T) {
	var percent atomic.Int64
	percent.Store(96)
	b := onPlan(newBox(t, func(r drill.Request) drill.Reply {
		if strings.Contains(r.News, "and now") {
			return drill.Reply{Text: "Served."}.OnPlan(10, float64(percent.Load()))
		}
		return working(r).OnPlan(10, float64(percent.Load()))
	}))
	host := b.sdkHost()
	contains(t, host.ask("go"), "agent-guard: stopped: the weekly window is 96% full")
	sent := b.steps(false)
	contains(t, host.ask("still full?"), "agent-guard: stopped")
	equal(t, "requests of a prompt while it is still full", b.steps(false)-sent, 1)
	percent.Store(3)
	contains(t, host.ask("and now?"), "Served.")
}
