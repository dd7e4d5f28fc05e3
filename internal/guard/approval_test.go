package guard_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

func (l *loop) spent() float64 { return l.sessions[l.session].USD }

func (f *fanOut) usedModels() string { return strings.Join(slices.Compact(f.models), " ") }

func TestYesCoversNoMoreThanItsQuestionShowed(t *testing.T) {
	f := newWorld(t).attended().able().workflow(20)
	question := f.asked().says("You are asked again at $20.")
	f.phase(200)
	f.round()
	question.answer(Yes)
	f.asked().says("Start at least 200 agents").answer(No)
	f.ends(20, 2)
}

func TestTypedAnswerAtTheCeilingGoesToTheMainLoopAndIsNoYes(t *testing.T) {
	main := newWorld(t).attended().able()
	f := main.workflow(100)
	f.each = 3
	f.asked().answer(Yes)
	question := f.asked().is(Ask, "ceiling")
	spent := f.run(time.Minute).parent.spent()
	equal(t, "text", main.send(Event{Kind: Answered, Ticket: question.event.Ticket, Choice: Typed}).Typed, SendTyped)
	main.prompt(FromPerson, "that is enough")
	f.asked().is(Ask, "ceiling")
	equal(t, "spend", main.spent(), spent)
	main.request().is(Allow)
}

func TestOnlyGoAheadPassesASetNumberOfSlots(t *testing.T) {
	for choice, atOnce := range map[Choice]int{Yes: 12, Queue: 2, AfterReset: 2, Cheaper: 2} {
		main := newWorld(t, "AGENT_MAX=2").attended().able()
		options := "Queue, Go ahead, Use Sonnet (about $2.66), Refuse"
		if choice == AfterReset {
			main.resetIn(10*time.Minute, 85)
			options = "Refuse, Queue, Go ahead, Wait for the reset"
		}
		f := main.workflow(12)
		f.asked().offers(options).says("Go ahead allows 16 at once, and Queue keeps to the limit.").answer(choice)
		main.resetIn(5*time.Hour, 1)
		f.ends(12, 1)
		equal(t, "at once after "+string(choice), f.atOne, atOnce)
	}
}

func TestQueueOutlastsALaterYes(t *testing.T) {
	main := newWorld(t).attended().able().resetIn(time.Hour, 70)
	f := main.workflow(40)
	f.asked().answer(Queue)
	f.round()
	main.windows[0].Percent = 85
	f.asked().is(Ask, "plan").answer(Yes)
	f.ends(40, 2)
	equal(t, "at once", f.atOne, 4)
}

func TestApprovalDoesNotCoverTheNextTask(t *testing.T) {
	main := newWorld(t, "AGENT_MAX=2").attended().able()
	f := main.callFor(8)
	f.asked().answer(Cheaper)
	f.round()
	main.prompt(FromPerson, "meanwhile, audit the rest")
	main.callFor(10).asked().says("Start 10 agents on Opus?")
}

func TestPromptTakesNothingFromAnApprovedWorkflow(t *testing.T) {
	main := newWorld(t).attended().able()
	f := main.workflow(100)
	f.asked().answer(Yes)
	f.round()
	main.prompt(FromPerson, "how is it going?")
	f.ends(100, 1)
	main.request().is(Allow)

	main = newWorld(t).attended().able()
	f = main.workflow(40)
	f.each = 0.1
	f.asked().answer(Cheaper)
	main.prompt(FromPerson, "how is it going?")
	f.ends(40, 1)
	f.phase(10)
	f.ends(50, 1)
	equal(t, "models", f.usedModels(), "sonnet")
}

func TestApprovalOutlastsAClear(t *testing.T) {
	main := newWorld(t).attended().able().resetIn(10*time.Minute, 85)
	f := main.workflow(40)
	f.asked().answer(AfterReset)
	f.run(time.Minute)
	state := State{Session: &Session{}, Previous: main.sessions[main.session], Pool: &main.pool, Machine: main.world}
	main.session = "cleared"
	main.sessions[main.session] = state.Session
	source := Source{Harness: "test", Account: "account", Process: Process{PID: main.pid}}
	Decide(main.policy, state, &Event{Kind: SessionStart, Session: main.session, Attended: true, Source: source}, main.now)
	main.resetIn(5*time.Hour, 1)
	f.ends(40, 1)
	equal(t, "starts", len(main.pool.Starts), 40)
}

func TestApprovedStartsBringNoQuestionAboutLaterCheapWork(t *testing.T) {
	main := newWorld(t).attended().able()
	f := main.workflow(30)
	f.asked().answer(Yes)
	f.ends(30, 1)
	main.prompt(FromPerson, "one more thing")
	main.callFor(2).ends(2, 0)
}

func TestAgentThatATurnWaitsForGoesAheadOfAWorkflowsQueue(t *testing.T) {
	w := newWorld(t)
	f := w.attended().able().workflow(40)
	f.asked().answer(Yes)
	f.round()
	other := w.attended().spawn().settled().says("in use by session").answer(Yes).again().is(Wait)
	f.running[0].end()
	f.waiting[0].again().is(Wait)
	other.again().is(Allow)
}

func TestChildProcessesArePartOfTheApprovedTask(t *testing.T) {
	main := newWorld(t).attended().able()
	f := main.workflow(100)
	f.asked().answer(Yes)
	for main.spent() < 35 {
		f.round()
	}
	child := main.child()
	child.usd = 70
	child.prompt(FromHeadless, "run").is(Allow)
	child.request().is(Allow)
	f.asked().is(Ask, "ceiling")
}

func TestApprovalLeavesTheOtherBudgetsInForce(t *testing.T) {
	main := newWorld(t).attended().able()
	f := main.workflow(20)
	f.asked().answer(Yes)
	f.ends(20, 1)
	main.model = "local-coder"
	main.usd = 0
	agent := main.spawn().settled().started()
	agent.context = 150_000
	_, question := until(agent.work)
	question.is(Ask, "budget").says("tokens")

	f = newWorld(t, "BUDGET_USD=10").attended().able().workflow(100)
	f.asked().says("You are asked again at $99, or sooner at the budget of $10.").answer(Yes)
	f.asked().is(Ask, "budget")
}

func TestBudgetCountsTheWholeTaskOnceItsApprovalHasEnded(t *testing.T) {
	main := newWorld(t).attended().able()
	f := main.workflow(20)
	f.asked().answer(Yes)
	f.ends(20, 1)
	main.usd = 1
	n, question := until(main.work)
	question.is(Ask, "budget")
	equal(t, "the main loop's requests, after $10 of agents", n, 20)
}

func TestWorkflowThatShowsFewAgentsAtATimeIsAskedTwice(t *testing.T) {
	f := newWorld(t).attended().able().workflow(0)
	answered := 0
	for started, i := 0, 0; f.finished < 100 && i < 3000; i++ {
		for ; started < 100 && len(f.waiting)+len(f.running) < 4; started++ {
			f.phase(1)
		}
		f.round()
		for ; answered < len(f.questions); answered++ {
			f.questions[answered].answer(Yes)
		}
	}
	f.ends(100, 2)
}

func TestDialogThatTimesOutIsOpenedAgain(t *testing.T) {
	for _, choice := range []Choice{Unanswered, Unavailable} {
		f := newWorld(t).attended().able().workflow(40)
		question := f.asked()
		f.run(time.Minute)
		question.answer(choice)
		f.asked().answer(Yes)
		f.ends(40, 2)
	}
}

func TestAgentThatReadAWindDownNeverCountsAsFinished(t *testing.T) {
	main := newWorld(t, "BUDGET_USD=1").attended()
	agents := main.agents(2)
	main.usd = 2
	agents[0].work()
	agents[0].requestGate().is(Ask, "budget").answer(No).again().responded().says("wind down")
	main.prompt(FromPerson, "what have you got?")
	for _, agent := range agents {
		agent.end()
	}
	main.prompt(FromNotification, "done").says("1 of 2 agents ran to the end: 1 was made to end early")
}
