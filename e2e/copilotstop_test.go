package e2e

import (
	"strings"
	"testing"

	"agent-guard/internal/drill"
)

func TestCopilotIsInterruptedWhenAHeadlessReaderGoesOn(t *testing.T) {
	b := copilotReading(t, false)
	copilot.shown(t, b.headless("go"), "the budget is $3", "the session can be resumed")
	b.sendsNoMore(8)
	b.guard("allow")
	contains(t, b.headless(carryOn, "--continue").Stdout, "All is done.")
}

func TestCopilotReplaysAutopilotAsNoPerson(t *testing.T) {
	b := copilot.boxOnABudget(t, func(drill.Request) drill.Reply { return dearly(drill.Reply{Text: "Still at it."}) })
	b.guard("uninstall", "copilot")
	b.headless("go", "--autopilot")
	equal(t, "requests", b.steps(false), 6)
	contains(t, b.guard("replay", "--json"), `"rule": "budget"`)
}

// Towards an objective, autopilot never gives up by itself.
func TestCopilotStopsAutopilotThatMakesNoCall(t *testing.T) {
	b := copilot.boxOnABudget(t, func(r drill.Request) drill.Reply {
		if strings.Contains(r.News, carryOn) {
			return drill.Do(drill.Call{Tool: "task_complete", Input: map[string]any{"summary": "All is done."}})
		}
		return dearly(drill.Reply{Text: "Still at it."})
	})
	term := b.openCopilot("--allow-all", "-i", "/goal go")
	term.see("the budget is $3", "Autopilot is held")
	b.sendsNoMore(5)
	equal(t, "the journal", strings.Join(b.journal(), "; "), "stop budget")
	term.send(carryOn)
	term.see("All is done.")
}

func TestCopilotLetsAStoppedAutopilotEndItsTask(t *testing.T) {
	var b *box
	b = copilot.boxOnABudget(t, func(r drill.Request) drill.Reply {
		if strings.Contains(r.News, "agent-guard: stopped") {
			return drill.Do(drill.Call{Tool: "task_complete", Input: map[string]any{"summary": "This much is done."}})
		}
		return dearly(drill.Do(drill.Read(b.Work + "/" + drill.Word(r.Step))))
	})
	term := b.openCopilot("--allow-all", "--autopilot", "-i", "go")
	term.see("Task complete", "This much is done.")
	b.sendsNoMore(6)
	equal(t, "the journal", strings.Join(b.journal(), "; "), "stop budget")
}

func TestCopilotObeysEscWhileACallIsSlowedDown(t *testing.T) {
	var b *box
	b = copilot.box(t, func(r drill.Request) drill.Reply {
		if r.Step >= 20 {
			return drill.Reply{}
		}
		return drill.Do(drill.Read(b.Work)).After(copilot.lag / 3)
	}, "PACE_SECONDS=450")
	term := b.openCopilot("-i", "go")
	term.see("slowing this call down")
	sent := b.steps(false)
	term.interrupt(copilot)
	term.see("Operation cancelled by user")
	b.sendsNoMore(sent)
}
