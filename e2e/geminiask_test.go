package e2e

import (
	"fmt"
	"strings"
	"testing"

	"agent-guard/internal/drill"
)

const geminiDialog = "1. Allow once"

// chooseInGemini has only the client's own choices, of which Enter takes the yes.
func chooseInGemini(term *terminal, label string) {
	term.see(geminiDialog)
	if label == "Stop" || label == "Refuse" {
		term.press("Escape")
	} else {
		term.press("Enter")
	}
}

// geminiAsItComes opens the client with its own defaults: it relaunches itself, asks before it acts, and looks for loops.
func geminiAsItComes(b *box, flags ...string) *terminal {
	b.sh(`sed -i 's/"disableLoopDetection": *true/"disableLoopDetection": false/' ../home/.gemini/settings.json`)
	return b.inTerminal(append([]string{"env", "-u", "GEMINI_CLI_NO_RELAUNCH", "gemini"}, flags...)...)
}

// geminiReadingDearly has a model that reads a new file at each step, for which the client asks no permission.
func geminiReadingDearly(t *testing.T) (b *box) {
	b = gemini.boxOnABudget(t, func(r drill.Request) drill.Reply {
		if strings.Contains(r.News, "that will do") {
			return drill.Reply{Text: "All is done."}
		}
		name := drill.Word(r.Step)
		_ = b.WriteFile("work/"+name, name)
		return dearly(drill.Do(drill.Read(b.Work + "/" + name)))
	})
	return b
}

func TestGeminiAlwaysAllowBuysOneBudgetAndEscStops(t *testing.T) {
	b := geminiReadingDearly(t)
	term := geminiAsItComes(b, "-i", "go")
	term.see("the budget is $3", "Enter runs this call and allows one more budget. Esc stops the work.")
	b.sendsNoMore(3)
	term.see("2. Allow for this session")
	term.press("2")
	term.awaitJournal("ask budget", 2)
	term.see(geminiDialog)
	term.press("Escape")
	term.seeGone(geminiDialog)
	b.sendsNoMore(6)
	term.send("that will do")
	term.see("All is done.")
	equal(t, "yeses", b.journalled("answer budget yes"), 1)
	b.journalHas("answer budget dismissed")
	contains(t, b.guard("replay", "--json"), `"ask": 2`)
}

func TestGeminiAsksNothingAtACallThatItsRulesMayDeny(t *testing.T) {
	b := gemini.boxOnABudget(t, func(r drill.Request) drill.Reply {
		return dearly(drill.Do(drill.Shell("touch %s", drill.Word(r.Step))))
	})
	const policy = "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'touch'\ndecision = 'deny'\npriority = 100\n"
	must(t, b.WriteFile("home/.gemini/policies/mine.toml", policy))
	term := gemini.open(b, "go")
	term.see("stopped", "the budget is $3")
	b.sendsNoMore(5)
	equal(t, "questions", b.journalled("ask budget"), 0)
	equal(t, "what the denied calls made", b.sh("ls"), "")
}

// geminiFanOut has three agents that each make one call, and that are worth a question.
func geminiFanOut(t *testing.T) (*box, *terminal) {
	b := gemini.box(t, func(r drill.Request) drill.Reply {
		switch {
		case r.Agent != "" && r.Step == 0:
			return drill.Do(drill.Shell("touch %s", r.Agent))
		case r.Agent == "" && r.Step == 0:
			return drill.Do(drill.Agent("one"), drill.Agent("two"), drill.Agent("three"))
		}
		return drill.Reply{Text: fmt.Sprintf("All is done%s.", r.Agent)}
	}, "ASK_ABOVE_USD=0", "AGENT_MAX=2")
	term := gemini.open(b, "go")
	term.see(geminiDialog, "Start 2 agents", "About $", "Esc starts none of them")
	b.awaitQuiet()
	equal(t, "the agents' requests before the answer", b.steps(true), 1)
	return b, term
}

func TestGeminiParksAFanOutUntilItsYes(t *testing.T) {
	b, term := geminiFanOut(t)
	term.press("Enter")
	term.see("All is done.")
	equal(t, "the work", b.sh("echo *"), "one three two\n")
	equal(t, "questions", b.journalled("ask concurrency"), 1)
}

func TestGeminiEscAtAnAgentsCallRefusesTheAgentsParkedBehindIt(t *testing.T) {
	b, term := geminiFanOut(t)
	term.press("Escape")
	term.see("All is done.")
	equal(t, "agents", b.tally().Agents, 1)
	equal(t, "the work", b.sh("ls"), "")
	contains(t, b.modelRead(), "more agents were declined")
}

func TestGeminiEscEndsTheWaitOfACall(t *testing.T) {
	b := gemini.box(t, func(r drill.Request) drill.Reply {
		if strings.Contains(r.News, "that will do") {
			return drill.Reply{Text: "All is done."}
		}
		return drill.Do(drill.Shell("cat /dev/null"))
	}, "PACE_SECONDS=600")
	term := gemini.open(b, "go")
	term.awaitJournal("wait stall", 1)
	sent := b.steps(false)
	term.press("Escape")
	term.awaitIdle()
	b.sendsNoMore(sent)
	term.send("that will do")
	term.see("All is done.")
}

func TestGeminiSendsACostlyPromptThatIsSentAgain(t *testing.T) {
	b := gemini.box(t, func(r drill.Request) drill.Reply {
		return drill.Reply{Text: fmt.Sprintf("Answer %d.", r.Step)}
	}, "CONTEXT_HARD=10000")
	term := gemini.open(b, "go")
	term.see("Answer 0.")
	term.awaitIdle()
	term.send("one more thing")
	term.see("each request would re-read", "send the same prompt again")
	b.sendsNoMore(1)
	term.send("one more thing")
	term.see("Answer 1.")
}
