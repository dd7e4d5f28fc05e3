package guard_test

import (
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

// hooked is a session in a harness that has only command hooks.
func (w *world) hooked() *loop {
	return w.open(&client{lacks: Lacks{Dialog: true, RequestGate: true, EndReports: true}})
}

func (l *loop) hookCall(command string) outcome {
	return l.send(Event{Kind: ToolGate, Ticket: l.world.id("t"), Tool: "shell", Shell: command, InferResponse: true})
}

// hookSpawn asks for an agent from a hook process of its own, whose id it returns.
func (l *loop) hookSpawn() (outcome, int) {
	call := l.hookCall(l.world.id("delegate")).is(Allow)
	l.serial++
	waiter := Process{PID: l.serial}
	return l.send(Event{Kind: AgentGate, Ticket: l.world.id("a"), Call: call.event.Ticket, Waiter: waiter}), waiter.PID
}

// callsUntilStopped repeats one failing call, as fast as a scripted model would.
func (l *loop) callsUntilStopped() int {
	for n := 1; n < 200; n++ {
		l.pass(30 * time.Millisecond)
		if l.hookCall("cat missing").settled().gives("error").Action == Stop {
			return n
		}
	}
	l.t.Fatalf("the loop was never stopped")
	return 0
}

// A call that the harness itself denies has no result, and a transcript tells of each response only at the next call.
func TestCallsWithoutResultsDoNotHideALateTranscriptsSpend(t *testing.T) {
	w := newWorld(t, "BUDGET_USD=3")
	main := w.hooked()
	for n := 1; n <= 5; n++ {
		respondedAt := w.now
		main.pass(10 * time.Millisecond)
		if main.hookCall(w.id("touch")).Action == Stop {
			equal(t, "the budget was spent", n > 3, true)
			return
		}
		main.pass(2 * time.Second)
		main.send(Event{Kind: Response, At: respondedAt, Usage: &Usage{Output: 1}, Price: Price{USD: 1.1, Known: true}})
	}
	t.Error("the loop was not stopped")
}

func TestInterruptedWaitEndsWithItsHook(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=1")
	main := w.hooked()
	first, _ := main.hookSpawn()
	first.started()
	second, hook := main.hookSpawn()
	second.is(Wait)
	w.dead[hook] = true
	main.prompt(FromPerson, "something else").is(Allow)
	equal(t, "places in the queue", len(w.pool.Queue), 0)
	equal(t, "calls", main.callsUntilStopped(), 9)
}

func TestTicketThatIsNeverCancelledExpires(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=1", "STALL_MAX=0")
	main := w.unattended()
	main.agents(1)
	main.spawn().is(Wait)
	for range 31 {
		main.work()
	}
	equal(t, "tickets", len(w.sessions[main.session].Tickets), 0)
	equal(t, "places in the queue", len(w.pool.Queue), 0)
}

func TestQueueOutlastsTheMachinesSleep(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=1", "ROLLING_MAX=3")
	main := w.unattended()
	agent := main.spawn().started()
	agent.requestGate()
	second, third := main.spawn().is(Wait), main.spawn().is(Wait)
	w.pass(5 * time.Minute)
	second.again().is(Wait)
	third.again().is(Wait)
	agent.end()
	second.again().started().end()
	third.again().is(Allow)
	equal(t, "starts", len(w.pool.Starts), 3)
}

func TestCallsWithNoResultHideNoResponse(t *testing.T) {
	for name, reported := range map[string]bool{"with a transcript": true, "with none": false} {
		w := newWorld(t)
		main := w.hooked()
		w.order("stop")
		calls, last := until(func() outcome {
			if reported {
				main.respond(Usage{Input: 10})
			}
			return main.hookCall(w.id("denied elsewhere"))
		})
		equal(t, name, calls, 0)
		last.is(Stop)

		main.prompt(FromPerson, "go on")
		main.hookCall("never answered").is(Allow)
		w.order("stop")
		calls, last = until(func() outcome {
			w.pass(time.Second)
			if reported {
				main.respond(Usage{Input: 10})
			}
			return main.hookCall(w.id("denied elsewhere"))
		})
		last.is(Stop)
		if reported && calls > 0 || calls >= 64 {
			t.Errorf("%s: %d calls ran after the stop", name, calls)
		}
	}
}

func TestAgentThatNeverAppearsFreesItsSlotInAMinute(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=1")
	main := w.hooked()
	lost, _ := main.hookSpawn()
	lost.is(Allow)
	other := w.unattended().spawn().is(Wait)
	main.respond(Usage{Input: 10})
	other.again().is(Wait)
	w.pass(time.Minute)
	other.again().is(Allow)
}

func TestAgentThatAwaitsPermissionKeepsItsSlot(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=1")
	main := w.hooked()
	main.hookSpawn()
	w.pass(10 * time.Minute)
	other := w.unattended().spawn().is(Wait)
	main.send(Event{Kind: AgentStarted, Agent: "late"})
	other.again().is(Wait)
	equal(t, "slots", w.pool.Running(), 1)
	equal(t, "starts of its session", w.sessions[main.session].Starts, 1)
}

func TestSlotOfAnUnseenHookedProcessEndsWithItsTermOrAResume(t *testing.T) {
	for _, end := range []func(*world){func(w *world) { w.pass(time.Minute) }, func(w *world) { w.order("resume") }} {
		w := newWorld(t, "AGENT_MAX=1")
		w.open(&client{namespace: 7, lacks: Lacks{EndReports: true}}).agents(1)
		w.pass(14 * time.Minute)
		other := w.unattended().spawn().is(Wait)
		end(w)
		other.again().is(Allow)
	}
}

func TestAgentThatAppearsKeepsItsSlotForTheWholeTerm(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=1")
	admitted, _ := w.hooked().hookSpawn()
	admitted.started()
	w.pass(14 * time.Minute)
	other := w.unattended().spawn().is(Wait)
	w.pass(time.Minute)
	other.again().is(Allow)
}

func TestLongCallStillCountsAsProgress(t *testing.T) {
	w := newWorld(t)
	main := w.hooked()
	for range 30 {
		call := main.hookCall(w.id("long")).is(Allow)
		w.pass(time.Hour)
		main.send(Event{Kind: Compacted})
		call.gives("done")
	}
	equal(t, "journal", len(w.journal), 0)
}

func TestSlotOfAnUnseenProcessLastsWhileItShowsSignsOfLife(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=1", "QUEUE_SECONDS=7200")
	container := w.open(&client{namespace: 7})
	agent := container.spawn().started()
	agent.callGate("a long build")
	other := w.unattended().spawn().is(Wait)
	for range 100 {
		w.pass(15 * time.Second)
		container.send(Event{Kind: Tick, Open: []string{agent.id}})
		other.again().is(Wait)
	}
	w.pass(time.Minute)
	other.again().is(Allow)
}

// under runs part of a test with one session's own settings.
func (w *world) under(setting string, part func()) {
	usual := w.policy
	w.policy = newWorld(w.t, setting).policy
	part()
	w.policy = usual
}

func TestOneSessionsShortTimeOutFreesNoOthersSlots(t *testing.T) {
	w := newWorld(t)
	w.unattended().agents(4)
	w.pass(time.Minute)
	w.under("PEER_TTL_SECONDS=1", func() { w.unattended().spawn().is(Wait) })
}
