package guard_test

import (
	"strings"
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

// resetIn reports a 5-hour window of that fullness, which resets after that long.
func (l *loop) resetIn(left time.Duration, percent float64) *loop {
	l.onPlan(percent, 10).windows[0].ResetsAt = l.now.Add(left)
	return l
}

// atReserve is a session whose window has just reached the reserve.
func atReserve(main *loop, left time.Duration) *loop {
	main.able().resetIn(left, 96).work()
	return main
}

func TestAttendedLoopsParkUntilTheResetAndLeaveOneByOne(t *testing.T) {
	w := newWorld(t)
	main := w.attended().able().resetIn(4*time.Hour, 70)
	main.work()
	agents := main.agents(3)
	main.windows[0].Percent = 96
	main.work()
	first := main.requestGate().is(Wait, "reserve").says("parked until the reset: the 5-hour window is 96% full")
	parked := []outcome{first}
	for _, agent := range agents {
		parked = append(parked, agent.requestGate().is(Wait, "reserve"))
	}
	equal(t, "band", first.again().Band, "agent-guard: 4 parked until 13:00 (/agent-guard allow, or stop)")
	equal(t, "slots", w.pool.Running(), 0)
	w.now = main.windows[0].ResetsAt
	for i, o := range parked {
		equal(t, "leaves at once", o.again().Action == Allow, i == 0)
	}
	w.pass(time.Second)
	for _, o := range parked[1:] {
		o.again().is(Allow)
	}
	equal(t, "slots", w.pool.Running(), 3)
	equal(t, "notes", len(main.notes)+len(agents[0].notes), 0)
}

func TestAgentBackFromAParkWaitsForASlot(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=1", "QUEUE_SECONDS=60")
	main := w.unattended().resetIn(time.Minute, 10)
	agent := main.spawn().settled().started()
	parked := atReserve(agent, time.Minute).requestGate().is(Wait, "reserve")
	other := w.unattended().spawn().started()
	other.requestGate()
	for range 200 {
		parked = parked.slept().is(Wait)
	}
	other.end()
	parked.again().is(Allow)
	equal(t, "slots", w.pool.Running(), 1)
}

func TestHowFarOffAResetMayBe(t *testing.T) {
	for _, c := range []struct {
		attended       bool
		left, deadline time.Duration
		setting        string
		parks          bool
	}{
		{true, 5 * time.Hour, 0, "MODE=on", true},
		{true, 6 * time.Hour, 0, "MODE=on", false},
		{true, time.Minute, 0, "PARK_SECONDS=0", false},
		{false, 30 * time.Minute, 0, "MODE=on", true},
		{false, time.Hour, 0, "MODE=on", false},
		{false, time.Hour, 2 * time.Hour, "MODE=on", true},
		{false, 10 * time.Minute, 5 * time.Minute, "MODE=on", false},
	} {
		w := newWorld(t, c.setting)
		if c.deadline > 0 {
			w.policy.Deadline = w.now.Add(c.deadline)
		}
		main := atReserve(w.open(&client{present: c.attended}), c.left)
		if parks := main.requestGate().Action == Wait; parks != c.parks {
			t.Errorf("%+v: parks is %v", c, parks)
		}
	}
}

func TestNothingParksForOneWindowWhileAnotherStaysFull(t *testing.T) {
	main := newWorld(t).unattended().resetIn(time.Minute, 98)
	main.windows[1].Percent = 96
	_, last := until(main.work)
	last.is(Stop, "reserve").says("weekly")
}

func TestPromptReleasesTheMainLoopForItsTurnAlone(t *testing.T) {
	main := newWorld(t).attended()
	agent := main.spawn().started()
	parked := atReserve(main, time.Hour).requestGate().is(Wait)
	main.send(Event{Kind: PromptGate, Ticket: "typed", Origin: FromPerson, MidTurn: true})
	parked.again().is(Allow).responded()
	main.end()
	// The typed words come with this request.
	main.work().is(Allow)
	main.request().is(Allow)
	agent.requestGate().is(Wait, "reserve")
	// A goal reopens the turn.
	continuation := main.requestGate().is(Wait, "reserve")
	main.send(Event{Kind: Cancelled, Ticket: continuation.event.Ticket})
	main.end()

	main.prompt(FromPerson, "one more thing")
	main.work().is(Allow)
	main.end()
	main.prompt(FromNotification, "an agent is done")
	main.requestGate().is(Wait, "reserve")
}

func TestOrdersEndAPark(t *testing.T) {
	main := atReserve(newWorld(t).attended(), time.Hour)
	parked := main.requestGate().is(Wait)
	main.command("allow")
	parked.again().is(Allow)

	main = atReserve(newWorld(t).attended(), time.Hour)
	parked = main.requestGate().is(Wait)
	main.command("stop")
	parked.again().is(Stop, "stop")
}

func TestParkKeepsItsLengthWhenTheClockJumps(t *testing.T) {
	w := newWorld(t)
	parked := atReserve(w.attended(), 10*time.Minute).requestGate().is(Wait)
	w.pass(-24 * time.Hour)
	before := w.now
	parked.again().is(Wait).settled().is(Allow)
	equal(t, "minutes parked", w.now.Sub(before).Round(time.Minute), 10*time.Minute)

	w = newWorld(t)
	main := atReserve(w.attended(), 10*time.Minute)
	parked = main.requestGate().is(Wait)
	w.pass(8 * time.Hour)
	parked.again().is(Allow)
}

func TestHeadlessWorkflowWaitsForANearReset(t *testing.T) {
	for _, percent := range []float64{92, 96} {
		main := newWorld(t).unattended().able().resetIn(15*time.Second, percent)
		f := main.workflow(8).run(10 * time.Second)
		equal(t, "agents before the reset", f.atOne, 0)
		main.resetIn(5*time.Hour, 1)
		f.ends(8, 0)
	}
}

func TestQuestionOffersToWaitForTheReset(t *testing.T) {
	for percent, options := range map[float64]string{
		85: "Refuse, Go ahead, Use Sonnet (about $1.78), Wait for the reset", 96: "Refuse, Wait for the reset",
	} {
		main := newWorld(t).attended().able().resetIn(time.Hour, percent)
		f := main.workflow(8)
		f.asked().offers(options).answer(AfterReset)
		equal(t, "agents before the reset", f.run(59*time.Minute).atOne, 0)
		main.resetIn(5*time.Hour, 1)
		f.ends(8, 1)
	}
}

func TestResetMakesItsQuestionMoot(t *testing.T) {
	main := newWorld(t).attended().able().resetIn(10*time.Minute, 96)
	f := main.workflow(8)
	f.asked()
	main.resetIn(5*time.Hour, 1)
	f.ends(8, 1)
	main.journalledOnce("answer plan-full moot")
}

func TestApprovedWorkflowParksAtTheEndOfTheWindow(t *testing.T) {
	main := newWorld(t).attended().able().resetIn(time.Hour, 70)
	f := main.workflow(40)
	f.asked().answer(Yes)
	f.round()
	main.windows[0].Percent = 96
	f.run(time.Minute)
	done := f.finished
	equal(t, "slots", f.run(50*time.Minute).parent.pool.Running(), 0)
	equal(t, "agents that finished in the park", f.finished, done)
	main.resetIn(5*time.Hour, 1)
	f.ends(40, 1)
}

func TestLiftedAgentsStillWaitForTheReserve(t *testing.T) {
	main := newWorld(t).attended().able().resetIn(time.Hour, 96)
	main.command("allow agents 120")
	f := main.workflow(20)
	equal(t, "agents before the reset", f.run(59*time.Minute).atOne, 0)
	main.resetIn(5*time.Hour, 1)
	f.ends(20, 0)
}

func TestNewPromptMaySendOneRequestToRenewAnOldReading(t *testing.T) {
	for _, left := range []time.Duration{10 * time.Minute, 72 * time.Hour} {
		main := atReserve(newWorld(t).unattended(), left)
		_, held := until(main.work)
		main.send(Event{Kind: Cancelled, Ticket: held.event.Ticket})
		main.end()
		main.prompt(FromHeadless, "still full?")
		n, held := until(main.work)
		equal(t, "requests while the window is still full", n, 1)
		main.send(Event{Kind: Cancelled, Ticket: held.event.Ticket})
		main.end()
		main.resetIn(5*time.Hour, 2).prompt(FromHeadless, "and now?")
		for range 10 {
			main.work().is(Allow)
		}
	}
}

func TestScheduleRenewsOnlyAnOldReading(t *testing.T) {
	main := atReserve(newWorld(t).unattended(), 72*time.Hour)
	until(main.work)
	main.prompt(FromSchedule, "check").is(Drop, "plan-full")
	main.pass(time.Hour)
	main.prompt(FromSchedule, "check").is(Allow)
	main.request().is(Allow)
	main.request().is(Stop, "reserve")
}

func TestRunningLoopStaysParkedBehindAnUnansweredQuestion(t *testing.T) {
	w := newWorld(t, "BUDGET_USD=0.05")
	agent := w.attended().able().spawn().started()
	_, question := until(agent.work)
	held := question.is(Ask, "budget")
	for range 1000 {
		held = held.slept().is(Wait)
	}
	equal(t, "slots", w.pool.Running(), 0)
	equal(t, "band", strings.HasSuffix(held.Band, "1 awaiting your answer"), true)
	question.answer(Yes)
	held.again().is(Allow)
	equal(t, "slots", w.pool.Running(), 1)
}

func TestReleaseEndsWithThePersonsTurn(t *testing.T) {
	main := newWorld(t).attended().able().resetIn(time.Hour, 96)
	f := main.workflow(8)
	f.asked().answer(AfterReset)
	f.run(time.Minute)
	main.end()
	main.prompt(FromPerson, "status?")
	main.request().is(Allow)
	main.end()
	main.requestGate().is(Wait, "reserve").says("the main loop is parked too")

	main = atReserve(newWorld(t).attended(), time.Hour)
	main.prompt(FromPerson, "oops")
	main.end()
	main.requestGate().is(Wait, "reserve")
}

func TestPersonsTurnIsAskedBeforeItsAgentParks(t *testing.T) {
	main := newWorld(t).attended().able().resetIn(4*time.Hour, 96)
	f := main.workflow(8)
	f.asked().answer(AfterReset)
	f.run(time.Minute)
	main.prompt(FromPerson, "look this up")
	question := main.callFor(1).asked().says("Start 1 agent").answer(No)
	question.again().is(Refuse).says("`/agent-guard allow` lifts")
}

func TestParkedAgentRunsNoCallAfterAStop(t *testing.T) {
	main := newWorld(t).attended()
	agent := main.spawn().started()
	parked := atReserve(agent, time.Hour).requestGate().is(Wait)
	main.command("stop")
	parked.again().is(Allow).responded()
	agent.callGate("deploy").is(Refuse).says("a person ordered a stop")
}

func TestPersonIsToldOfAReserveThatCannotPark(t *testing.T) {
	main := newWorld(t).attended().onPlan(10, 96)
	main.request()
	notices := main.requestGate().is(Allow).Notices
	equal(t, "told", len(notices) == 1 && strings.Contains(notices[0], "weekly window is 96% full"), true)
}

func TestAParkIsExplainedOnceWhenTheMainLoopFollowsItsAgent(t *testing.T) {
	newAgent := func(main *loop) outcome { return main.spawn().settled().answer(AfterReset).again() }
	for want, follow := range map[string]func(main *loop) outcome{
		"the main loop is parked too.": (*loop).requestGate,
		"a new agent is parked. This turn waits too, as does anything you type, unless you press Esc.": newAgent,
	} {
		main := newWorld(t).attended().able().resetIn(4*time.Hour, 70)
		main.work()
		agent := main.agents(1)[0]
		main.windows[0].Percent = 96
		main.work()
		agent.requestGate().is(Wait, "reserve").says("parked until the reset")
		equal(t, "the second notice", strings.Join(follow(main).is(Wait).Notices, ""), want)
	}
}
