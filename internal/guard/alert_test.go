package guard_test

import (
	"strings"
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

// told checks the kinds of the alerts since the last check, at terminals and to the command.
func (w *world) told(atTerminals, toCommand string) {
	w.t.Helper()
	var terminals, command []string
	for _, a := range w.alerts {
		if a.ToTerminal {
			terminals = append(terminals, string(a.Kind))
		}
		if a.ToCommand {
			command = append(command, string(a.Kind))
		}
	}
	w.alerts = nil
	equal(w.t, "alerts at terminals", strings.Join(terminals, " "), atTerminals)
	equal(w.t, "alerts to the command", strings.Join(command, " "), toCommand)
}

func TestAllThatParkForOneWindowAreOneParkAndOneResumption(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=40", "ROLLING_MAX=40", "ASK_ABOVE_USD=1000", "BURN_PERCENT=0")
	headless := w.unattended().resetIn(20*time.Minute, 70)
	main := w.attended().able().resetIn(20*time.Minute, 70)
	other := w.attended().resetIn(20*time.Minute, 70)
	main.work()
	other.work()
	loops := append(main.agents(40), main, other)
	parked := []outcome{atReserve(headless, 20*time.Minute).requestGate().is(Wait)}
	w.told("", "park")
	for _, l := range loops {
		parked = append(parked, l.requestGate().is(Wait, "reserve"))
	}
	for range 60 {
		w.pass(30 * time.Second)
		for i, o := range parked {
			if o.Action == Wait {
				parked[i] = o.again()
			}
		}
	}
	for _, o := range parked {
		o.is(Allow)
	}
	w.told("park resume", "resume")
}

func TestAParkThatThePersonEndsIsNoNewsButTheNextIs(t *testing.T) {
	w := newWorld(t)
	main := atReserve(w.attended(), 4*time.Hour)
	parked := main.requestGate().is(Wait)
	w.told("park", "park")
	main.command("allow")
	parked.again().is(Allow).responded()
	w.told("", "")
	w.pass(11 * time.Minute)
	main.requestGate().is(Wait)
	w.told("park", "park")
	main.command("stop")
	main.requestGate().is(Stop)
	w.told("", "")
}

func TestAQuestionIsToldOnceAndItsNoIsNotTold(t *testing.T) {
	w := newWorld(t, "BUDGET_USD=1")
	main := w.attended()
	main.usd = 1
	main.work()
	asked := main.requestGate().is(Ask, "budget")
	equal(t, "start of the text", strings.HasPrefix(asked.Alert.Text, "A question waits for you. This work"), true)
	for range 200 {
		w.pass(4 * time.Second)
		asked.again().is(Wait)
	}
	asked.answer(No).again().is(Stop)
	w.told("question", "question")
}

func TestAQuestionAboutWhatWasJustTypedIsNotTold(t *testing.T) {
	w := newWorld(t)
	main := w.attended()
	main.context = 600_000
	main.request()
	main.prompt(FromPerson, "more").is(Ask, "context")
	w.told("", "")
}

func TestASessionAndItsAgentsAreOneStop(t *testing.T) {
	w := newWorld(t, "BUDGET_USD=1")
	main := w.unattended()
	loops := append(main.agents(3), main, main.child())
	main.usd = 1
	for range 2 {
		for _, l := range loops {
			_, o := until(l.work)
			o.is(Stop, "budget")
		}
		w.told("", "stop")
		w.order("resume")
	}
}

func TestSessionsThatAScriptStartsIntoOneLimitAreOneStop(t *testing.T) {
	w := newWorld(t, "DAILY_USD=1")
	for range 100 {
		main := w.unattended()
		main.usd = 1
		_, o := until(main.work)
		o.is(Stop, "daily")
		w.pass(10 * time.Minute)
	}
	w.told("", "stop")
}

func TestObservingAndJobsTellNothing(t *testing.T) {
	w := newWorld(t, "BUDGET_USD=1")
	job := w.open(&client{run: "nightly"})
	job.usd = 1
	_, o := until(job.work)
	o.is(Stop)
	w.policy.Mode = Observe
	main := w.attended()
	main.usd = 1
	main.work()
	main.work()
	w.journalledOnce("ask budget")
	w.told("", "")
}

func TestAParkForRoomIsToldWithItsEnd(t *testing.T) {
	w := newWorld(t, "PRIORITY=low")
	text := ahead(w.attended().able()).requestGate().is(Wait, "low-priority").Alert.Text
	equal(t, text, strings.HasSuffix(text, "There should be room by Tue 08:28."), true)
}
