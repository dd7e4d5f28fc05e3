package guard_test

import (
	"slices"
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

// askedAtCalls is a session in a harness whose only dialog is its own, about a call. Each response costs a dollar.
func (w *world) askedAtCalls(lacks Lacks) *loop {
	lacks.Answers, lacks.Slash, lacks.EndReports = true, true, true
	main := w.open(&client{present: true, lacks: lacks})
	main.usd = 1
	return main
}

// carrier sends a gate at which a dialog can open.
func (l *loop) carrier(e Event) outcome {
	l.can.Ask = true
	defer func() { l.can.Ask = false }()
	e.Ticket = l.world.id("t")
	return l.send(e)
}

func (l *loop) askableCall() outcome {
	return l.carrier(Event{Kind: ToolGate, Tool: "shell", Shell: "work on " + l.word(), InferResponse: l.lacks.RequestGate})
}

func (o outcome) ran() {
	o.loop.send(Event{Kind: ToolResult, Ticket: o.event.Ticket, Text: o.loop.word(), Ran: true})
}

func (o outcome) turnedDown() {
	o.loop.send(Event{Kind: ToolResult, Ticket: o.event.Ticket, Failed: true})
}

func (o outcome) carriesNothing() outcome {
	o.loop.t.Helper()
	equal(o.loop.t, "the question", o.is(Allow).Question, nil)
	return o
}

// workUntilAsked returns the call that carries a question, and how many responses there were.
func (l *loop) workUntilAsked() (outcome, int) {
	l.t.Helper()
	for n := 1; n < 100; n++ {
		if l.lacks.RequestGate {
			l.respond(Usage{CacheRead: l.context})
		} else {
			l.request().is(Allow)
		}
		call := l.askableCall().is(Allow)
		if call.Question != nil {
			return call, n
		}
		call.ran()
	}
	l.t.Fatalf("no question was put")
	return outcome{}, 0
}

func TestACallThatRunsBuysOneMoreBudget(t *testing.T) {
	for _, lacks := range []Lacks{{}, {RequestGate: true}} {
		main := newWorld(t, "BUDGET_USD=3").askedAtCalls(lacks)
		for range 3 {
			call, responses := main.workUntilAsked()
			equal(t, "responses before the question", responses, 3)
			call.says("the budget is $3").says("about $1.00 each")
			call.says("Enter runs this call and allows one more budget. Esc stops the work.").ran()
		}
	}
}

func TestAnythingButACallThatRanIsANo(t *testing.T) {
	for name, after := range map[string]func(outcome){
		"a result without a run": outcome.turnedDown,
		"no word of the call":    func(outcome) {},
		"the turn's end":         func(o outcome) { o.loop.end() },
		"a sibling that ran":     func(o outcome) { o.loop.askableCall().carriesNothing().ran() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "BUDGET_USD=3")
			main := w.askedAtCalls(Lacks{})
			call, _ := main.workUntilAsked()
			after(call)
			main.requestGate().is(Stop, "budget")
			w.journalledOnce("answer budget dismissed")
			call.ran()
			main.requestGate().is(Stop, "budget")
			main.prompt(FromPerson, "go on").is(Allow)
			main.work().is(Allow)
		})
	}
}

func TestWithoutARequestGateACallAfterAnUntoldNoAsksAgain(t *testing.T) {
	main := newWorld(t, "BUDGET_USD=3").askedAtCalls(Lacks{RequestGate: true})
	main.workUntilAsked()
	main.askableCall().says("Go on?").turnedDown()
	main.respond(Usage{CacheRead: main.context})
	main.askableCall().is(Stop, "budget")
}

func TestALoopWhoseCallsCarryNoQuestionIsStopped(t *testing.T) {
	for name, step := range map[string]func(*loop) outcome{"no call": (*loop).request, "no dialog": (*loop).work} {
		main := newWorld(t, "BUDGET_USD=3").askedAtCalls(Lacks{})
		requests, last := until(func() outcome { return step(main) })
		equal(t, name, requests, 5)
		last.is(Stop, "budget").says("Your next prompt carries on")
	}
	main := newWorld(t, "BUDGET_USD=3").askedAtCalls(Lacks{RequestGate: true})
	turns, last := until(func() outcome {
		main.respond(Usage{CacheRead: main.context})
		return main.prompt(FromContinuation, "go on")
	})
	equal(t, "turns that were reopened", turns, 2)
	last.is(Drop, "budget")
}

func TestNoCallCarriesAQuestionWhenNobodyIsThere(t *testing.T) {
	main := newWorld(t, "BUDGET_USD=3").askedAtCalls(Lacks{})
	main.present = false
	for range 3 {
		main.request().is(Allow)
		main.askableCall().carriesNothing().ran()
	}
	main.requestGate().is(Stop, "budget")
}

func TestOtherLoopsParkBehindTheCallThatAsks(t *testing.T) {
	w := newWorld(t, "BUDGET_USD=3")
	agents := w.askedAtCalls(Lacks{}).agents(2)
	call, _ := agents[0].workUntilAsked()
	held := agents[1].requestGate().is(Wait)
	for range 500 {
		held = held.slept().is(Wait)
	}
	call.ran()
	held.again().is(Allow)
}

func TestOneLoopAtATimeFetchesACall(t *testing.T) {
	main := newWorld(t, "BUDGET_USD=1").askedAtCalls(Lacks{})
	main.request()
	agents := main.agents(3)
	first := agents[0].requestGate().is(Allow)
	held := agents[1].requestGate().is(Wait)
	first.responded()
	agents[0].askableCall().says("one more budget").ran()
	held.again().is(Allow)
}

// fanOutAtCalls has a response call for agents whose calls show no dialog. It returns the one that starts.
func fanOutAtCalls(main *loop, n int) (first *loop, held []outcome) {
	main.request()
	main.send(Event{Kind: AgentsPlanned, Models: slices.Repeat([]string{main.model}, n)})
	first = main.spawn().started()
	for range n - 1 {
		held = append(held, main.spawn().is(Wait))
	}
	main.pass(time.Second)
	return first, held
}

func admitted(held []outcome) (n int) {
	for _, o := range held {
		if o.again().Action == Allow {
			n++
		}
	}
	return n
}

func TestTheFirstAgentsCallAsksAboutTheOthers(t *testing.T) {
	for setting, atOnce := range map[string]int{"MODE=on": 16, "AGENT_MAX=3": 3} {
		w := newWorld(t, setting)
		first, held := fanOutAtCalls(w.askedAtCalls(Lacks{}), 40)
		call, _ := first.workUntilAsked()
		call.says("Start 39 agents on Opus? About $").says("You are asked again at $").says("Esc starts none of them.")
		equal(t, "agents before the yes", admitted(held), 0)
		call.ran()
		equal(t, setting, 1+admitted(held), atOnce)
	}
}

func TestANoToTheFirstAgentsCallRefusesTheOthers(t *testing.T) {
	first, held := fanOutAtCalls(newWorld(t).askedAtCalls(Lacks{}), 40)
	call, _ := first.workUntilAsked()
	call.turnedDown()
	for _, o := range held {
		o.again().is(Refuse)
	}
}

func TestNoAgentPassesALimitToFetchACall(t *testing.T) {
	newWorld(t, "DEPTH_MAX=0").askedAtCalls(Lacks{}).spawn().is(Refuse, "depth")
}

func TestCheapAgentsQueueWithNoQuestion(t *testing.T) {
	first, held := fanOutAtCalls(newWorld(t, "AGENT_MAX=1").askedAtCalls(Lacks{}), 3)
	first.askableCall().carriesNothing().ran()
	first.end()
	equal(t, "agents that the free slot admits", admitted(held), 1)
}

func TestACallForAnAgentCanCarryItsOwnQuestion(t *testing.T) {
	main := newWorld(t).askedAtCalls(Lacks{RequestGate: true})
	main.send(Event{Kind: AgentsPlanned, Models: slices.Repeat([]string{main.model}, 40)})
	gate := Event{Kind: AgentGate, Model: main.model}
	first := main.carrier(gate).is(Wait).says("Start 40 agents")
	second := main.carrier(gate).is(Wait)
	equal(t, "a second question", second.Question, nil)
	second.event.Ran = true
	second.again().is(Wait)
	first.event.Ran = true
	first.again().is(Allow)
	second.again().is(Allow)
}

func TestAReflexiveYesToHeavyCallsLastsOneWindow(t *testing.T) {
	main := sized(newWorld(t, "TOOL_MAX=2", "BUDGET_USD=0").askedAtCalls(Lacks{}), 400_000)
	call, _ := main.workUntilAsked()
	call.says("lets the work go on for 10 min.").ran()
	main.askableCall().carriesNothing().ran()
	main.pass(10 * time.Minute)
	main.workUntilAsked()
}

func TestACostlyPromptIsSentByBeingSentAgain(t *testing.T) {
	main := sized(newWorld(t).askedAtCalls(Lacks{}), 500_000)
	main.prompt(FromPerson, "more").is(Drop, "context").says("send the same prompt again")
	main.prompt(FromPerson, "something else").is(Drop, "context")
	main.prompt(FromContinuation, "something else").is(Drop, "context")
	main.prompt(FromPerson, "something else").is(Allow)
	main.work().is(Allow)
}

func TestAQueueThatTheHarnessHidesIsForetold(t *testing.T) {
	planned := func(n int, settings ...string) outcome {
		main := newWorld(t, settings...).askedAtCalls(Lacks{})
		return main.send(Event{Kind: AgentsPlanned, Models: slices.Repeat([]string{main.model}, n), HidesQueue: true})
	}
	planned(5, "AGENT_MAX=2").says("3 agents will be queued, as the limit is 2 at once.")
	equal(t, "notices for cheap work that fits", len(planned(5).Notices), 0)
	equal(t, "notices beside a question", len(planned(40).Notices), 0)
}
