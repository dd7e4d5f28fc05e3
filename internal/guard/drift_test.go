package guard_test

import (
	"fmt"
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

func (l *loop) idle() outcome {
	name := l.world.id("idle")
	return l.step("echo "+name, name)
}

func TestDriftThatSucceedsIsPacedAndThenStopped(t *testing.T) {
	w := newWorld(t)
	main := w.unattended().costly()
	var gaps []float64
	n, last := until(func() outcome {
		before := w.now
		defer func() { gaps = append(gaps, w.now.Sub(before).Seconds()) }()
		return main.idle()
	})
	equal(t, "steps", n, 41)
	equal(t, "gaps", fmt.Sprint(gaps[23:30]), "[2 2 15 30 60 60 60]")
	equal(t, "notes", len(main.notes), 1)
	last.is(Stop, "drift").says("40 responses in a row brought nothing new but numbers and ids, for an estimated $5.00")
}

func TestCheapDriftIsLeftAloneUntilItHasCostSomething(t *testing.T) {
	w := newWorld(t)
	main := w.unattended()
	for range 149 {
		main.idle().is(Allow)
	}
	equal(t, "journal rows", len(w.journal), 0)
}

func TestDriftAsksAPersonWhoIsThere(t *testing.T) {
	main := newWorld(t).attended().costly()
	n, question := until(main.idle)
	equal(t, "steps", n, 25)
	question.is(Ask, "drift").answer(Yes).again().is(Allow).responded()
	n, question = until(main.idle)
	equal(t, "steps after the response that a yes let through", n, 23)
	question.answer(No).again().is(Stop, "drift")
}

func TestFailuresAreDriftHoweverTheyAreWorded(t *testing.T) {
	runsOn := Traits{Marks: WritesAndRunsOn}
	for name, step := range map[string]func(*loop) outcome{
		"a counter":   func(l *loop) outcome { return l.step("connect", l.world.id("error: attempt ")) },
		"other words": func(l *loop) outcome { return l.step("try "+l.word(), "error: no "+l.word()) },
		"an edit tool": func(l *loop) outcome {
			return l.lasting(Event{Tool: "write", Input: []byte(l.word()), Changes: true}, 0, "error")
		},
		"a denied command": func(l *loop) outcome {
			return l.lasting(Event{Shell: "write " + l.word(), Changes: true, Traits: runsOn}, 0, "error: Permission denied")
		},
		"one command that keeps a log": func(l *loop) outcome {
			return l.lasting(Event{Shell: "make >log; test", Changes: true, Traits: runsOn}, 0, "error: "+l.word())
		},
	} {
		main := newWorld(t).unattended().costly()
		n, last := until(func() outcome { return step(main) })
		if n < 24 || n > 25 {
			t.Errorf("%s: %d steps", name, n)
		}
		last.is(Stop, "drift").says("little but failures")
	}
}

func TestWritingNewContentIsNeverDrift(t *testing.T) {
	w := newWorld(t)
	main := w.unattended().costly()
	for range 60 {
		main.lasting(Event{Tool: "write", Input: []byte(w.id("timeout = ")), Changes: true}, 0, "ok").is(Allow)
	}
	for range 60 {
		edit := Event{Shell: w.id("echo >a; test "), Changes: true, Traits: Traits{Marks: WritesAndRunsOn}}
		main.lasting(edit, 0, "error: TestParse").is(Allow)
	}
	equal(t, "journal rows", len(w.journal), 0)
}

func TestRepeatsExtendDriftAndOnlySomethingNewEndsIt(t *testing.T) {
	w := newWorld(t)
	main := w.unattended().costly()
	main.idle()
	main.step("status", "pending")
	round := func() outcome {
		main.idle()
		return main.step("status", "pending")
	}
	for range 5 {
		for range 11 {
			round().is(Allow)
		}
		main.work()
	}
	equal(t, "journal rows", len(w.journal), 0)
	n, last := until(round)
	equal(t, "rounds", n, 20)
	last.is(Stop, "drift")
}

func TestANewCallIsNotPacedInDrift(t *testing.T) {
	main := newWorld(t).unattended().costly()
	for range 30 {
		main.idle()
	}
	main.request()
	main.callGate("echo idle99").is(Wait, "drift")
	main.callGate("look around").is(Allow).gives("ok")
	main.request()
	main.callGate("echo idle100").is(Allow)
}

func TestPromptsAreGradedLikeResponses(t *testing.T) {
	same := func(*world) string { return "thanks" }
	numbered := func(w *world) string { return w.id("thanks ") }
	worded := func(w *world) string { return "now " + w.word() }
	for name, c := range map[string]struct {
		origin Origin
		text   func(*world) string
		turns  int
		rule   string
	}{
		"the same message":      {FromNotification, same, 12, "stall"},
		"numbered messages":     {FromNotification, numbered, 20, "drift"},
		"new messages":          {FromNotification, worded, 120, "budget"},
		"the same heartbeat":    {FromHeadless, same, 12, "stall"},
		"numbered heartbeats":   {FromHeadless, numbered, 20, "drift"},
		"a Stop hook's wording": {FromContinuation, worded, 12, "stall"},
	} {
		w := newWorld(t)
		main := w.unattended().costly()
		n, last := until(func() outcome { return main.turn(c.origin, c.text(w), "reply", "sent") })
		equal(t, name, n, c.turns)
		last.is(Stop, c.rule)
	}
}

func TestDriftInPromptsAloneIsPaced(t *testing.T) {
	w := newWorld(t)
	main := w.unattended().costly()
	n, last := until(func() outcome {
		main.prompt(FromNotification, w.id("tick "))
		defer main.end()
		return main.requestGate().settled().responded()
	})
	equal(t, "turns", n, 40)
	last.is(Stop, "drift")
	equal(t, "minutes", int(w.now.Sub(start).Minutes()), 15)
}

func TestAHeartbeatsStopOutlastsItButForOneTurnAnHour(t *testing.T) {
	w := newWorld(t)
	main := w.unattended()
	beat := func(prompt string) outcome {
		main.send(Event{Kind: SessionEnd})
		w.pass(5 * time.Minute)
		main.restart()
		return main.turn(FromHeadless, prompt, "inbox", "empty")
	}
	main.usd = 1.0 / 64
	n, last := until(func() outcome { return beat("heartbeat") })
	equal(t, "cheap beats, which cost $1.50", n, 48)
	last.is(Stop, "stall")

	served := 0
	for range 3 * 12 {
		if beat("heartbeat").Action == Allow {
			served++
		}
	}
	equal(t, "beats in three hours", served, 3)
	beat("heartbeat").is(Stop, "stall")
	beat("something else").is(Allow)
	beat("heartbeat").is(Allow)
}

func TestWithoutARequestGateAHeartbeatIsDropped(t *testing.T) {
	w := newWorld(t)
	main := w.open(&client{lacks: Lacks{RequestGate: true, Dialog: true}}).costly()
	beat := func() outcome {
		main.restart()
		return main.prompt(FromHeadless, "heartbeat").responded()
	}
	n, last := until(beat)
	equal(t, "beats that made no call", n, 24)
	last.is(Drop, "stall")
	w.pass(time.Hour)
	beat().is(Allow)
	beat().is(Drop, "stall")
}
