package guard_test

import (
	"fmt"
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

// costly makes each response cost what one does in a large conversation: 24 come to $3, and 40 to $5.
func (l *loop) costly() *loop {
	l.usd = 0.125
	return l
}

// lasting is a step whose call, of any tool, takes that long.
func (l *loop) lasting(call Event, took time.Duration, output string) outcome {
	if request := l.request(); request.Action != Allow {
		return request
	}
	call.Kind, call.Ticket = ToolGate, l.world.id("t")
	gate := l.send(call).settled()
	l.pass(took)
	return gate.gives(output)
}

// turn is a prompt, one call and an answer. It returns the first verdict that is no allow.
func (l *loop) turn(origin Origin, prompt, command, output string) outcome {
	if o := l.prompt(origin, prompt); o.Action != Allow {
		return o
	}
	defer l.end()
	if o := l.requestGate().settled().responded(); o.Action != Allow {
		return o
	}
	l.callGate(command).settled().gives(output)
	return l.request()
}

func TestACallThatHoldsASleepIsAPoll(t *testing.T) {
	for command, want := range map[string]int{
		"sleep 2; checks": 25, `checks || { sleep "$n"; exit 1; }`: 25, "Start-Sleep -Seconds 2; checks": 25,
		"python -c 'time.sleep(2); check()'": 25, "grep sleep missing.txt": 3, "cat sleep.go": 3, "bleep 2": 3,
	} {
		main := newWorld(t).unattended().costly()
		n, last := until(func() outcome { return main.step(command, "error: pending") })
		equal(t, command, n, want)
		if want == 25 {
			last.is(Stop, "stall")
		}
	}
}

func TestLongWaitsCountOnceTheirRowHasCostFiveDollars(t *testing.T) {
	for name, c := range map[string]struct {
		call Event
		took time.Duration
		want int
	}{
		"a long wait":    {Event{Tool: "wait"}, 240 * time.Second, 41},
		"a shorter call": {Event{Tool: "wait"}, 239 * time.Second, 25},
		"an agent":       {Event{Tool: "agent", StartsAgent: true}, 10 * time.Minute, 25},
	} {
		main := newWorld(t).unattended().costly()
		main.prompt(FromHeadless, "work the queue")
		n, last := until(func() outcome { return main.lasting(c.call, c.took, "empty") })
		equal(t, name, n, c.want)
		last.is(Stop, "stall")
	}
}

func TestLongWaitsThatFailWithACounterAreNotStoppedSooner(t *testing.T) {
	w := newWorld(t)
	main := w.unattended().costly()
	n, last := until(func() outcome { return main.lasting(Event{Tool: "wait"}, 5*time.Minute, w.id("error: timeout ")) })
	equal(t, "waits", n, 40)
	last.is(Stop, "drift")
}

func TestWhatACompactionTookIsNewAgain(t *testing.T) {
	w := newWorld(t)
	main := w.unattended().costly()
	for range 2 {
		for file := range 30 {
			main.step(fmt.Sprint("cat file", file), "text").is(Allow)
		}
		main.send(Event{Kind: Compacted, Automatic: true})
	}
	main.request().is(Allow)
}

func TestACompactionDoesNotEndAStall(t *testing.T) {
	w := newWorld(t, "COMPACTIONS_MAX=0")
	main := w.unattended()
	polls := 0
	n, last := until(func() outcome {
		polls++
		if polls%10 == 0 {
			main.send(Event{Kind: Compacted, Automatic: true})
		}
		return main.step("status", "pending")
	})
	equal(t, "polls", n, 25)
	last.is(Stop, "stall")
}

func TestABackfillsTimeIsProgress(t *testing.T) {
	w := newWorld(t)
	main := w.unattended().costly()
	for hour := range 100 {
		main.step("backfill", "reached "+time.Date(2020, 3, 1, hour, 0, 0, 0, time.UTC).Format(time.DateTime)).is(Allow)
	}
	equal(t, "journal rows", len(w.journal), 0)
}

func TestOnlyALiveHostsNewPromptRefillsTheBudget(t *testing.T) {
	different := func(l *loop) string { return "what is " + l.word() }
	resumed := func(l *loop) string {
		l.restart()
		return different(l)
	}
	for name, c := range map[string]struct {
		open   func(*world) *loop
		prompt func(*loop) string
		want   int
		rule   string
	}{
		"new prompts":          {(*world).unattended, different, 50, "daily"},
		"one prompt":           {(*world).unattended, func(*loop) string { return "go on" }, 15, "budget"},
		"numbered prompts":     {(*world).unattended, func(l *loop) string { return l.world.id("round ") }, 15, "budget"},
		"a child process":      {func(w *world) *loop { return w.unattended().child() }, different, 15, "budget"},
		"a process for each":   {(*world).unattended, resumed, 15, "budget"},
		"a process in one job": {func(w *world) *loop { return w.open(&client{run: "run"}) }, different, 15, "budget"},
	} {
		main := c.open(newWorld(t))
		main.usd = 1
		n, last := until(func() outcome { return main.turn(FromHeadless, c.prompt(main), "look at "+main.word(), "ok") })
		equal(t, name, n, c.want)
		equal(t, name, last.Reasons[0].Rule, c.rule)
	}
}

func TestAnAnswerToTheModelsQuestionIsAPersonSpeaking(t *testing.T) {
	question := Event{Tool: "ask", AsksPerson: true}
	for name, c := range map[string]struct {
		open   func(*world) *loop
		result string
		want   int
	}{
		"answered":    {(*world).attended, "blue", 30},
		"dismissed":   {(*world).attended, "error", 9},
		"by a script": {(*world).unattended, "blue", 9},
		"in an agent": {func(w *world) *loop { return w.attended().spawn().started() }, "approved", 9},
	} {
		l := c.open(newWorld(t))
		l.usd = 1
		for range 20 {
			l.work()
		}
		l.lasting(question, time.Minute, c.result)
		n, last := until(l.work)
		equal(t, name, n, c.want)
		equal(t, name, last.Reasons[0].Rule, "budget")
	}
}
