package e2e

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"agent-guard/internal/drill"
	"agent-guard/internal/job"
)

func TestHighPriorityJumpsTheQueue(t *testing.T) {
	var order []string
	var started atomic.Pointer[string]
	b := newBox(t, func(r drill.Request) drill.Reply {
		task := ""
		for _, name := range []string{"Routine", "Urgent"} {
			if strings.Contains(r.News, name) {
				task = name
			}
		}
		switch {
		case r.Step > 0 || task == "":
			return drill.Reply{}
		case r.Agent == "" && task == "Routine":
			return drill.Do(drill.Agents(4, task)...)
		case r.Agent == "":
			return drill.Do(drill.Agents(2, task)...)
		}
		order = append(order, task)
		started.Store(new(strings.Join(order, " ")))
		if len(order) == 1 {
			return drill.Do(drill.Shell("for i in $(seq 1200); do [ -e first ] && break; sleep 0.1; done"))
		}
		return drill.Do(waitForRelease())
	}, "AGENT_MAX=2")
	term := b.attend().narrow(40)
	b.start("Routine")
	b.awaitStatus("2 of 2 agents running, 2 queued")

	term.send("/agent-guard priority high")
	term.see("Work in this session now has high priority.", "agent-guard: high priority")
	term.send("Urgent")
	term.see("1 agent running", "high priority · 1 queued")
	b.awaitStatus("3 of 3 agents running, 3 queued")
	b.awaitAgents(3)
	must(t, b.WriteFile("work/first", ""))
	b.awaitAgents(4)
	equal(t, "the agents that have started", *started.Load(), "Routine Routine Urgent Urgent")
	b.release()
	b.awaitAgents(6)
	b.awaitStatus("0 of 2 agents running, 0 queued")
	equal(t, "questions", b.journalled("ask concurrency"), 0)
}

// aheadOfPace serves a week that is 62% full with 3 days left.
func aheadOfPace(r drill.Request) drill.Reply { return obedient(4)(r).OnPlan(1, 62) }

func TestLowPriorityParksAndFinishesWhenThePaceHasCaughtUp(t *testing.T) {
	// No test can wait a day, so a response in another session moves the week on, to just before there is room.
	const leftWhenThereIsRoom = (90 - 64) * 7 * 24 * time.Hour / 90
	var reset, room time.Time
	var tooSoon atomic.Bool
	b := onPlan(newBox(t, func(r drill.Request) drill.Reply {
		reply := aheadOfPace(r)
		if strings.Contains(r.News, "a quick question") {
			room = time.Now().Add(8 * time.Second).Truncate(time.Second)
			reset = room.Add(leftWhenThereIsRoom)
		} else if time.Now().Before(room) {
			tooSoon.Store(true)
		}
		reply.Plan.WeeklyReset = reset
		return reply
	}))
	term := b.attend().narrow(40)
	term.send("/agent-guard priority low")
	term.see("Work in this session now has low priority.")
	term.send("go")
	term.see("the weekly window is 62% full where an even pace would be 51.4%", "low priority · 1 parked until")
	equal(t, "requests", b.steps(false), 1)
	contains(t, b.headless("a quick question").Stdout, "A quick answer.")
	term.see("All done.")
	equal(t, "a request was sent before there was room", tooSoon.Load(), false)
	lacks(t, b.modelRead(), "parked", "even pace would")
}

func TestPriorityFromAShellReleasesAParkedRunAndAModelCannotGiveIt(t *testing.T) {
	b := onPlan(newBox(t, func(r drill.Request) drill.Reply {
		if r.Step == 0 {
			return drill.Do(drill.Shell("agent-guard priority high --session $CLAUDE_CODE_SESSION_ID")).OnPlan(1, 62)
		}
		return drill.Reply{}.OnPlan(1, 62)
	}, "PRIORITY=low"))
	b.start("go")
	b.awaitStatus("1 parked until")
	contains(t, b.exits(2, "agent-guard priority normal"), "--session")
	contains(t, b.guard("priority", "normal", "--session", b.status().Sessions[0].ID), "now has normal priority")
	b.await("the last request", func() bool { return b.steps(false) == 2 })
	contains(t, b.modelRead(), "only a person")
}

func TestLowPriorityJobIsPostponedOnlyIfItHasDoneNothing(t *testing.T) {
	b := onPlan(newRepo(t, aheadOfPace, `[jobs.tidy]
		command = ["claude", "-p", "go", "--allowedTools", "Bash"]
		priority = "low"
		notify = "touch ../notified"`))
	contains(t, b.exits(job.ExitStopped, "agent-guard run --job tidy"), ": stopped by the guard")
	b.sh("rm ../notified; agent-guard job check --reviewed")
	sent := b.steps(false)
	output := b.exits(0, "agent-guard run --job tidy")
	contains(t, output, ": postponed")
	equal(t, "failures that are announced", strings.Count(output, "this run has failed"), 1)
	equal(t, "requests, once the window is known", b.steps(false), sent)
	b.exits(0, "agent-guard job check && test ! -e ../notified")
}
