package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"agent-guard/internal/drill"
	"agent-guard/internal/guard"
)

func TestClaudeHooksKeepThePromises(t *testing.T) { playCases(t, claudeHooks, "claude", everyCase) }

func TestClaudeHooksAndTheModCountNothingTwice(t *testing.T) {
	b := newBox(t, delegating(inOrder(), drill.Agents(2, "Part")...))
	b.guard("install", "claude-code", "--hooks")
	b.headless("go")
	contains(t, b.guard("status"), "2 starts in", "40k tokens in", "0 of 4 agents running")
	b.guard("uninstall")
	if _, err := os.Stat(b.Home + "/.claude/settings.json"); err == nil {
		t.Error("the settings file that install made was left behind")
	}
}

func TestClaudeHooksFailOpen(t *testing.T) {
	t.Parallel()
	b := newBoxOn(t, claudeHooks, "claude", inOrder(failing(5)...))
	contains(t, b.guard("doctor"), "ok: installed")
	b.sh(`echo '{"sessionId": "s"}' | COPILOT_PROJECT_DIR=. agent-guard hook claude-code; echo garbage | agent-guard hook claude-code`)
	contains(t, b.doctor(), "Copilot CLI runs the hooks", "was let through unchecked")
	must(t, os.Remove(b.Bin("agent-guard")))
	output := b.headless("go", "--output-format", "stream-json", "--verbose")
	equal(t, "requests", b.steps(false), 6)
	contains(t, output.Stdout, "this session is unguarded")
	lacks(t, b.modelRead(), "unguarded")
	contains(t, b.doctor(), "is missing")
}

func TestClaudeHooksStopAtTheBudgetAndDropTheNextPrompt(t *testing.T) {
	t.Parallel()
	b := newBoxOn(t, claudeHooks, "claude", working, "BUDGET_USD=0.1")
	b.headless("go")
	spent := b.tally()
	if spent.USD < 0.1 || spent.USD > 0.3 {
		t.Errorf("spent $%.2f", spent.USD)
	}
	equal(t, "the next prompt is dropped", strings.Contains(b.headless("again", "--continue").Stdout, "agent-guard: stopped"), true)
	equal(t, "requests", b.tally().Requests, spent.Requests)
}

func TestClaudeHooksEnforce(t *testing.T) {
	t.Parallel()
	steps := func(usage guard.Usage) drill.Script {
		return func(r drill.Request) drill.Reply {
			if r.Step >= 12 {
				return drill.Reply{Usage: usage}
			}
			return drill.Reply{Calls: []drill.Call{drill.Shell("sleep 0.2; echo %d", r.Step)}, Usage: usage}
		}
	}
	oneByOne := func(r drill.Request) drill.Reply {
		if r.Agent != "" || r.Step > 4 {
			return drill.Reply{}
		}
		return drill.Do(drill.Agent(fmt.Sprint("Part ", r.Step)), drill.Shell("sleep 0.5; echo %d", r.Step))
	}
	for rows, c := range map[string]struct {
		script   drill.Script
		settings string
	}{
		"refuse session-starts, refuse fuse": {oneByOne, "SESSION_AGENTS_MAX=1 FUSE_MAX=1"},
		"refuse agent-tokens":                {oneByOne, "AGENT_TOKENS_MAX=10000"},
		"refuse session-tokens":              {oneByOne, "SESSION_TOKENS_MAX=10000"},
		"stop daily":                         {steps(guard.Usage{}), "DAILY_USD=0.03"},
		"stop cache-rewrites":                {steps(guard.Usage{CacheWrite: 180_000}), "REWRITES_MAX=2"},
		"drop dormant":                       {inOrder(), "DORMANT_CONTEXT=10000 DORMANT_SECONDS=0.1 DORMANT_MAX=0"},
		"note context-note, refuse heavy-tools, drop context": {
			steps(guard.Usage{CacheRead: 60_000}), "CONTEXT_WARN=30000 TOOL_CONTEXT=40000 CONTEXT_HARD=50000 TOOL_MAX=2 QUEUE_SECONDS=0 REFUSALS_MAX=0",
		},
	} {
		t.Run(rows, func(t *testing.T) {
			t.Parallel()
			b := newBoxOn(t, claudeHooks, "claude", c.script, strings.Fields(c.settings)...)
			b.headless("go")
			b.headless("again", "--continue")
			contains(t, strings.Join(b.journal(), ";"), strings.Split(rows, ", ")...)
		})
	}
}

func TestClaudeHooksKeepToAScopeAndObeyAStop(t *testing.T) {
	t.Parallel()
	b := newBoxOn(t, claudeHooks, "claude", inOrder(drill.Do(drill.Shell("echo x >outside")), drill.Do(waitForRelease()), drill.Do(drill.Shell("echo 2"))))
	run := b.Command(b.context(), binary, append([]string{"run", "--scope", "released", "--", "claude"}, b.Stage.Headless("go")...)...)
	must(t, run.Start())
	b.await("the second call", func() bool { return b.steps(false) == 2 })
	b.guard("stop")
	b.release()
	_ = run.Wait()
	equal(t, "the file outside", b.read("outside"), "")
	contains(t, strings.Join(b.journal(), ";"), "refuse scope", "stop stop")
	equal(t, "loops that finished", b.tally().Finished, 0)
}
