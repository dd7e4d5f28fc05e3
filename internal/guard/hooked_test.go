package guard_test

import (
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

func TestAModelsOwnWindowHoldsOnlyThatModel(t *testing.T) {
	w := newWorld(t, "PARK_SECONDS=0")
	own := func(percent float64) []Window {
		return []Window{{Kind: "five_hour_spark", Percent: percent, ResetsAt: start.Add(time.Hour), Model: "spark"}}
	}
	main := w.unattended().onPlan(10, 10)
	main.request()
	main.windows = own(97)
	main.request()
	main.spawn().is(Allow)
	main.model = "spark"
	main.spawn().is(Refuse, "plan-full")

	other := w.unattended()
	other.account = "other"
	other.restart()
	other.onPlan(97, 10).request()
	other.windows = own(0)
	other.request()
	other.spawn().is(Refuse)
}

func TestSessionsOfOneMinuteHaveDistinctShortIDs(t *testing.T) {
	equal(t, "a time-ordered id", ShortID("01a2d792-aa7a-7d22-bffb-0f6c286b9ba7"), "01a2d792-aa7a")
	equal(t, "a random id", ShortID("4d88c2f9-aa7a-4d22-bffb-0f6c286b9ba7"), "4d88c2f9")
}

func TestAStoppedLoopMayEndItsWorkButNotForEver(t *testing.T) {
	w := newWorld(t)
	main := w.open(&client{lacks: Lacks{Dialog: true, RequestGate: true, EndReports: true}})
	main.work()
	w.order("stop")
	main.work().is(Stop, "stop")
	ending := func() outcome {
		main.request()
		return main.send(Event{Kind: ToolGate, Ticket: w.id("t"), Tool: "end", EndsWork: true})
	}
	allowed, last := until(ending)
	equal(t, "responses that ended work", allowed, 4)
	last.is(Stop, "stop")
}
