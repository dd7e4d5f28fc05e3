package e2e

import (
	"strings"
	"testing"

	"agent-guard/internal/drill"
)

// The terminal interface of opencode and of its forks.

const opencodeDialog = "Arrows choose"

func isOpencodeOrAFork(s setup) bool { return s.dialog.sign == opencodeDialog }

// chooseInOpencode counts rows, as the options have no numbers. The first is two rows below the hint.
func chooseInOpencode(term *terminal, label string) {
	term.t.Helper()
	term.see(opencodeDialog, label)
	_, below, _ := strings.Cut(term.tmux("capture-pane", "-p"), opencodeDialog)
	between, _, _ := strings.Cut(below, label)
	for range strings.Count(between, "\n") - 2 {
		term.press("Down")
	}
	term.press("Enter")
	term.seeGone(opencodeDialog)
}

// slashInOpencode runs /agent-guard, reads its output and closes it.
func (term *terminal) slashInOpencode(words string, output ...string) {
	term.t.Helper()
	term.send(strings.TrimSpace("/agent-guard " + words))
	term.see("Esc closes")
	term.see(output...)
	term.press("Escape")
	term.seeGone("Esc closes")
}

func TestOpencodeSaysHowToCarryOnAfterANo(t *testing.T) {
	eachSetup(t, isOpencodeOrAFork, func(t *testing.T, s setup) {
		b := s.boxOnABudget(t, heedless)
		term := s.open(b, "go")
		chooseInOpencode(term, "Stop")
		term.see("agent-guard: stopped: ")
		b.awaitQuiet()
		// The toast wraps its lines among the conversation's, so only single words can be looked for.
		term.see("carries")
		b.await("the request for a title", func() bool { return b.tally().Requests > b.steps(false) })
		equal(t, "sessions", len(b.status().Sessions), 1)
	})
}

func TestOpencodeAsksOnceForAgentsAndNoSlipBuysThem(t *testing.T) {
	eachSetup(t, isOpencodeOrAFork, func(t *testing.T, s setup) {
		b := s.box(t, func(r drill.Request) drill.Reply {
			switch {
			case r.Agent != "":
				return drill.Reply{}
			case r.Step%2 == 0:
				return drill.Do(drill.Agents(6, "Part")...)
			}
			return drill.Reply{Text: "Turn " + strings.Repeat("I", r.Step/2+1) + " is over."}
		}, "ROLLING_MAX=1", "ASK_ABOVE_USD=0")
		term := s.open(b, "go")
		term.see(opencodeDialog, "agents on Sonnet? About $")

		// The person was typing a prompt whose letters are those of a yes.
		term.send("go ahead")
		term.see("Turn I is over.", "go ahead")
		b.journalHas("answer starts no")
		equal(t, "agents", b.tally().Agents, 0)

		term.press("Enter")
		term.see(opencodeDialog)
		term.press("Escape")
		term.see("Turn II is over.")
		b.journalHas("answer starts dismissed")
		equal(t, "agents", b.tally().Agents, 0)

		term.send("once more")
		term.see("Start 6 agents", "Go ahead")
		chooseInOpencode(term, "Go ahead")
		term.see("Turn III is over.")
		equal(t, "agents", b.tally().Agents, 6)
		equal(t, "questions", b.journalled("ask starts"), 3)
	})
}

func TestOpencodeParksBehindAQuestionUntilAnAllowClosesIt(t *testing.T) {
	b := opencode.boxOnABudget(t, func(r drill.Request) drill.Reply {
		if r.Step == 4 {
			return drill.Reply{Text: "All is done."}
		}
		return heedless(r)
	})
	b.Env = append(b.Env, "AGENT_GUARD_ASK_SECONDS=1")
	term := opencode.open(b, "go")
	term.awaitJournal("answer budget unanswered", 1)
	term.see(opencodeDialog, "1 awaiting your answer")
	b.sendsNoMore(3)
	b.guard("allow")
	term.seeGone(opencodeDialog)
	term.see("All is done.")
}

func TestOpencodeRunsTheSlashCommandWithoutTheModel(t *testing.T) {
	eachSetup(t, isOpencodeOrAFork, func(t *testing.T, s setup) {
		b := s.box(t, inOrder(drill.Do(drill.Agents(2, "Part")...), drill.Do(waitForRelease("touch begun")), heedless(drill.Request{})), "ROLLING_MAX=1")
		term := b.inTerminal(b.Bin(s.stage.Program()))
		term.see("Ask anything")
		term.slashInOpencode("allow agents", "in this session")
		term.slashInOpencode("", s.stage.Harness.Name+", attended")
		term.slashInOpencode("explain budget", "BUDGET_USD", "/agent-guard allow")
		term.slashInOpencode("nonsense", "is not a command")
		equal(t, "requests", len(b.API.Exchanges()), 0)

		term.send("begin")
		b.await("the call", func() bool { return b.sh("ls") == "begun\n" })
		equal(t, "agents under the lift", b.tally().Agents, 2)
		term.slashInOpencode("stop", "in this session")
		b.release()
		term.see("a person ordered a stop")
		b.sendsNoMore(2)
		lacks(t, b.modelRead(), "/agent-guard ", "nonsense")
	})
}

func TestOpencodeTakesNoOrderThatComesAsAPrompt(t *testing.T) {
	b := opencode.box(t, inOrder())
	contains(t, b.exits(1, "opencode run /agent-guard explain retry </dev/null"), "FAILURE_MAX")
	contains(t, b.exits(1, "opencode run --continue '/agent-guard pause' </dev/null"), "person")
	equal(t, "requests", len(b.API.Exchanges()), 0)
	b.headless("go", "--continue")
	lacks(t, b.modelRead(), "/agent-guard", "FAILURE_MAX")
}

func TestOpencodeKeepsAHeldPromptAndCompactsBeforeIt(t *testing.T) {
	eachSetup(t, isOpencodeOrAFork, func(t *testing.T, s setup) {
		sent := 0
		b := s.box(t, func(r drill.Request) drill.Reply {
			if strings.Contains(r.News, "second wish") {
				sent++
				return drill.Reply{Text: "All is done."}
			}
			return drill.Reply{Text: "It is large."}.At(300_000)
		}, "CONTEXT_HARD=250000")
		term := s.open(b, "go")
		term.see("It is large.")
		term.awaitIdle()
		term.send("second wish")
		term.see("Send the prompt?")
		chooseInOpencode(term, "Cancel")
		term.await("the prompt in its box", func() bool { return strings.Count(term.screen(), "second wish") == 2 })
		term.awaitIdle()
		term.press("Enter")
		chooseInOpencode(term, "Compact, then send")
		term.see("All is done.")
		equal(t, "requests with the prompt", sent, 1)
		equal(t, "questions", b.journalled("ask context"), 2)
	})
}

// The released plugin has no half in the interface, and neither has one whose line in tui.jsonc is gone.
func TestOpencodeGivesTheUnattendedVerdictWhereItCannotAsk(t *testing.T) {
	for name, prepare := range map[string]func(*box){
		"released": func(b *box) {
			b.guard("uninstall")
			b.installReleased("opencode")
			contains(b.t, b.doctor(), "from another version")
		},
		"unlisted": func(b *box) {
			b.sh("rm ~/.config/opencode/tui.jsonc")
			contains(b.t, b.doctor(), "no question can be asked")
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := opencode.boxOnABudget(t, func(r drill.Request) drill.Reply {
				if r.Agent != "" {
					return drill.Reply{}
				} else if r.Step == 0 {
					return drill.Do(drill.Agent("Work"))
				}
				return heedless(r)
			})
			prepare(b)
			opencode.open(b, "go").see("agent-guard: stopped")
			b.sendsNoMore(4)
			equal(t, "agents", b.tally().Agents, 1)
			lacks(t, strings.Join(b.journal(), "; "), "ask ")
			contains(t, b.guard("status"), "opencode, attended")
		})
	}
}
