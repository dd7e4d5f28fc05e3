package guard_test

import (
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

func (l *loop) ranked(priority string) *loop {
	l.t.Helper()
	l.command("priority " + priority).is(Allow).says(priority + " priority")
	return l
}

func TestHighGoesFirstInTheQueueAndLowLast(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=3")
	running := w.unattended().agents(3)
	low := w.unattended().ranked("low").spawn().is(Wait)
	w.pass(time.Second)
	normal := w.unattended().spawn().is(Wait)
	w.pass(time.Second)
	urgent := w.unattended().ranked("high")
	urgent.spawn().started()
	high := urgent.spawn().is(Wait)
	for i, next := range []outcome{high, normal, low} {
		running[i].end()
		for _, later := range []outcome{low, normal, high}[:2-i] {
			later.again().is(Wait)
		}
		next.again().started()
	}
}

func TestRaisingAQueuedSessionMovesItsAgents(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=2")
	running := w.unattended().agents(2)
	first := w.unattended().spawn().is(Wait)
	w.pass(time.Second)
	main := w.unattended()
	one, two := main.spawn().is(Wait), main.spawn().is(Wait)
	main.ranked("high")
	one.again().started()
	two.again().is(Wait)
	running[0].end()
	first.again().is(Wait)
	two.again().is(Allow)
}

func TestHighIsNotAskedAboutOtherSessionsAgents(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=2")
	w.unattended().agents(2)
	w.attended().able().callFor(2).asked()
	w.attended().able().ranked("high").callFor(3).asked()
	w.attended().able().ranked("high").spawn().settled().is(Allow)
}

func TestHighSessionsAtMostDoubleTheLimit(t *testing.T) {
	for limit, want := range map[string]int64{"0": 0, "1": 2, "4": 8} {
		w := newWorld(t, "AGENT_MAX="+limit, "ROLLING_MAX=1000", "PRIORITY=high")
		for range 20 {
			main := w.unattended()
			main.spawn()
			main.spawn()
		}
		equal(t, "running with a limit of "+limit, w.pool.Running(), want)
	}
}

func TestHighNeverStarvesTheRest(t *testing.T) {
	for _, limit := range []string{"1", "4"} {
		w := newWorld(t, "AGENT_MAX="+limit, "ROLLING_MAX=1000")
		urgent := w.unattended().ranked("high")
		running := urgent.agents(int(w.policy.AgentMax))
		waiting := []outcome{urgent.spawn().is(Wait), urgent.spawn().is(Wait)}
		other := w.unattended().spawn().is(Wait)
		running[0].end()
		// The high ones look first.
		for _, o := range waiting {
			o.again()
		}
		other.again().is(Allow)
		equal(t, "the high session still runs", w.pool.Running() > 1, true)
	}
}

func TestOnlyAPersonRaisesAPriority(t *testing.T) {
	w := newWorld(t)
	main := w.attended()
	order := func(l *loop, origin Origin, priority string) outcome {
		return l.send(Event{Kind: Command, Origin: origin, Text: "priority " + priority})
	}
	order(main, FromElsewhere, "high").is(Refuse).says("only a person")
	order(main, FromElsewhere, "LOW").is(Allow)
	order(main, FromElsewhere, "normal").is(Refuse)
	order(main.child(), FromHeadless, "high").is(Refuse)
	order(main, FromPerson, "urgent").is(Refuse).says(`"urgent" is not a priority`)
	order(main, FromPerson, "").is(Refuse).says("missing")
}

func (l *loop) band() string { return l.send(Event{Kind: Tick}).Band }

func TestChildProcessHasNoHigherPriorityThanItsParent(t *testing.T) {
	w := newWorld(t, "PRIORITY=low")
	main := w.attended()
	w.policy = newWorld(t, "PRIORITY=high").policy
	child := main.child()
	equal(t, "child", child.band(), "agent-guard: low priority")
	equal(t, "grandchild", child.child().band(), "agent-guard: low priority")
	equal(t, "child in a terminal", w.open(&client{present: true, parent: main.client}).band(), "agent-guard: low priority")
	main.ranked("normal")
	equal(t, "child, after an order to its parent", child.band(), "")
}

func TestOrderedPriorityOutlastsAResumeButNotAnotherSetting(t *testing.T) {
	w := newWorld(t)
	main := w.attended().ranked("high")
	main.restart()
	equal(t, "resumed", main.band(), "agent-guard: high priority")
	w.policy = newWorld(t, "PRIORITY=low").policy
	main.restart()
	equal(t, "resumed with a variable", main.band(), "agent-guard: low priority")
}

// ahead has the account's week at 62%, with 3 days left. An even pace is then at 51.4%, and at 64% in 23 h 28 min.
func ahead(l *loop) *loop {
	l.onPlan(1, 62).request().is(Allow)
	return l
}

const paceCatchesUp = 23*time.Hour + 28*time.Minute

func TestLowParksUntilThePaceHasCaughtUpWithNoNewReading(t *testing.T) {
	for _, present := range []bool{true, false} {
		w := newWorld(t, "PRIORITY=low")
		main := w.open(&client{present: present})
		agent := main.spawn().started()
		parked := ahead(main).requestGate().is(Wait, "low-priority").says("parked until Tue 08:28: this work has low " +
			"priority, and the weekly window is 62% full where an even pace would be 51.4%")
		others := []outcome{agent.requestGate().is(Wait), main.spawn().settledFor(time.Second).is(Wait, "low-priority")}
		equal(t, "band", parked.again().Band, "agent-guard: low priority · 3 parked until Tue 08:28")
		equal(t, "slots", w.pool.Running(), 0)
		// The pace has passed the window here, but not by enough to be worth a rewrite of the cache.
		w.now = start.Add(paceCatchesUp - time.Minute)
		parked.again().is(Wait)
		w.pass(time.Minute)
		parked.again().is(Allow)
		for _, o := range others {
			o.again().settled().is(Allow)
		}
		equal(t, "notes", len(main.notes)+len(agent.notes), 0)
	}
}

func (o outcome) settledFor(span time.Duration) outcome {
	for end := o.loop.now.Add(span); o.Action == Wait && o.loop.now.Before(end); {
		o = o.slept()
	}
	return o
}

func TestWhatLowPriorityDoesNotHold(t *testing.T) {
	w := newWorld(t)
	ahead(w.attended()).work().is(Allow)

	behind := newWorld(t, "PRIORITY=low").unattended().onPlan(1, 50)
	withAKey := w.unattended()
	withAKey.request()
	withAKey.ranked("low")
	for range 5 {
		behind.work().is(Allow)
		withAKey.work().is(Allow)
	}
}

func TestLowSendsNotEvenItsFirstRequestAndNoPromptReleasesIt(t *testing.T) {
	w := newWorld(t)
	ahead(w.attended()).onPlan(96, 62).request()
	main := w.attended().ranked("low")
	main.prompt(FromPerson, "refactor all of it").is(Allow)
	parked := main.requestGate().is(Wait).says("`/agent-guard priority normal` lets it go on now")
	typed := main.send(Event{Kind: PromptGate, Ticket: "typed", Origin: FromPerson, MidTurn: true})
	equal(t, "notices", len(typed.Notices), 0)
	parked.again().is(Wait)
}

func TestOrdersAndReadingsEndALowPark(t *testing.T) {
	for _, end := range []func(*loop){
		func(l *loop) { l.ranked("normal") },
		func(l *loop) { l.command("allow") },
		func(l *loop) { l.attended().ranked("normal").onPlan(1, 0).request() },
	} {
		main := ahead(newWorld(t, "PRIORITY=low").attended())
		parked := main.requestGate().is(Wait)
		end(main)
		parked.again().is(Allow)
	}
}

func TestLowLeavesThePersonTheFiveHourWindow(t *testing.T) {
	w := newWorld(t, "PRIORITY=low")
	main := w.unattended().resetIn(5*time.Hour, 0)
	main.usd = 0.5
	_, parked := until(func() outcome {
		main.windows[0].Percent++
		return main.work()
	})
	parked.is(Wait, "low-priority").says("the 5-hour window is 21% full").settled().is(Allow)
	equal(t, "parked for", w.now.Sub(start), 2*time.Hour+40*time.Minute)
}

func TestLowJobParksOnlyIfThereIsRoomBeforeItsTimeOut(t *testing.T) {
	w := newWorld(t, "PRIORITY=low")
	w.policy.Deadline = start.Add(30 * time.Hour)
	main := ahead(w.unattended())
	parked := main.requestGate().is(Wait)
	w.unattended().requestGate().is(Wait)

	// The person takes more of the week.
	w.unattended().ranked("normal").onPlan(1, 70).request()
	main.onPlan(1, 70)
	parked.again().is(Allow).says("wind down").responded()
	_, last := until(main.work)
	last.is(Stop, "low-priority")
	w.unattended().requestGate().is(Stop, "low-priority")
	main.spawn().is(Refuse, "low-priority")
}

func TestLowWindsDownWhereItCannotPark(t *testing.T) {
	w := newWorld(t, "PRIORITY=low")
	hooked := Lacks{Dialog: true, RequestGate: true, EndReports: true}
	main := ahead(w.open(&client{lacks: hooked}))
	n, last := until(main.work)
	last.is(Stop, "low-priority")
	equal(t, "steps to hand back", n <= 4, true)
	w.open(&client{lacks: hooked}).prompt(FromHeadless, "go").is(Drop)
	w.pass(paceCatchesUp)
	main.prompt(FromHeadless, "go on").is(Allow)
	main.work().is(Allow)
}

func TestLowWaitsForTheDailyLimitAndLeavesSomeOfIt(t *testing.T) {
	w := newWorld(t, "PRIORITY=low", "BUDGET_PERCENT=0")
	main := w.unattended().onPlan(1, 0)
	_, parked := until(func() outcome {
		main.windows[1].Percent++
		return main.work()
	})
	parked.is(Wait, "low-priority").says("19 points of the weekly window in 24 hours")
	other := w.unattended().ranked("normal")
	other.windows = main.windows
	_, last := until(func() outcome {
		other.windows[1].Percent++
		return other.work()
	})
	last.is(Stop, "daily")
	parked.again().is(Wait)
	w.pass(24 * time.Hour)
	parked.again().is(Allow)
	equal(t, "notes", len(main.notes), 0)
}

func TestDearCachesWaitForMoreRoom(t *testing.T) {
	parkedFor := func(context int64) time.Duration {
		w := newWorld(t, "PRIORITY=low", "BUDGET_PERCENT=0", "CONTEXT_WARN=0")
		main := w.attended().onPlan(1, 45)
		main.context = context
		main.usd = 1
		_, parked := until(func() outcome {
			main.windows[1].Percent++
			return main.work()
		})
		return parked.settled().is(Allow).loop.now.Sub(start).Round(time.Hour)
	}
	equal(t, "a small conversation", parkedFor(20_000), 5*time.Hour)
	equal(t, "one whose rewrite takes a point", parkedFor(160_000), 9*time.Hour)
}
