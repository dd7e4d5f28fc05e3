package e2e

import (
	"os"
	"strings"
	"testing"

	"agent-guard/internal/drill"
)

var claudeHooks = drill.ClaudeCode{Hooks: true}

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
	b.sh(`echo '{"sessionId": "s"}' | COPILOT_CLI=1 agent-guard hook claude-code; echo garbage | agent-guard hook claude-code`)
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
