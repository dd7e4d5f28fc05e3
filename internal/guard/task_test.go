package guard_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

// able makes the adapter one that can do all that the mod can.
func (l *loop) able() *loop {
	l.can = Abilities{Switch: true, Compact: true, Close: true}
	return l
}

// fanOut is some agents on their way through the gate and their work, as a harness drives them.
type fanOut struct {
	parent   *loop
	call     string
	waiting  []outcome
	running  []*loop
	begun    []*loop
	requests map[*loop]outcome
	// An agent costs each, in two requests.
	each                              float64
	finished, refused, stopped, atOne int
	questions                         []outcome
	models                            []string
}

// callFor is a response that calls for n agents.
func (l *loop) callFor(n int) *fanOut {
	request := l.requestGate().is(Allow)
	f := &fanOut{parent: l, each: 0.5, requests: map[*loop]outcome{}}
	for range n {
		f.file(l.spawn())
	}
	l.send(Event{Kind: AgentsPlanned, Models: slices.Repeat([]string{l.model}, n)})
	request.responded()
	return f
}

// workflow is a script that starts n agents.
func (l *loop) workflow(n int) *fanOut {
	l.request().is(Allow)
	f := &fanOut{parent: l, each: 0.5, requests: map[*loop]outcome{}, call: l.world.id("workflow")}
	f.phase(n)
	return f
}

func (f *fanOut) phase(n int) {
	l := f.parent
	for range n {
		f.file(l.send(Event{Kind: AgentGate, Ticket: l.world.id("a"), Model: l.model, Workflow: true, Call: f.call}))
	}
}

func (f *fanOut) file(o outcome) {
	switch o.Action {
	case Allow:
		f.running = append(f.running, o.started())
		f.models = append(f.models, o.Model)
		f.atOne = max(f.atOne, int(f.parent.pool.Running()))
	case Refuse:
		f.refused++
	case Ask:
		f.questions = append(f.questions, o)
		fallthrough
	default:
		f.waiting = append(f.waiting, o)
	}
}

// round lets some time pass, in which every waiter asks again and every running agent tries one request.
func (f *fanOut) round() {
	f.parent.pass(time.Second)
	if len(f.questions) > 0 && len(f.running) == len(f.requests) {
		f.parent.pass(14 * time.Second)
	}
	waiting := f.waiting
	f.waiting = nil
	for _, o := range waiting {
		f.file(o.again())
	}
	f.running = slices.DeleteFunc(f.running, f.advance)
}

func (f *fanOut) advance(agent *loop) (ended bool) {
	request, isHeld := f.requests[agent]
	delete(f.requests, agent)
	if isHeld {
		request = request.again()
	} else {
		request = agent.requestGate()
	}
	switch request.Action {
	case Stop:
		f.stopped++
		agent.end()
		return true
	case Allow:
		price := Price{USD: f.each / 2, Known: true}
		agent.send(Event{Kind: Response, Usage: &Usage{CacheRead: 20_000}, Windows: agent.windows, Price: price})
		if !slices.Contains(f.begun, agent) {
			f.begun = append(f.begun, agent)
			agent.callGate(agent.id).gives("ok")
			return false
		}
		f.finished++
		agent.end()
		return true
	case Ask:
		f.questions = append(f.questions, request)
	}
	f.requests[agent] = request
	return false
}

// run goes on for that long, or until all is over.
func (f *fanOut) run(longest time.Duration) *fanOut {
	for until := f.parent.now.Add(longest); f.parent.now.Before(until) && len(f.waiting)+len(f.running) > 0; {
		f.round()
	}
	return f
}

// asked goes on until the next question, and returns it.
func (f *fanOut) asked() outcome {
	f.parent.t.Helper()
	before := len(f.questions)
	for i := 0; i < 300 && len(f.questions) == before; i++ {
		f.round()
	}
	equal(f.parent.t, "new questions", len(f.questions)-before, 1)
	return f.questions[before]
}

func (f *fanOut) ends(finished, questions int) {
	f.parent.t.Helper()
	f.run(time.Hour)
	equal(f.parent.t, "agents that finished", f.finished, finished)
	equal(f.parent.t, "questions", len(f.questions), questions)
	equal(f.parent.t, "slots and places left", len(f.parent.pool.Slots)+len(f.parent.pool.Queue), 0)
}

func (o outcome) offers(labels string) outcome {
	o.loop.t.Helper()
	var all []string
	for _, option := range o.is(Ask).Question.Options {
		all = append(all, option.Label)
	}
	equal(o.loop.t, "options", strings.Join(all, ", "), labels)
	return o
}

func TestCheapFanOutPassesUnasked(t *testing.T) {
	for _, n := range []int{7, 16} {
		f := newWorld(t).attended().able().callFor(n)
		f.ends(n, 0)
		equal(t, "at once", f.atOne, n)
	}
}

func TestCheapWorkEndsAtItsCountsAndItsStake(t *testing.T) {
	newWorld(t).attended().callFor(17).asked().says("Start 17 agents on Opus? About $11.")

	main := newWorld(t).attended()
	for range 2 {
		f := main.callFor(12)
		f.each = 0.1
		f.ends(12, 0)
	}
	main.callFor(1).asked().is(Ask, "starts").says("Start 1 agent on Opus? About $0.10.")

	main = newWorld(t).attended()
	main.usd = 6
	main.work()
	main.callFor(7).asked().says("About $4.62. The task has cost $12 so far.")
}

func TestASetLimitIsExactWhateverTheStake(t *testing.T) {
	for _, setting := range []string{"AGENT_MAX=2", "AGENT_MAX=4", "ROLLING_MAX=6", "ASK_ABOVE_USD=0"} {
		f := newWorld(t, setting).attended().callFor(7)
		f.asked()
		equal(t, "agents before the question", f.atOne, 0)
	}
	f := newWorld(t, "AGENT_MAX=2").attended().callFor(7)
	f.asked().says("Only 2 agents may run at once.").offers("Queue, Go ahead, Refuse").answer(Queue)
	f.ends(7, 1)
	equal(t, "at once", f.atOne, 2)
}

func TestWorkWithoutAPriceIsNeverCheap(t *testing.T) {
	main := newWorld(t).attended()
	main.model = "local-coder"
	main.callFor(7).asked().says("Start 7 agents on local-coder? About 3.4M tokens, at a price that is not known.")
}

func TestUnattendedSessionsKeepTheirCounts(t *testing.T) {
	main := newWorld(t).unattended().able()
	f := main.callFor(20)
	f.ends(12, 0)
	equal(t, "at once", f.atOne, 4)
	main.prompt(FromNotification, "done").says("12 of 20 agents ran to the end: 8 were not started. Do not report")
	equal(t, "told once", main.prompt(FromNotification, "more").Note, "")
}

func TestOneQuestionNamesTheCountAndThePriceBeforeAnyStart(t *testing.T) {
	main := newWorld(t).attended().able()
	request := main.requestGate()
	f := &fanOut{parent: main, each: 0.5, requests: map[*loop]outcome{}}
	for range 10 {
		f.file(main.spawn())
	}
	f.run(time.Minute)
	equal(t, "questions while the response streams", len(f.questions), 0)
	main.send(Event{Kind: AgentsPlanned, Models: slices.Repeat([]string{main.model}, 40)})
	request.responded()
	question := f.asked().says("Start 40 agents on Opus? About $26.").says("You are asked again at $40.")
	equal(t, "agents before the question", f.atOne, 0)
	question.offers("Refuse, Queue, Go ahead, Use Sonnet (about $8.88)").answer(Yes)
	for range 30 {
		f.file(main.spawn())
	}
	f.ends(40, 1)
	equal(t, "at once", f.atOne, 16)
}

func TestQuestionOnAPlanIsInPoints(t *testing.T) {
	main := newWorld(t, "BURN_PERCENT=0").attended()
	main.usd = 1
	for percent := 31.0; percent <= 40; percent++ {
		main.onPlan(percent, 10).request()
	}
	main.prompt(FromPerson, "review")
	main.usd = 0.01
	main.callFor(40).asked().says("About $26, or 26% of your 5-hour window (now 40% full, resets 12:00).")
}

func TestQuestionSaysWhoseAgentsHoldTheSlots(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=2")
	w.unattended().agents(2)
	w.attended().callFor(1).asked().says("The slots are in use by session session1.")
}

func TestQuestionSaysWhatAgentsHaveCostLately(t *testing.T) {
	w := newWorld(t, "AGENT_TOKENS_MAX=10000")
	agent := w.unattended().spawn().started()
	agent.usd = 2
	agent.work()
	w.attended().callFor(1).asked().says("Those tokens cost $2.00.")
}

func TestCheaperModelCoversTheTask(t *testing.T) {
	f := newWorld(t).attended().able().workflow(40)
	f.each = 0.2
	f.asked().says("Start at least 40 agents").answer(Cheaper)
	f.ends(40, 1)
	equal(t, "models", f.usedModels(), "sonnet")

	newWorld(t).attended().workflow(40).asked().offers("Refuse, Queue, Go ahead")
}

func TestApprovedWorkflowFinishesWithNobodyThere(t *testing.T) {
	f := newWorld(t, "QUEUE_SECONDS=2").attended().able().workflow(100)
	f.each = 0.2
	f.asked().answer(Yes)
	f.ends(100, 1)
}

func TestCeilingParksTheTaskAndAYesSetsANewOne(t *testing.T) {
	main := newWorld(t).attended().able()
	f := main.workflow(100)
	f.each = 3
	f.asked().says("You are asked again at $99.").answer(Yes)
	second := f.asked().is(Ask, "ceiling").says("was approved up to $99.")
	spent := main.sessions[main.session].USD
	f.run(40 * time.Minute)
	equal(t, "spend while nobody answers", main.sessions[main.session].USD, spent)
	equal(t, "slots while nobody answers", main.pool.Running(), 0)
	second.answer(Yes)
	f.ends(100, 2)
	equal(t, "at once", f.atOne, 16)
}

func TestNoAtTheCeilingEndsTheTaskAndSaysHowMuchRan(t *testing.T) {
	main := newWorld(t).attended().able()
	f := main.workflow(100)
	f.each = 3
	f.asked().answer(Yes)
	f.asked().answer(No)
	f.run(time.Hour)
	equal(t, "agents accounted for", f.finished+f.refused+f.stopped, 100)
	main.prompt(FromNotification, "done").says(" of 100 agents ran to the end")
}

func TestLaterPhaseAsksOnlyIfItWouldPassTheCeiling(t *testing.T) {
	f := newWorld(t).attended().able().workflow(30)
	f.asked().answer(Yes)
	f.ends(30, 1)
	f.phase(10)
	f.ends(40, 1)
	f.phase(60)
	f.asked().says("Start at least 60 agents on Opus? About $30.").answer(Yes)
	f.ends(100, 2)
}

func TestApprovalOutlivesAPromptOnlyForItsOwnAgents(t *testing.T) {
	main := newWorld(t).attended().able()
	f := main.workflow(40)
	f.asked().answer(Yes)
	f.round()
	main.prompt(FromPerson, "how is it going?")
	f.ends(40, 1)
	main.workflow(40).asked()
}

func TestLateAnswerFindsAllTheWorkWaiting(t *testing.T) {
	f := newWorld(t).attended().able().workflow(40)
	question := f.asked()
	f.run(time.Hour)
	question.answer(Yes)
	f.ends(40, 1)
}

func TestNoAndEscHoldForAllAgentsUntilTheNextPrompt(t *testing.T) {
	for _, choice := range []Choice{No, Dismissed} {
		main := newWorld(t).attended().able()
		f := main.callFor(40)
		f.asked().answer(choice)
		f.ends(0, 1)
		main.pass(time.Hour)
		main.callFor(2).ends(0, 0)
		main.prompt(FromPerson, "use two")
		main.callFor(2).ends(2, 0)
	}
}

func TestTypedAnswerIsNeverThrownAway(t *testing.T) {
	typed := func(question outcome) TypedText {
		return question.loop.send(Event{Kind: Answered, Ticket: question.event.Ticket, Choice: Typed}).Typed
	}
	f := newWorld(t).attended().callFor(40)
	equal(t, "for calls, which take it to the model", typed(f.asked()), "")
	f.ends(0, 1)
	equal(t, "for a workflow", typed(newWorld(t).attended().workflow(40).asked()), SendTyped)
	prompt := sized(newWorld(t).attended(), 500_000).prompt(FromPerson, "more").is(Ask)
	equal(t, "for a prompt", typed(prompt), KeepTyped)
	equal(t, "for a question that has gone", typed(prompt), KeepTyped)
}

func TestMootQuestionClosesItself(t *testing.T) {
	main := newWorld(t).attended().able()
	f := main.workflow(40)
	f.asked()
	main.command("allow agents")
	f.ends(40, 1)
	main.journalledOnce("answer starts moot")
	equal(t, "a lifted workflow, at once", f.atOne, 16)
}

func TestSecondLevelIsAskedAboutOnceForTheTask(t *testing.T) {
	main := newWorld(t).attended()
	agents := main.agents(2)
	agents[0].spawn().settled().is(Ask, "depth").answer(Yes).again().started().spawn().is(Refuse, "depth")
	agents[1].spawn().is(Allow)

	main = newWorld(t).attended()
	agent := main.spawn().started()
	agent.spawn().settled().answer(No).again().is(Refuse, "depth")
	agent.spawn().is(Refuse, "depth")
	main.spawn().is(Allow)

	newWorld(t, "DEPTH_MAX=1").attended().spawn().started().spawn().is(Refuse, "depth")
}

func TestCallsOfOneResponseAreOneAttempt(t *testing.T) {
	w := newWorld(t, "ROLLING_MAX=1", "REFUSALS_MAX=0")
	main := w.unattended()
	main.spawn().started().end()
	for range 5 {
		main.request()
		first := main.spawn().is(Refuse, "starts")
		for range 7 {
			equal(t, "words", main.spawn().is(Refuse).Action, first.Action)
		}
	}
	main.request()
	main.spawn().is(Refuse, "fuse")
	w.policy.RollingMax = 2
	main.spawn().is(Allow)
}

func TestAgentThatWouldBeStoppedAtOnceIsNotStarted(t *testing.T) {
	main := newWorld(t, "BUDGET_USD=1").unattended()
	main.usd = 2
	main.request()
	main.spawn().is(Refuse, "budget")

	main = newWorld(t).unattended().onPlan(96, 10)
	main.request()
	main.spawn().is(Refuse, "plan-full").says("`agent-guard allow` lifts")
	main.command("allow agents")
	main.spawn().is(Refuse, "reserve")
}

func TestDormantAsksFromItsPriceAndAYesCoversOneWakeUp(t *testing.T) {
	rested := func(context, cacheSeconds int64, settings ...string) *loop {
		main := newWorld(t, settings...).attended()
		main.requestGate()
		main.send(Event{Kind: Response, Usage: &Usage{CacheRead: context}, CacheSeconds: cacheSeconds})
		main.pass(2 * time.Hour)
		return main
	}
	rested(210_000, 300).prompt(FromPerson, "a").is(Allow)
	rested(210_000, 300, "DORMANT_CONTEXT=150000").prompt(FromPerson, "a").is(Ask)
	main := rested(210_000, 3600)
	main.prompt(FromPerson, "a").is(Ask, "dormant").says("for about $").answer(Yes).again().is(Allow)
	sized(main, 300_000).pass(2 * time.Hour)
	main.prompt(FromPerson, "b").is(Ask, "dormant")
}

func TestHeavyCallsPassWhileTheyAreCheap(t *testing.T) {
	main := sized(newWorld(t).attended().able(), 400_000)
	main.usd = 0.25
	n, question := until(main.work)
	equal(t, "calls", n, 59)
	question.says("Its latest requests cost about $0.25 each.").offers("Stop, Compact now, Go on").answer(CompactNow)
	equal(t, "compacts", question.again().is(Allow).CompactFirst, true)
}

func TestUnattendedLoopIsCompactedOnceInHalfAnHour(t *testing.T) {
	w := newWorld(t, "COMPACTIONS_MAX=1")
	main := sized(w.unattended().able(), 400_000)
	for range 20 {
		equal(t, "compacts", main.work().CompactFirst, false)
	}
	equal(t, "compacts", main.work().is(Allow).CompactFirst, true)
	main.send(Event{Kind: Compacted, Automatic: true})
	request := main.requestGate().is(Allow)
	early := main.callGate("still large").is(Wait)
	request.responded()
	early.again().is(Wait, "heavy-tools")

	main = sized(w.unattended().able(), 500_000)
	equal(t, "compacts", main.prompt(FromHeadless, "a").is(Allow).CompactFirst, true)
	main.send(Event{Kind: Compacted, Automatic: true})
	sized(main, 500_000).prompt(FromHeadless, "b").is(Drop, "context")
}

func TestPromptIsNotSentIfItsCompactionDoesNotHappen(t *testing.T) {
	main := sized(newWorld(t).unattended().able(), 500_000)
	main.prompt(FromHeadless, "a").is(Allow)
	main.request().is(Stop, "context")
	main.prompt(FromHeadless, "b").is(Drop, "context")
}
