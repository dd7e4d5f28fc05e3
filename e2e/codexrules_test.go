package e2e

import (
	"slices"
	"strings"
	"testing"

	"agent-guard/internal/drill"
	"agent-guard/internal/guard"
)

func TestCodexEnforces(t *testing.T) {
	t.Parallel()
	forever := func(usage guard.Usage) drill.Script {
		return func(r drill.Request) drill.Reply {
			return drill.Reply{Calls: []drill.Call{drill.Shell("echo %d", r.Step)}, Usage: usage, LockedOut: r.Step == 20}
		}
	}
	three := inOrder(drill.Do(drill.Agents(3, "Part")...))
	for _, c := range []struct {
		row      string
		script   drill.Script
		settings string
		requests int
	}{
		{"refuse session-starts", three, "SESSION_AGENTS_MAX=1", 4},
		{"refuse fuse", three, "ROLLING_MAX=1 FUSE_MAX=1", 4},
		{"stop session-tokens", delegating(forever(guard.Usage{}), drill.Agent("Work")), "SESSION_TOKENS_MAX=30000", 10},
		{"stop daily", forever(guard.Usage{}), "DAILY_USD=0.05", 5},
		{"stop cache-rewrites", forever(guard.Usage{CacheWrite: 180_000}), "REWRITES_MAX=2", 9},
		{"stop compactions", forever(guard.Usage{CacheRead: 990_000}), "COMPACTIONS_MAX=2", 14},
	} {
		t.Run(c.row, func(t *testing.T) {
			b := codexBox(t, c.script, strings.Fields(c.settings)...)
			_ = b.start("go").Wait()
			equal(t, "journalled", slices.Contains(b.journal(), c.row), true)
			if sent := b.tally().Requests; sent > c.requests {
				t.Errorf("%d requests were sent", sent)
			}
		})
	}
}

func TestCodexDropsAPromptToADormantSession(t *testing.T) {
	b := codexBox(t, inOrder(), "DORMANT_CONTEXT=10000", "DORMANT_SECONDS=0.1", "DORMANT_MAX=1")
	b.headless("go")
	b.headless("again", "resume", "--last")
	b.headless("and again", "resume", "--last")
	equal(t, "drops", b.journalled("drop dormant"), 1)
	equal(t, "requests", b.steps(false), 2)
}

func TestCodexInATerminalIsAttendedThoughItBeganHeadless(t *testing.T) {
	b := codexBox(t, inOrder(append([]drill.Reply{{}}, failing(12)...)...))
	b.headless("go")
	term := b.inTerminal("codex", "--no-daemon", "resume", "--last", "--include-non-interactive", "carry on")
	term.see("Your next prompt carries on")
	b.await("the turn's end, with no interrupt", func() bool { return b.tally().Finished == 1 && b.steps(false) == 14 })
	equal(t, "stops", b.journalled("stop refusals"), 1)
}
