package guard_test

import (
	"testing"
	"time"

	. "agent-guard/internal/guard"
	"agent-guard/internal/words"
)

func TestPlanReadingsAreSharedButNotWithMeteredSessions(t *testing.T) {
	w := newWorld(t)
	quiet, metered := w.unattended().onPlan(70, 10), w.unattended()
	quiet.request()
	metered.request()
	w.unattended().onPlan(82, 10).request()
	quiet.spawn().is(Refuse, "plan").says("5-hour window is 82% full and resets at 12:00")
	metered.spawn().is(Allow)
	w.pass(3 * time.Hour)
	quiet.spawn().is(Allow)
	w.journalledOnce("crossing plan")
}

func TestFirstAgentWaitsForTheFirstReading(t *testing.T) {
	main := newWorld(t).unattended().onPlan(96, 10)
	request := main.requestGate()
	spawn := main.spawn().is(Wait)
	request.responded()
	spawn.again().is(Refuse, "plan-full")
	main.send(Event{Kind: ToolGate, Ticket: "t", Schedules: true}).is(Refuse, "plan-full")
	main.prompt(FromSchedule, "check").is(Drop, "plan-full")
}

func TestYesToAWindowLastsUntilItsResetAndCoversNoOther(t *testing.T) {
	w := newWorld(t)
	main := w.attended().onPlan(85, 10)
	main.request()
	main.spawn().settled().answer(Yes).again().started().end()
	w.pass(2 * time.Hour)
	main.prompt(FromPerson, "another task")
	main.spawn().started().end()
	main.onPlan(86, 81).request()
	main.spawn().settled().is(Ask, "plan").says("weekly")
}

func TestPlanIsCheckedAgainWhenAQueuedAgentsTurnComes(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=1")
	main := w.unattended().onPlan(70, 10)
	main.request()
	running, queued := main.spawn().started(), main.spawn().is(Wait)
	running.onPlan(81, 10).request()
	queued.again().is(Wait)
	running.end()
	queued.again().is(Refuse, "plan")
}

func TestBurnIsARiseThatWasSeenWithinTheWindow(t *testing.T) {
	w := newWorld(t)
	main := w.unattended()
	main.onPlan(10, 10).request()
	w.pass(time.Hour)
	main.onPlan(40, 19).request()
	main.spawn().is(Allow)
	w.pass(5 * time.Minute)
	main.onPlan(60, 19).request()
	main.spawn().is(Refuse, "burn").says("rose 20 points")

	weekly := newWorld(t).unattended()
	for _, percent := range []float64{10, 15} {
		weekly.windows = weekly.onPlan(0, percent).windows[1:]
		weekly.request()
	}
	weekly.spawn().is(Refuse, "burn").says("weekly")
}

func TestASlowResponseDoesNotLowerAReading(t *testing.T) {
	w := newWorld(t)
	slow := w.unattended().onPlan(70, 10)
	request := slow.requestGate()
	w.unattended().onPlan(85, 10).request()
	request.responded()
	slow.spawn().is(Refuse, "plan")
	slow.onPlan(0, 0).request()
	slow.spawn().is(Allow)
}

func TestRequestsThatSucceedAtAFullWindowAreMetered(t *testing.T) {
	w := newWorld(t, "BUDGET_USD=3", "DAILY_USD=100")
	main := w.unattended().onPlan(100, 10)
	main.usd = 1
	n, last := until(main.work)
	equal(t, "requests", n, 4)
	last.is(Stop, "budget")
}

func TestReserveWindsDownAndEndsWithTheWindow(t *testing.T) {
	w := newWorld(t, "PARK_SECONDS=3600")
	main := w.unattended().onPlan(95, 10)
	n, last := until(main.work)
	equal(t, "requests", n, 4)
	last.is(Stop, "reserve")
	main.prompt(FromNotification, "go on")
	main.request().is(Stop)
	w.pass(3 * time.Hour)
	main.windows = nil
	main.request().is(Allow)

	person := newWorld(t, "PARK_SECONDS=3600").attended().onPlan(95, 10)
	for range 10 {
		person.work().is(Allow)
	}
	equal(t, "notes", len(person.notes), 1)
}

func TestLockOutIsJournalledOnceAndTheNextPromptPasses(t *testing.T) {
	w := newWorld(t)
	main := w.attended().onPlan(99, 10)
	main.context = 600_000
	main.request()
	for _, l := range []*loop{main, w.unattended()} {
		l.send(Event{Kind: TurnEnd, LockedOut: true})
	}
	w.journalledOnce("lock-out")
	w.pass(3 * time.Hour)
	main.prompt(FromContinuation, "continue").is(Allow)
	main.prompt(FromPerson, "continue").is(Allow)
	main.request()
	main.prompt(FromPerson, "more").is(Ask, "context")
}

func TestForecast(t *testing.T) {
	w := newWorld(t)
	main := w.unattended()
	main.onPlan(40, 10).request()
	w.pass(10*time.Minute - 2*time.Second)
	main.onPlan(50, 10).request()
	windows := Survey(w.policy, &w.pool, w, nil, w.now).Windows
	equal(t, "5-hour", words.Clock(windows[0].FullAt, w.now), "10:00")
	equal(t, "weekly", windows[1].FullAt.IsZero(), true)
}
