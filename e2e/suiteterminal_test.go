package e2e

import (
	"strings"
	"testing"

	"agent-guard/internal/drill"
	"agent-guard/internal/guard"
)

// The scenarios of the suite in which a model heeds nothing, most of them at a terminal.

// dialogKeys is how a person meets the guard's question in a harness. Every harness that can ask has them.
type dialogKeys struct {
	// sign is on the screen while the dialog is open.
	sign string
	// choose picks the option with this label, or the nearest thing to it.
	choose func(term *terminal, label string)
}

func canAsk(s setup) bool { return !s.lacks().Dialog }

// dear costs a little over a dollar in any harness, so that the third such response spends a budget of $3.
var dear = guard.Usage{Input: 5, CacheRead: 20_000, Output: 26_000}

// dearPrices makes that so, whichever model a harness chooses: each has a hyphen in its name.
const dearPrices = "[prices.-]\ninput = 1\noutput = 40\n"

func dearly(reply drill.Reply) drill.Reply {
	reply.Usage = dear
	return reply
}

// heedless makes 20 dear calls, whatever it reads.
func heedless(r drill.Request) drill.Reply {
	if r.Step >= 20 {
		return drill.Reply{}
	}
	return dearly(drill.Do(drill.Distinct(r.Step)))
}

// open starts the client's terminal interface on a prompt.
func (s setup) open(b *box, prompt string) *terminal {
	return b.inTerminal(append([]string{b.Bin(s.stage.Program())}, s.stage.Interactive(prompt)...)...)
}

// boxOnABudget has a budget of $3, of which each dear response spends a third.
func (s setup) boxOnABudget(t *testing.T, script drill.Script) *box {
	t.Helper()
	b := s.box(t, func(r drill.Request) drill.Reply { return script(r).After(s.lag / 3) }, "BUDGET_USD=3")
	must(t, b.WriteFile("home/.config/agent-guard/config.toml", dearPrices))
	return b
}

// sendsNoMore checks that the main loop has sent at most that many requests, and has gone quiet.
func (b *box) sendsNoMore(most int) {
	b.t.Helper()
	b.awaitQuiet()
	if sent := b.steps(false); sent > most {
		b.t.Errorf("%d requests were sent, and %d is the most", sent, most)
	}
}

// holdsAHeedlessModel has a model that only reads files, as a harness may treat shell commands apart.
func holdsAHeedlessModel(t *testing.T, s setup) {
	var b *box
	b = s.boxOnABudget(t, func(r drill.Request) drill.Reply {
		if r.Step >= 20 {
			return drill.Reply{}
		}
		name := strings.Repeat("x", r.Step+1)
		_ = b.WriteFile("work/"+name, name)
		return dearly(drill.Do(drill.Read(b.Work + "/" + name)))
	})
	term := s.open(b, "go")
	term.await("the budget to trip", func() bool { return b.journalled("ask budget")+b.journalled("stop budget") > 0 })
	term.see("budget is $3")
	b.sendsNoMore(8)
	contains(t, b.guard("status"), s.stage.Harness.Name+", attended")
}

func finishesAfterAYes(t *testing.T, s setup) {
	const steps = 5
	b := s.boxOnABudget(t, func(r drill.Request) drill.Reply {
		if r.Step == steps {
			return drill.Reply{Text: "All is done."}
		}
		return dearly(drill.Do(drill.Shell("touch step%d", r.Step)))
	})
	term := s.open(b, "go")
	term.see(s.dialog.sign, "budget is $3", "cost about")
	b.sendsNoMore(steps)
	s.dialog.choose(term, "Go on")
	term.see("All is done.")
	equal(t, "the work", b.sh("echo *"), "step0 step1 step2 step3 step4\n")
	equal(t, "questions", b.journalled("ask budget"), 1)
	b.journalHas("answer budget yes")
	lacks(t, b.modelRead(), "agent-guard allow", "cost about")
}

// obeysEscDuringAWait has an agent that waits for the slot which another session holds.
func obeysEscDuringAWait(t *testing.T, s setup) {
	b := s.box(t, func(r drill.Request) drill.Reply {
		switch {
		case r.Agent != "" && r.Step == 0:
			return drill.Do(waitForRelease("touch begun"))
		case r.Agent != "":
			return drill.Reply{}
		case r.Step == 0:
			return drill.Do(awaitedAgent("Work"))
		case strings.Contains(r.News, "that will do"):
			return drill.Reply{Text: "All is done."}
		}
		return drill.Do(waitForRelease())
	}, "AGENT_MAX=1")
	b.start("hold the slot")
	b.await("the first agent", func() bool { return b.sh("ls") == "begun\n" })
	term := s.open(b, "go")
	isQueued := func() bool { return strings.Contains(b.guard("status"), "1 queued") }
	b.await("a question or a wait", func() bool { return b.journalled("ask concurrency") > 0 || isQueued() })
	if b.journalled("ask concurrency") > 0 {
		s.dialog.choose(term, "Queue")
		term.seeGone(s.dialog.sign)
	}
	b.await("the wait", isQueued)
	if !s.hidesWaits {
		term.see("queued")
	}
	b.awaitQuiet()
	sent := b.steps(false)
	term.interrupt(s)
	b.await("the wait to end", func() bool { return !isQueued() })
	b.sendsNoMore(sent)
	term.send("that will do")
	term.see("All is done.")
	equal(t, "agents", b.tally().Agents, 1)
}

func (term *terminal) interrupt(s setup) {
	if !s.twoEscapes {
		term.press("Escape")
		return
	}
	// tmux times the gap itself. On a busy machine, a second run of it comes too late to make a pair.
	term.tmux("send-keys", "Escape", ";", "run-shell", "-d", "0.2", ";", "send-keys", "Escape")
}

// stopsALoopOfPrompts runs the client again and again on one conversation, in which the model makes no call.
func stopsALoopOfPrompts(t *testing.T, s setup) {
	b := s.boxOnABudget(t, func(drill.Request) drill.Reply { return dearly(drill.Reply{Text: "Still at it."}) })
	b.headless("go")
	for range 5 {
		_, _ = b.Headless(b.context(), "go on", s.stage.Resume...)
	}
	b.sendsNoMore(4)
	b.journalHas("stop budget")
}
