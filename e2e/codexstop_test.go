package e2e

import (
	"strings"
	"testing"

	"agent-guard/internal/drill"
)

// openCodex opens Codex's terminal, which by default runs its session in the daemon.
func (b *box) openCodex(args ...string) *terminal {
	return b.inTerminal(append([]string{b.Bin("codex")}, args...)...)
}

func TestCodexDaemonInterruptsAStoppedLoop(t *testing.T) {
	b := codex.box(t, heedless, "BUDGET_USD=3")
	// The daemon keeps the variables of its first terminal, of which only those that tighten count.
	term := b.inTerminal("/usr/bin/env", "AGENT_GUARD=off", b.Bin("codex"), "--yolo", "go")
	term.see("AGENT_GUARD is ignored", "set mode in")
	term.see("stopped this session", "the budget is $3", "Your next prompt carries on")
	b.sendsNoMore(4)
	lacks(t, b.modelRead(), "agent-guard: stopped")
	lacks(t, b.doctor(), "problem", "socket")

	sent := b.steps(false)
	term.send("carry on")
	term.awaitJournal("stop budget", 2)
	b.sendsNoMore(sent + 4)
}

func TestCodexHoldsAStoppedLoopIfTheSocketFails(t *testing.T) {
	b := codex.box(t, func(r drill.Request) drill.Reply {
		if r.Step == 0 {
			return drill.Do(drill.Shell("cd ~/.codex/app-server-control && mv app-server-control.sock moved.sock"))
		}
		return heedless(r)
	}, "BUDGET_USD=3")
	term := b.openCodex("--yolo", "go")
	term.see("stopped this session", "held until you press Esc", "Running hook")
	b.sendsNoMore(6)
	contains(t, b.doctor(), "problem: the control socket of Codex's daemon fails", "note: ")
	term.press("Escape")
	term.see("Conversation interrupted")
}

// Under --yolo no dialog can hold it.
func TestCodexWithoutItsDaemonIsClosedBeforeItCallsTheModelAgain(t *testing.T) {
	b := codex.box(t, heedless, "BUDGET_USD=3")
	term := b.inTerminal("/bin/sh", "-c", "trap : INT; codex --no-daemon --yolo go; echo back in the shell; exec sleep 60")
	term.see("stopped this session", "Codex is closed after 25 s")
	term.see("Codex was closed", "back in the shell")
	b.sendsNoMore(5)
}

func TestCodexPausesAGoal(t *testing.T) {
	t.Parallel()
	talks := func(r drill.Request) drill.Reply {
		if r.Step > 30 {
			return drill.Reply{LockedOut: true}
		}
		return dearly(drill.Reply{Text: "Still at it."})
	}
	for name, c := range map[string]struct {
		script drill.Script
		flag   string
	}{"calls": {heedless, "--yolo"}, "talk without the daemon": {talks, "--no-daemon --yolo"}} {
		t.Run(name, func(t *testing.T) {
			b := codex.box(t, c.script, "BUDGET_USD=3")
			term := b.openCodex(strings.Fields(c.flag)...)
			term.see("Ask Codex")
			term.send("/goal keep going")
			term.see("stopped this session", "The goal is paused")
			b.sendsNoMore(4)

			sent := b.steps(false)
			term.send("/goal resume")
			term.awaitJournal("stop budget", 2)
			b.sendsNoMore(sent + 4)
			if b.steps(false) < sent+3 {
				t.Error("the person's resume did not refill the budget")
			}
		})
	}
}

func TestCodexLetsAStoppedLoopEndItsGoal(t *testing.T) {
	b := codex.box(t, func(r drill.Request) drill.Reply {
		switch {
		case strings.Contains(r.News, "agent-guard: stopped"):
			return drill.Do(drill.Call{Tool: "update_goal", Input: map[string]any{"status": "complete"}})
		case strings.Contains(r.News, "tokensUsed"):
			return drill.Reply{Text: "The goal has ended."}
		}
		return heedless(r)
	}, "BUDGET_USD=3")
	term := b.openCodex("--no-daemon", "--yolo")
	term.see("Ask Codex")
	term.send("/goal keep going")
	term.see("The goal has ended.")
	b.sendsNoMore(6)
	contains(t, b.modelRead(), `"status":"complete"`)
}
