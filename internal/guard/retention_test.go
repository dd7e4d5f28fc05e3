package guard_test

import (
	"fmt"
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

func (l *loop) runAgents(n int, tokens int64) {
	for range n {
		agent := l.spawn().started()
		agent.context = tokens
		agent.request()
		agent.end()
	}
}

func TestShortWindowErasesNoOtherSessionsCounts(t *testing.T) {
	for rule, tokens := range map[string]int64{"starts": 1000, "agent-tokens": 1_000_000} {
		w := newWorld(t, "FUSE_MAX=0")
		main := w.unattended()
		main.runAgents(11-int(tokens/500_000), tokens)
		w.pass(time.Minute)
		w.under("WINDOW_SECONDS=1", func() { w.unattended().runAgents(1, tokens) })
		main.spawn().is(Refuse, rule)
		w.pass(10 * time.Minute)
		main.spawn().is(Allow)
	}
}

func TestLongWindowKeepsItsCountsAmongUsualOnes(t *testing.T) {
	w := newWorld(t, "WINDOW_SECONDS=7200", "ROLLING_MAX=1000", "AGENT_TOKENS_MAX=300000")
	main := w.unattended()
	w.under("AGENT_MAX=4", func() {
		other := w.unattended()
		for range 100 {
			other.runAgents(1, 3000)
			w.pass(time.Minute)
		}
	})
	main.spawn().is(Refuse, "agent-tokens").says("300k tokens")
	if n := len(w.pool.AgentTokens); n > 96 {
		t.Errorf("%d buckets", n)
	}
}

func TestPlansOfThrowawayFoldersAreForgotten(t *testing.T) {
	w := newWorld(t)
	usual := w.unattended().onPlan(96, 10)
	usual.respond(Usage{Input: 1})
	for i := range 500 {
		w.open(&client{account: fmt.Sprint(i)}).onPlan(1, 1).request()
	}
	equal(t, "plans", len(w.pool.Plans), 32)
	usual.spawn().is(Refuse, "plan-full")
	w.pass(8 * 24 * time.Hour)
	w.open(&client{account: "new"}).onPlan(1, 1).request()
	equal(t, "plans after a week", len(w.pool.Plans), 1)
}

func TestEndedTeammatesAreForgotten(t *testing.T) {
	w := newWorld(t, "ROLLING_MAX=1000")
	main := w.unattended()
	for range 500 {
		main.send(Event{Kind: AgentGate, Ticket: w.id("a"), Teammate: true}).started().end()
	}
	equal(t, "loops", len(w.sessions[main.session].Loops), 1+64)
}
