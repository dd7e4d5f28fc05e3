package e2e

import (
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
)

// openCopilot opens Copilot's terminal with no flag but these.
func (b *box) openCopilot(args ...string) *terminal {
	return b.inTerminal(append([]string{b.Bin("copilot")}, args...)...)
}

const carryOn = "that will do"

// copilotReading has a model that reads two new files in each dear response, and ends only at the prompt carryOn. With
// inAgent, the main loop leaves that to an agent.
func copilotReading(t *testing.T, inAgent bool) (b *box) {
	b = copilot.boxOnABudget(t, func(r drill.Request) drill.Reply {
		switch {
		case strings.Contains(r.News, carryOn) || r.Step >= 20:
			return drill.Reply{Text: "All is done."}
		case inAgent && r.Agent == "":
			return drill.Do(awaitedAgent("Work"))
		}
		var calls []drill.Call
		for _, name := range []string{drill.Word(2 * r.Step), drill.Word(2*r.Step + 1)} {
			_ = b.WriteFile("work/"+name, name)
			calls = append(calls, drill.Read(b.Work+"/"+name))
		}
		return dearly(drill.Do(calls...))
	})
	return b
}

func TestCopilotHoldsAReaderAfterANo(t *testing.T) {
	b := copilotReading(t, false)
	term := b.openCopilot("-i", "go")
	term.see("the budget is $3")
	chooseInCopilot(term, "Stop")
	term.see("so it is held")
	b.sendsNoMore(6)
	sent := b.steps(false)
	term.interrupt(copilot)
	term.see("Operation cancelled by user")
	b.sendsNoMore(sent)
	term.send(carryOn)
	term.see("All is done.")
	equal(t, "the journal", strings.Join(b.journal(), "; "), "ask budget; answer budget no; stop budget")
}

func TestCopilotAsksForAnAgentAndHoldsItAfterANo(t *testing.T) {
	b := copilotReading(t, true)
	term := b.openCopilot("-i", "go")
	term.see("In agent 1", "the budget is $3")
	chooseInCopilot(term, "Stop")
	term.see("held after one more request")
	most := b.tally().Requests + 1
	chooseInCopilot(term, "Stop")
	// If the transcript lags, the hold may begin a call sooner, and nothing shows it.
	denied := time.Now()
	b.await("the hold", func() bool { return b.tally().Requests >= most || time.Since(denied) > 10*time.Second })
	b.awaitQuiet()
	term.press("C-c")
	term.see("Operation cancelled by user")
	b.awaitQuiet()
	if sent := b.tally().Requests; sent > most {
		t.Errorf("%d requests were sent, and %d is the most", sent, most)
	}
	term.send(carryOn)
	term.see("All is done.")
	b.awaitStatus("0 of 4 agents running")
}

func TestCopilotAsksThePriceOfAgents(t *testing.T) {
	b := copilot.box(t, func(r drill.Request) drill.Reply {
		if r.Agent == "" && r.Step%2 == 0 {
			return drill.Do(drill.Agents(8, drill.Word(r.Step))...)
		}
		return drill.Reply{Text: "Done with " + drill.Word(r.Step)}
	}, "ROLLING_MAX=2")
	term := b.openCopilot("-i", "go")
	term.see("Start 8 agents", "About $")
	chooseInCopilot(term, "Refuse")
	term.see("Done with " + drill.Word(1))
	equal(t, "agents after a no", b.tally().Agents, 0)
	equal(t, "stops for one refused response", b.journalled("stop refusals"), 0)

	term.send("start them after all")
	term.see("Start 8 agents", copilotDialog)
	chooseInCopilot(term, "Go ahead")
	term.see("Done with " + drill.Word(3))
	equal(t, "agents after a yes", b.tally().Agents, 8)
	equal(t, "questions", b.journalled("ask starts"), 2)
	b.awaitStatus("0 of 4 agents running, 0 queued")
}

// A yes in a hook's dialog would run the command.
func TestCopilotAsksNothingWhereARuleDeniesCalls(t *testing.T) {
	b := copilot.boxOnABudget(t, func(r drill.Request) drill.Reply {
		if r.Step >= 20 {
			return drill.Reply{}
		}
		return dearly(drill.Do(drill.Shell("touch step%d", r.Step)))
	})
	term := b.openCopilot("--allow-all-tools", "--deny-tool", "shell(touch)", "-i", "go")
	term.see("the budget is $3")
	b.sendsNoMore(5)
	equal(t, "the journal", strings.Join(b.journal(), "; "), "stop budget")
	equal(t, "files", b.sh("ls"), "")
}
