package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
	"agent-guard/internal/guard"
)

// The scenarios of the suite in which a rule reaches its limit.

func refusesAgents(t *testing.T, s setup) {
	t.Parallel()
	for _, c := range []struct {
		rule, setting string
		// first is how many agents the first response starts, and admitted how many of all may run.
		first, admitted int
	}{
		{"starts", "ROLLING_MAX=1", 1, 1},
		{"session-starts", "SESSION_AGENTS_MAX=1", 3, 1},
		{"agent-tokens", "AGENT_TOKENS_MAX=10000", 1, 1},
		{"session-tokens", "SESSION_TOKENS_MAX=10000", 1, 1},
		{"depth", "DEPTH_MAX=0", 1, 0},
	} {
		t.Run(c.rule, func(t *testing.T) {
			first := []drill.Call{awaitedAgent("One"), awaitedAgent("Two"), awaitedAgent("Three")}[:c.first]
			b := s.box(t, inOrder(
				drill.Do(first...),
				drill.Do(drill.Shell("sleep 1")).After(s.lag),
				drill.Do(awaitedAgent("Later"), awaitedAgent("Last")),
			), c.setting, "FUSE_MAX=1")
			output := b.headless("go", s.verbose...)
			equal(t, "agents", b.tally().Agents, c.admitted)
			equal(t, "requests", b.tally().Requests, 4+c.admitted)
			b.journalHas("refuse " + c.rule)
			if c.rule != "depth" {
				b.journalHas("refuse fuse")
			}
			contains(t, b.modelRead(), "agent-guard: refused", "starts none")
			lacks(t, b.modelRead(), "agent-guard allow")
			s.shown(t, output, "agent-guard allow agents")
			contains(t, b.guard("status"), "0 of 4 agents running")
		})
	}
}

func stopsAtALimitInDollars(t *testing.T, s setup) {
	t.Parallel()
	const limit = 0.03
	for rule, setting := range map[string]string{"budget": "BUDGET_USD=0.03", "daily": "DAILY_USD=0.03"} {
		t.Run(rule, func(t *testing.T) {
			b := s.box(t, s.calling(30, guard.Usage{}), setting)
			output := s.finish(t, b.start("go", s.verbose...))
			s.shown(t, output, "agent-guard: stopped")
			equal(t, "stops", b.journalled("stop "+rule), 1)
			spent, late := 0.0, 0
			for _, x := range b.API.Exchanges() {
				if spent >= limit {
					late++
				}
				spent += x.Cost()
			}
			if spent < limit || late > s.mostLate() {
				t.Errorf("spent $%.3f, with %d requests past the limit", spent, late)
			}
			s.shown(t, s.resumeInVain(t, b), "agent-guard: stopped")
			if rule == "daily" {
				s.shown(t, s.promptInVain(t, b), "agent-guard: stopped")
			}
		})
	}
}

// mostLate is how many requests may follow the one that passed a limit.
func (s setup) mostLate() int {
	switch {
	case s.lag > 0:
		return 3
	case s.lacks().RequestGate:
		// The response that passed it may reach the transcript only after its call.
		return 2
	}
	return 0
}

func stopsAWastefulLoop(t *testing.T, s setup) {
	t.Parallel()
	compacting := s.calling(20, guard.Usage{CacheRead: 999_000})
	for _, c := range []struct {
		rule, settings string
		script         drill.Script
		most           int
	}{
		{"cache-rewrites", "REWRITES_MAX=2", s.calling(20, guard.Usage{CacheWrite: 180_000}), 9},
		{"compactions", "COMPACTIONS_MAX=1 TOOL_CONTEXT=0 CONTEXT_HARD=0", compacting, 12},
		{"session-tokens", "SESSION_TOKENS_MAX=30000", delegating(s.calling(20, guard.Usage{}), awaitedAgent("Work")), 10},
	} {
		if slices.Contains(s.cannotTrip, c.rule) || c.rule == "session-tokens" && !hasAgents(s) {
			continue
		}
		t.Run(c.rule, func(t *testing.T) {
			b := s.box(t, c.script, strings.Fields(c.settings)...)
			client := b.start("go", s.verbose...)
			if c.rule == "session-tokens" {
				// Only the agent is stopped.
				_ = client.Wait()
			} else {
				s.shown(t, s.finish(t, client), "agent-guard: stopped")
				equal(t, "loops that finished", b.tally().Finished, 0)
			}
			b.journalHas("wind-down " + c.rule)
			equal(t, "stops", b.journalled("stop "+c.rule), 1)
			if sent := b.tally().Requests; sent > c.most {
				t.Errorf("%d requests were sent", sent)
			}
		})
	}
}

func guardsAHeavyConversation(t *testing.T, s setup) {
	b := s.box(t, s.calling(5, guard.Usage{CacheRead: 60_000}),
		"CONTEXT_WARN=30000", "TOOL_CONTEXT=40000", "CONTEXT_HARD=50000", "TOOL_MAX=2", "QUEUE_SECONDS=1", "REFUSALS_MAX=0")
	b.headless("go")
	equal(t, "requests", b.steps(false), 6)
	contains(t, b.modelRead(), "Keep this turn bounded")
	if s.lacks().CallNotes {
		// The note must then come with the first result.
		contains(t, b.API.Exchanges()[1].News, "Keep this turn bounded")
	}
	if s.compactsOnlyAtPrompts {
		// One compaction stands in for a drop, and the conversation is then as large as before.
		s.shown(t, b.headless("again", s.stage.Resume...), "compacting")
		equal(t, "requests after the compaction", b.steps(false), 7)
	}
	s.shown(t, s.resumeInVain(t, b), "prompt not sent")
	b.journalHas("note context-note", "wait heavy-tools", "refuse heavy-tools", "drop context")
}

func spacesHeavyCalls(t *testing.T, s setup) {
	b := s.box(t, s.calling(4, guard.Usage{CacheRead: 60_000}), "TOOL_CONTEXT=40000", "TOOL_MAX=1", "WINDOW_SECONDS=2")
	b.headless("go")
	b.journalHas("wait heavy-tools")
	equal(t, "requests", b.steps(false), 5)
	equal(t, "refusals", b.tally().Refusals, 0)
}

func dropsAPromptToADormantSession(t *testing.T, s setup) {
	b := s.box(t, inOrder(), "DORMANT_CONTEXT=10000", "DORMANT_SECONDS=0.1", "DORMANT_MAX=1")
	b.headless("go")
	time.Sleep(100 * time.Millisecond)
	b.headless("again", s.stage.Resume...)
	time.Sleep(100 * time.Millisecond)
	s.shown(t, s.resumeInVain(t, b), "prompt not sent")
	equal(t, "drops", b.journalled("drop dormant"), 1)
	equal(t, "requests", b.steps(false), 2)
}
