package e2e

import (
	"os"
	"strings"
	"testing"

	"agent-guard/internal/drill"
)

var claudeHooks = withTraits("claude-code-hooks", traits{
	shows:      onStdout,
	verbose:    []string{"--output-format", "stream-json", "--verbose"},
	hidesWaits: true,
	// No hook is installed for compactions.
	cannotTrip: []string{"compactions"},
})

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

func TestClaudeHooksSayWhenCopilotRunsThem(t *testing.T) {
	b := claudeHooks.box(t, inOrder())
	b.sh(`echo '{"sessionId": "s"}' | COPILOT_PROJECT_DIR=. agent-guard hook claude-code`)
	contains(t, b.doctor(), "Copilot CLI runs the hooks")
}

// No hook reports a call that Esc interrupts while it waits, and such a call must not hide the responses after it.
func TestClaudeHooksStopALoopAfterEscDuringAWait(t *testing.T) {
	const most = 10
	looping, failures := false, 0
	b := claudeHooks.box(t, func(r drill.Request) drill.Reply {
		looping = looping || r.Agent == "" && strings.Contains(r.News, "now loop")
		if r.Agent != "" || !looping {
			return fanOut(2)(r)
		}
		failures++
		return inOrder(failing(40)...)(drill.Request{Step: failures - 1})
	}, "AGENT_MAX=1")
	term := b.attend()
	term.send("fan out")
	term.awaitStatus("1 queued")
	term.press("Escape")
	term.see("Not run")
	before := b.steps(false)
	term.send("now loop")
	term.await("the loop's end", func() bool { return b.journalled("stop refusals") > 0 || b.steps(false) > before+40 })
	b.awaitQuiet()
	if sent := b.steps(false) - before; sent > most {
		t.Errorf("the loop sent %d requests", sent)
	}
	equal(t, "stops", b.journalled("stop refusals"), 1)
	b.release()
}

// A refused call leaves none open, and the calls after it must not be taken for responses of their own.
func TestClaudeHooksCountARefusedResponseOnce(t *testing.T) {
	b := claudeHooks.box(t, delegating(inOrder(), drill.Agents(14, "Part")...), "ROLLING_MAX=2")
	b.headless("go")
	equal(t, "agents", b.tally().Agents, 2)
	equal(t, "stops", b.journalled("stop refusals"), 0)
}
