package guard_test

import (
	"fmt"
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

func TestRetryNeedsTheSameFailureWithNothingBetween(t *testing.T) {
	w := newWorld(t, "STALL_MAX=0")
	main := w.unattended()
	fail := func() outcome { return main.step("make", fmt.Sprintf("error after %d ms in pid %[1]d", w.serial)) }
	n, last := until(fail)
	equal(t, "failures", n, 3)
	last.is(Refuse, "retry")
	main.step("edit", "ok")
	fail()
	main.step("make", "error at line 2")
	n, _ = until(fail)
	equal(t, "failures after a different one", n, 3)
	main.prompt(FromPerson, "I fixed it")
	for range 10 {
		main.request()
		poll := main.callGate("make").is(Allow)
		w.pass(10 * time.Second)
		poll.gives("error")
	}
}

func TestRefusedResponsesStopTheLoopUntilAPrompt(t *testing.T) {
	w := newWorld(t)
	main := w.attended()
	for range 3 + 5 {
		main.step("make", "error")
	}
	main.request().is(Stop, "refusals").says("agent-guard: stopped").says("an estimated $0.08").says("Your next prompt")
	for _, origin := range []Origin{FromNotification, FromSchedule, FromContinuation} {
		main.prompt(origin, w.id("news"))
		main.request().is(Stop)
		main.send(Event{Kind: CompactGate, Ticket: "c", Automatic: true}).is(Stop)
	}
	main.send(Event{Kind: CompactGate, Ticket: "c"}).is(Allow)
	w.journalledOnce("stop refusals")
	main.prompt(FromPerson, "go on")
	main.step("make", "error").is(Allow)
}

func TestAPollIsSlowedAndGoesOnForOverAnHour(t *testing.T) {
	w := newWorld(t)
	main := w.unattended()
	var gaps []float64
	n, last := until(func() outcome {
		before := w.now
		defer func() { gaps = append(gaps, w.now.Sub(before).Seconds()) }()
		return main.step("status", w.now.Format(time.RFC3339)+" pending")
	})
	equal(t, "polls", n, 25)
	equal(t, "gaps", fmt.Sprint(gaps[:12]), "[2 2 2 2 2 2 15 30 60 120 240 240]")
	equal(t, "minutes", int(w.now.Sub(start).Minutes()), 63)
	equal(t, "notes", len(main.notes), 1)
	last.is(Stop, "stall")
	main.prompt(FromHeadless, "go on")
	main.request().is(Allow)
}

func TestCyclesOfAnyLengthStall(t *testing.T) {
	for _, length := range []int{2, 7, 300} {
		main, i := newWorld(t).unattended(), 0
		n, last := until(func() outcome { i++; return main.step(fmt.Sprint("step ", i%length), "ok") })
		equal(t, "steps", n, length+24)
		last.is(Stop, "stall")
	}
}

func TestANewCallIsNeverPacedAndNewsIsProgress(t *testing.T) {
	w := newWorld(t)
	main := w.unattended()
	for round := range 5 {
		for range 20 {
			main.step("status", "pending").is(Allow)
		}
		main.request()
		main.callGate("status").is(Wait, "stall")
		if round%2 == 0 {
			main.callGate(w.id("look")).is(Allow).gives("ok")
		} else {
			main.prompt(FromNotification, w.id("result "))
		}
	}
}

func TestAScheduleStopsOnlyOnceItsUnchangedFiresCostTwoDollars(t *testing.T) {
	w := newWorld(t)
	main := w.unattended()
	n, last := until(func() outcome {
		w.pass(time.Minute)
		main.prompt(FromSchedule, "check the queue")
		if o := main.request(); o.Action != Allow {
			return o
		}
		main.callGate("queue length").is(Allow).gives("0")
		defer main.end()
		return main.request()
	})
	equal(t, "fires at 2 cents each", n, 100)
	last.is(Stop, "stall")
}

func TestALongAttendedDayWithPausesIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	main := w.attended()
	main.usd = 0.25
	for turn := range 60 {
		w.pass(time.Duration(1+turn%7*6) * time.Minute)
		main.context = 30_000 + int64(turn%20)*12_000
		main.prompt(FromPerson, "next").is(Allow)
		for range 10 {
			main.work().is(Allow)
			main.step("go test", "ok").is(Allow)
		}
		main.request().is(Allow)
		main.end()
	}
	equal(t, "journal rows", len(w.journal), 0)
}

func TestBudgetCoversAgentsAndChildrenAndOutlastsAResume(t *testing.T) {
	w := newWorld(t)
	main := w.unattended()
	agent, child := main.spawn().started(), main.child()
	main.usd, child.usd = 1, 1
	for range 10 {
		agent.work()
		child.work()
	}
	n, last := until(main.work)
	equal(t, "requests", n, 10)
	last.is(Stop, "budget").says("`agent-guard allow`")
	equal(t, "notes", len(main.notes), 1)
	equal(t, "notices of how to go on, in a child", len(child.request().is(Stop).Notices[0]) < len(last.Notices[0]), true)
	n, _ = until(agent.work)
	equal(t, "the agent's requests to hand back", n, 4)
	main.spawn().is(Refuse, "budget")

	main.restart()
	main.prompt(FromHeadless, "go on")
	main.request().is(Stop, "budget")
	w.order("resume")
	main.request().is(Allow)
}

func TestYesToABudgetGrantsOneMoreForEveryLoop(t *testing.T) {
	main := newWorld(t).attended()
	main.usd = 1
	agent := main.spawn().started()
	_, question := until(main.work)
	waiting := agent.requestGate().is(Wait)
	question.answer(Yes).again().is(Allow)
	waiting.again().is(Allow)
	n, question := until(main.work)
	equal(t, "requests", n, 30)
	question.answer(No).again().is(Stop)
	main.prompt(FromPerson, "go on")
	main.request().is(Allow)
}

func TestTheHarnesssOwnTotalOutranksThePriceList(t *testing.T) {
	w := newWorld(t)
	main := w.unattended()
	main.pid = -1
	main.send(Event{Kind: SessionStart, TotalUSD: new(100.0)})
	for _, total := range []float64{110, 130} {
		main.requestGate().is(Allow)
		main.send(Event{Kind: Response, Usage: &Usage{Input: 1}, TotalUSD: &total, Price: Price{USD: 1, Known: true}})
	}
	main.requestGate().is(Stop, "budget").says("$30.00")
}

func TestARiseOfTheWeeklyWindowIsDividedByListPrice(t *testing.T) {
	w := newWorld(t)
	large, small := w.unattended(), w.unattended()
	large.usd, small.usd = 3, 1
	large.onPlan(10, 0).work()
	w.pass(time.Hour)
	percent := 30.0
	large.onPlan(10, percent).work()
	_, last := until(func() outcome {
		small.onPlan(10, percent).work().is(Allow)
		percent++
		return large.onPlan(10, percent).work()
	})
	last.is(Stop, "budget").says("15 points")
	equal(t, "the window, of whose rise since the pause three quarters are the large session's", percent, 51)
}

func TestDailyLimitDropsForAPlanUserUnlessItIsSet(t *testing.T) {
	for setting, dollars := range map[string]int{"BUDGET_USD=0": 5, "DAILY_USD=20": 20} {
		w := newWorld(t, setting)
		w.attended().onPlan(10, 10).request()
		person, cron := w.attended(), w.unattended()
		person.usd, cron.usd = 9, 1
		person.work()
		n, last := until(cron.work)
		equal(t, "dollars", n, dollars)
		last.is(Stop, "daily")
		person.work().is(Allow)
		w.pass(24 * time.Hour)
		cron.work().is(Allow)
	}
}

func TestCacheRewritesWithAnExcuseAreNotCounted(t *testing.T) {
	w := newWorld(t)
	main := w.unattended()
	model := "opus"
	rewrite := func() outcome {
		o := main.send(Event{Kind: RequestGate, Ticket: w.id("r"), Model: model})
		if o.Action == Allow {
			main.respond(Usage{CacheWrite: 120_000})
			main.callGate(w.id("call")).gives("ok")
		}
		return o
	}
	for _, excuse := range []func(){
		func() { w.pass(6 * time.Minute) }, func() { model = w.id("model") },
		func() { main.send(Event{Kind: Compacted}) }, func() { main.prompt(FromPerson, "more") },
	} {
		for range 10 {
			excuse()
			rewrite().is(Allow)
		}
	}
	n, last := until(rewrite)
	equal(t, "three rewrites, and three requests to hand back", n, 6)
	last.is(Stop, "cache-rewrites")
}

func TestCompactionsCountOverHalfAnHour(t *testing.T) {
	w := newWorld(t)
	main := w.attended()
	for range 10 {
		w.pass(8 * time.Minute)
		main.send(Event{Kind: Compacted, Automatic: true})
		main.work().is(Allow)
	}
	main.send(Event{Kind: Compacted, Automatic: true})
	main.request().is(Ask, "compactions")
}

func TestChildProcessesNestTwoDeepAndCountAsStarts(t *testing.T) {
	w := newWorld(t, "ROLLING_MAX=2")
	first := w.unattended().child()
	first.prompt(FromHeadless, "go").is(Allow)
	second := first.child()
	second.prompt(FromHeadless, "go").is(Allow)
	third := second.child()
	third.prompt(FromHeadless, "go").is(Drop, "lineage")
	third.request().is(Stop, "lineage")
	first.child().prompt(FromHeadless, "go").is(Wait, "starts").settled().is(Allow)
	equal(t, "waited", w.now.Sub(start), 10*time.Minute)
	w.open(&client{parent: second.client, present: true}).prompt(FromPerson, "go").is(Allow)
}

func TestStopCoversTheLoopsThatAreAlive(t *testing.T) {
	w := newWorld(t)
	main := w.attended()
	agents := main.agents(2)
	agents[0].request()
	agents[1].request()
	call := agents[0].callGate("build")
	w.order("stop")
	w.unattended().work().is(Allow)
	main.request().is(Stop, "stop")
	main.prompt(FromPerson, "something else")
	main.request().is(Allow)

	call.gives("ok")
	equal(t, "notes", len(agents[0].notes), 1)
	agents[0].request().is(Allow)
	agents[0].request().is(Stop)
	agents[0].end()
	main.prompt(FromNotification, "the agent ended").says("its result is partial")

	agents[1].request().is(Allow)
	w.order("stop")
	agents[1].request().is(Stop)
}
