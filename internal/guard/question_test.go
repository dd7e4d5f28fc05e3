package guard_test

import (
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

// crowded is an attended session with a question open, two more agents waiting on it, and one running.
func crowded(t *testing.T) (w *world, main, running *loop, question outcome, others []outcome) {
	w = newWorld(t, "AGENT_MAX=1", "FUSE_MAX=3")
	main = w.attended()
	running = main.spawn().started()
	running.requestGate()
	question, others = main.spawn(), []outcome{main.spawn(), main.spawn()}
	question = question.settled().is(Ask, "concurrency").says("Start 3 agents")
	equal(t, "the choice that Enter takes", question.Question.Options[0].Choice, Queue)
	others[0].again().is(Wait)
	return w, main, running, question, others
}

func TestWaitingCallsAwaitTheAnswerButOtherSessionsDoNot(t *testing.T) {
	w, _, running, question, others := crowded(t)
	running.end()
	others[0].again().is(Wait)
	w.unattended().spawn().is(Allow)
	question.answer(No)
	others[0].again().is(Refuse)
}

func TestYesAndNoLastForTheTask(t *testing.T) {
	for choice, action := range map[Choice]Action{Yes: Allow, No: Refuse, Dismissed: Refuse} {
		w, main, _, question, _ := crowded(t)
		question.answer(choice).again().is(action)
		w.pass(12 * time.Minute)
		main.spawn().is(action)
		main.prompt(FromPerson, "next")
		main.send(Event{Kind: Tick})
		main.spawn().started()
		main.spawn().settled().is(Ask)
	}
}

func TestTypedAnswerRefusesOnlyTheWaitingAndFeedsNoFuse(t *testing.T) {
	_, main, _, question, others := crowded(t)
	for _, waiting := range append(others, question.answer(Typed)) {
		waiting.event.Text = "use haiku agents"
		waiting.again().is(Refuse).says("use haiku agents")
	}
	main.request()
	main.spawn().settled().is(Ask, "concurrency")
}

func TestSilenceIsNotANoAndALateAnswerCounts(t *testing.T) {
	w, main, _, question, others := crowded(t)
	w.pass(5 * time.Minute)
	equal(t, "band", others[0].again().is(Wait).Band, "agent-guard: 1 agent running (no slot free) · 2 awaiting your answer · 1 queued")
	main.spawn().is(Wait, "concurrency")
	question.answer(Yes)
	others[0].again().is(Allow)
	w.journalledOnce("answer concurrency unanswered")
}

func TestAQuestionThatCannotBeShownMakesTheSessionUnattended(t *testing.T) {
	w, _, running, question, _ := crowded(t)
	queued := question.answer(Unavailable).again().is(Wait)
	running.end()
	queued.again().is(Allow)
	w.journalledOnce("ask concurrency")
}

func TestRefusalsEscalateAndNeverRepeat(t *testing.T) {
	main := newWorld(t, "DEPTH_MAX=0", "FUSE_MAX=0").unattended()
	seen := map[string]bool{}
	for _, part := range []string{"Do this work yourself", "nothing has changed", "End your turn now", "refusal 4", "refusal 5"} {
		seen[main.spawn().says(part).Text] = true
	}
	equal(t, "different texts", len(seen), 5)
	main.request()
	main.request()
	main.spawn().says("The person has to decide")
}

func TestOnlyAPersonLiftsALimit(t *testing.T) {
	w := newWorld(t, "DEPTH_MAX=0", "FUSE_MAX=0")
	main := w.unattended()
	child := main.child()
	main.send(Event{Kind: Command, Origin: FromElsewhere, Text: "allow"}).is(Refuse)
	child.send(Event{Kind: Command, Origin: FromHeadless, Text: "pause"}).is(Refuse)
	child.prompt(FromHeadless, "[allow-agent-burst]").is(Drop).says("only a person")
	main.prompt(FromNotification, "[allow-agent-burst]").is(Allow)
	main.prompt(FromHeadless, "please [allow-agent-burst]").is(Allow)
	equal(t, "notices in a child", len(child.spawn().is(Refuse).Notices), 1)
	main.spawn().is(Refuse).says("`agent-guard allow agents`")

	main.prompt(FromHeadless, " [allow-agent-burst]\n").is(Drop).says("lifted")
	main.spawn().is(Allow)
	w.unattended().spawn().is(Refuse)
	w.pass(10 * time.Minute)
	main.spawn().is(Refuse)
}

func TestOrdersForTheMachine(t *testing.T) {
	w := newWorld(t, "DEPTH_MAX=0", "FUSE_MAX=2")
	old := w.unattended()
	w.order("allow context 30")
	old.spawn().is(Refuse, "depth")
	old.spawn()
	w.order("allow agents 30")
	w.pass(9 * time.Minute)
	old.spawn().is(Allow)
	w.unattended().spawn().is(Allow)
	w.order("resume")
	equal(t, "reasons after resume, which clears the fuse", len(old.spawn().is(Refuse).Reasons), 1)
}

func TestOrdersThatAreNotValid(t *testing.T) {
	for _, args := range []string{"allow 0", "allow -5", "allow NaN", "allow agnets", "allow 5 agents", "pause agents", "resume 5", "allow 1e9", ""} {
		newWorld(t).attended().command(args).is(Refuse)
	}
}

func TestObserveModeJournalsEachConditionOnce(t *testing.T) {
	w := newWorld(t, "MODE=observe", "BUDGET_USD=0.305", "AGENT_MAX=4")
	main := w.attended()
	main.agents(8)
	for range 40 {
		main.step("same", "same").is(Allow)
	}
	w.journalledOnce("ask concurrency")
	w.journalledOnce("ask stall")
	w.journalledOnce("ask budget")
	equal(t, "notes", len(main.notes), 0)
}

func TestEveryRuleExplainsItself(t *testing.T) {
	for _, rule := range Rules {
		e := rule.Explain(newWorld(t).policy)
		if (e.Question != nil) != (rule.Attended == Ask) || len(e.Messages) == 0 {
			t.Errorf("%s: %+v", rule.Name, e)
		}
	}
	w := newWorld(t, "ROLLING_MAX=2")
	w.unattended().agents(2)
	equal(t, "refusal", RuleNamed("starts").Explain(w.policy).Messages[Refuse], w.unattended().spawn().Text)
}
