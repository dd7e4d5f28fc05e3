package guard_test

import (
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

func TestQueueIsFirstInFirstOutWithAttendedSessionsAhead(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=4")
	running := w.unattended().agents(4)
	first := w.unattended().spawn().is(Wait, "concurrency")
	w.pass(time.Second)
	second := w.unattended().spawn().is(Wait)
	person := w.attended().spawn().settled().answer(Queue).again().is(Wait)

	equal(t, "wakes the sleepers", running[0].end().Wake, true)
	second.again().is(Wait)
	first.again().is(Wait)
	person.again().is(Allow)
	running[1].end()
	second.again().is(Wait)
	w.unattended().spawn().is(Wait)
	first.again().is(Allow)
}

func TestWaitForASlotEndsInARefusal(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=1")
	main := w.unattended()
	main.spawn().started().requestGate()
	main.spawn().settled().is(Refuse, "concurrency").says("has waited 30 min")
	equal(t, "queue", len(w.pool.Queue), 0)
	w.journalledOnce("wait concurrency")
}

func TestZeroAllowsNoAgentsAndNoWaits(t *testing.T) {
	newWorld(t, "AGENT_MAX=0").attended().spawn().is(Refuse, "concurrency")
	newWorld(t, "DEPTH_MAX=0").attended().spawn().is(Refuse, "depth")
	main := newWorld(t, "QUEUE_SECONDS=0").unattended()
	main.agents(4)
	main.spawn().is(Refuse, "concurrency")
}

func TestATighterSessionDoesNotBlockTheQueue(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=1")
	tight := w.unattended()
	tight.agents(1)
	for range 5 {
		tight.spawn().is(Wait)
	}
	w.policy.AgentMax = 4
	w.unattended().agents(3)
}

func TestQueuedAgentsCountAsStartsAndTheFuseSparesThem(t *testing.T) {
	w := newWorld(t)
	main := w.unattended()
	running := main.agents(4)
	queued := main.spawn().is(Wait)
	for range 7 {
		main.spawn().is(Wait)
	}
	for range 5 {
		main.spawn().is(Refuse, "starts")
	}
	main.spawn().is(Refuse, "fuse")
	running[0].end()
	queued.again().is(Allow)

	w.pass(16 * time.Minute)
	main.spawn().is(Allow)
}

func TestStartsAreCountedOverASlidingWindow(t *testing.T) {
	w := newWorld(t, "ROLLING_MAX=2")
	w.unattended().spawn().started().end()
	w.pass(6 * time.Minute)
	w.unattended().spawn().started().end()
	w.unattended().spawn().is(Refuse, "starts")
	w.pass(4 * time.Minute)
	w.unattended().spawn().is(Allow)
	w.unattended().spawn().is(Refuse, "starts")
}

func TestExemptModelsSkipTheCounts(t *testing.T) {
	w := newWorld(t, "EXEMPT_MODELS=Haiku, OPUS")
	w.unattended().agents(30)[0].spawn().is(Refuse, "depth")
	equal(t, "slots", w.pool.Running(), 0)
}

func TestAgentTokensAreSharedAndFade(t *testing.T) {
	w := newWorld(t)
	agent := w.unattended().spawn().started()
	agent.context = 250_000
	for range 40 {
		agent.work()
	}
	w.unattended().spawn().is(Refuse, "agent-tokens").says("10M tokens")
	w.pass(10 * time.Minute)
	w.unattended().spawn().is(Allow)
}

func TestSessionRules(t *testing.T) {
	w := newWorld(t, "SESSION_AGENTS_MAX=2", "SESSION_TOKENS_MAX=50000")
	main := w.attended()
	main.agents(2)
	main.spawn().is(Refuse, "session-starts")

	main = w.attended()
	n, last := until(main.spawn().started().work)
	equal(t, "requests: three to spend it and three to hand back", n, 6)
	last.is(Stop, "session-tokens").says("partial")
	main.spawn().is(Refuse, "session-tokens")
	main.work().is(Allow)
}

func TestAgentLendsItsSlotToOneDescendantAtATime(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=1", "DEPTH_MAX=3")
	top := w.unattended().spawn().started()
	middle := top.spawn().started()
	sibling := top.spawn().is(Wait)
	bottom := middle.spawn().started()
	bottom.spawn().is(Refuse, "depth")
	middle.end()
	sibling.again().is(Wait)
	bottom.end()
	sibling.again().is(Allow)
	equal(t, "slots", w.pool.Running(), 1)
}

func TestDeathFreesAtOnceAndSilenceAfterTheTimeOut(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=3", "QUEUE_SECONDS=0", "FUSE_MAX=0")
	killed := w.unattended().spawn().started()
	w.unattended().spawn().started().request()
	w.unattended().spawn().started().callGate("a build of an hour")
	main := w.unattended()
	main.spawn().is(Refuse)
	w.dead[killed.pid] = true
	main.spawn().started().requestGate()
	w.pass(14 * time.Minute)
	main.spawn().is(Refuse)
	w.pass(time.Hour)
	main.spawn().is(Allow)
	main.spawn().is(Refuse)
}

func TestAgentsAreCountedOnceWhateverTheOrderOfEvents(t *testing.T) {
	w := newWorld(t)
	main := w.unattended()
	admitted := main.spawn()
	early := &loop{client: main.client, id: "early"}
	early.request()
	early.end()
	main.send(Event{Kind: AgentStarted, Ticket: admitted.event.Ticket, Agent: "early"})
	equal(t, "slots", w.pool.Running(), 0)

	(&loop{client: main.client, id: "hook agent"}).callGate("ls")
	(&loop{client: main.client, id: "ungated"}).request()
	equal(t, "slots", w.pool.Running(), 1)
	equal(t, "starts", len(w.pool.Starts), 2)
}

func TestIdleTeammateHoldsNoSlotAndItsWakingIsNoStart(t *testing.T) {
	w := newWorld(t)
	teammate := w.attended().send(Event{Kind: AgentGate, Ticket: "t", Teammate: true}).started()
	for range 20 {
		teammate.request()
		equal(t, "slots at work", w.pool.Running(), 1)
		teammate.end()
		equal(t, "slots at rest", w.pool.Running(), 0)
	}
	equal(t, "starts", len(w.pool.Starts), 1)
}

func TestTickDropsWhatTheAdapterNoLongerHas(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=2")
	main := w.unattended()
	agents := main.agents(2)
	main.spawn().is(Wait)
	equal(t, "band", main.send(Event{Kind: Tick, Open: []string{agents[0].id}}).Band, "agent-guard: 1 agent running (1 slot free)")
	equal(t, "band", main.send(Event{Kind: Tick}).Band, "")
}
