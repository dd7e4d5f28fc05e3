package guard_test

import (
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

func sized(l *loop, context int64) *loop {
	l.context = context
	l.request()
	return l
}

func TestLargePromptsByOrigin(t *testing.T) {
	for origin, action := range map[Origin]Action{
		FromPerson: Ask, FromHeadless: Drop, FromSchedule: Drop, FromContinuation: Drop, FromElsewhere: Drop, FromNotification: Allow,
	} {
		sized(newWorld(t).attended(), 500_000).prompt(origin, "hello").is(action)
	}
	main := sized(newWorld(t).unattended(), 500_000)
	main.send(Event{Kind: PromptGate, Ticket: "a", Origin: FromHeadless, Slash: "compact"}).is(Allow)
	main.send(Event{Kind: PromptGate, Ticket: "b", Origin: FromPerson, MidTurn: true}).is(Allow)
}

func TestYesToALargeContextLastsUntilItShrinks(t *testing.T) {
	main := sized(newWorld(t).attended(), 500_000)
	main.prompt(FromPerson, "a").answer(No).again().is(Drop).says("agent-guard: prompt not sent")
	main.prompt(FromPerson, "b").answer(CompactFirst).again().is(Compact)
	main.prompt(FromPerson, "c").answer(Yes).again().is(Allow)
	sized(main, 700_000).prompt(FromPerson, "d").is(Allow)
	main.send(Event{Kind: Compacted})
	sized(main, 500_000).prompt(FromPerson, "e").is(Ask)
}

func TestContextNoteComesOnceForEachCrossing(t *testing.T) {
	main := newWorld(t).unattended()
	for _, context := range []int64{299_000, 300_000, 350_000, 50_000, 310_000, 320_000} {
		main.context = context
		main.work()
	}
	equal(t, "notes", len(main.notes), 2)
}

func TestHeavyCallsAreSpacedEvenlyInTheirOwnLoop(t *testing.T) {
	w := newWorld(t)
	main := w.unattended()
	small := main.spawn().started()
	main.context = 400_000
	for range 20 {
		main.work()
	}
	for range 10 {
		before := w.now
		main.work().is(Allow)
		equal(t, "gap", w.now.Sub(before), 30*time.Second)
	}
	sized(small, 20_000).callGate("ls").is(Allow)
}

func TestHeavyCallsAttended(t *testing.T) {
	w := newWorld(t, "TOOL_MAX=2", "BUDGET_USD=0")
	main := sized(w.attended(), 400_000)
	n, question := until(main.work)
	equal(t, "calls", n, 2)
	question.offers("Stop, Go on").answer(Yes).again().is(Allow)
	n, question = until(main.work)
	equal(t, "calls in the hour that a yes lasts", n, 1799)
	question.answer(No).again().is(Refuse)
	main.request().is(Stop, "heavy-tools")
}

func TestDormantUsesTheCachesRealLifetimeUnlessOneIsSet(t *testing.T) {
	for setting, action := range map[string]Action{"DORMANT_MAX=1": Ask, "DORMANT_SECONDS=3600": Allow} {
		w := newWorld(t, setting, "DORMANT_USD=0.5")
		main := w.attended()
		main.requestGate()
		main.send(Event{Kind: Response, Usage: &Usage{CacheRead: 150_000}, CacheSeconds: 300})
		w.pass(299 * time.Second)
		main.prompt(FromPerson, "soon").is(Allow)
		w.pass(time.Second)
		main.prompt(FromPerson, "late").is(action)
	}
}

func TestOneDormantSessionWakesPerWindowAcrossResumes(t *testing.T) {
	w := newWorld(t)
	first, second, small := sized(w.unattended(), 150_000), sized(w.unattended(), 150_000), sized(w.unattended(), 149_000)
	second.send(Event{Kind: SessionEnd})
	w.pass(2 * time.Hour)
	second.restart()
	first.prompt(FromHeadless, "a").is(Allow)
	second.prompt(FromHeadless, "a").is(Drop, "dormant")
	small.prompt(FromHeadless, "a").is(Allow)
	w.pass(10 * time.Minute)
	second.prompt(FromHeadless, "a").is(Allow)
}
