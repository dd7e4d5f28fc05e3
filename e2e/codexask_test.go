package e2e

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"agent-guard/internal/drill"
)

const codexDialog = "enter to submit"

// answer picks the option with this label in Codex's dialog.
func (term *terminal) answer(label string) {
	term.t.Helper()
	term.see(codexDialog, ". "+label)
	chosen := regexp.MustCompile(`› \d\. ` + regexp.QuoteMeta(label))
	term.await(label+" to be chosen", func() bool {
		time.Sleep(200 * time.Millisecond)
		if chosen.MatchString(term.screen()) {
			return true
		}
		term.press("Down")
		return false
	})
	term.press("Enter")
}

func TestCodexAsksAboutItsBudget(t *testing.T) {
	b := codex.box(t, func(r drill.Request) drill.Reply {
		if r.Step == 4 {
			return drill.Reply{Text: "All is done."}
		}
		return heedless(r)
	}, "BUDGET_USD=3")
	term := b.openCodex("go")
	term.see("the budget is $3", "Its latest requests cost about")
	equal(t, "requests before the answer", b.steps(false), 3)
	term.answer("Go on")
	term.see("All is done.")
	b.journalHas("ask budget", "answer budget yes")

	term.send("more")
	term.see(codexDialog)
	sent := b.steps(false)
	term.press("Escape")
	term.see("stopped this session", "Conversation interrupted")
	b.sendsNoMore(sent)

	// A command from a shell settles the question too, and closes its dialog.
	term.send("once more")
	term.see(codexDialog)
	b.guard("allow")
	term.await("the work's end", func() bool { return b.steps(false) == 21 })
	term.seeGone(codexDialog)
}

func TestCodexAsksThePriceOfAgents(t *testing.T) {
	b := codex.box(t, func(r drill.Request) drill.Reply {
		switch {
		case r.Agent != "":
			return drill.Reply{}
		case r.Step == 0:
			return drill.Do(drill.Agents(6, "Part")...)
		}
		return drill.Reply{Text: "All is done."}
	}, "ROLLING_MAX=2")
	term := b.openCodex("go")
	term.see("Start 6 agents", "About $")
	equal(t, "agents before the answer", b.tally().Agents, 0)
	term.answer("Go ahead")
	term.see("All is done.")
	equal(t, "agents", b.tally().Agents, 6)
	equal(t, "questions", b.journalled("ask starts"), 1)
}

func TestCodexAsksForAnAgentAndEndsItAfterANo(t *testing.T) {
	b := codex.box(t, func(r drill.Request) drill.Reply {
		if r.Agent != "" {
			return heedless(r)
		}
		return inOrder(drill.Do(drill.Agent("Work")), drill.Do(codexWait))(r)
	}, "BUDGET_USD=3")
	term := b.openCodex("go")
	// The scripted API names a task after its call.
	term.see("In agent 1 (call_", "the budget is $3")
	equal(t, "requests before the answer", b.steps(true), 3)
	term.answer("Stop")
	term.awaitJournal("stop budget", 1)
	b.awaitQuiet()
	// An agent is given three responses to hand back, and one refusal.
	if sent := b.steps(true); sent > 8 {
		t.Errorf("the agent sent %d requests", sent)
	}
	lacks(t, b.modelRead(), "In agent 1")
	lacks(t, b.doctor(), "socket")
}

// behindAFullWindow makes six calls, and then ends each turn.
func behindAFullWindow(resetsIn time.Duration) drill.Script {
	return drill.Window{Percent: 96, ResetsIn: resetsIn}.Serving(func(r drill.Request) drill.Reply {
		if r.Step >= 6 {
			return drill.Reply{Text: "All is done."}
		}
		return drill.Do(drill.Distinct(r.Step))
	})
}

// The window resets later than Codex would call the model about a script that is held.
func TestCodexParksAScriptUntilTheReset(t *testing.T) { parksAScript(t) }

func TestCodexWithoutItsDaemonParksAScript(t *testing.T) { parksAScript(t, "--no-daemon") }

func parksAScript(t *testing.T, flags ...string) {
	const resetsIn = 38 * time.Second
	b := codex.box(t, behindAFullWindow(resetsIn))
	term := b.openCodex(append(flags, "go")...)
	term.see("parked until the reset", "`agent-guard allow`", codexDialog)
	term.see("All is done.")
	term.seeGone(codexDialog)
	early := slices.DeleteFunc(b.API.Exchanges(), func(x drill.Exchange) bool { return x.Side || x.Reply.Plan.FiveHour == 0 })
	equal(t, "requests before the reset", len(early), 2)
	b.journalHas("park reserve")
}

func TestCodexObeysEscDuringAWait(t *testing.T) {
	b := codex.box(t, behindAFullWindow(time.Hour))
	term := b.openCodex("go")
	term.answer("Keep waiting")
	term.seeGone(codexDialog)
	term.press("Escape")
	term.see("Conversation interrupted")
	equal(t, "requests", b.steps(false), 2)
	// Scripts give their results again, and the person's prompt may use the reserve.
	term.send("carry on")
	term.see("All is done.")
}

// Codex would call the model about a script that has run for 30 seconds.
func TestCodexWithoutItsDaemonAsksAndHoldsAStoppedLoop(t *testing.T) {
	b := codex.box(t, heedless, "BUDGET_USD=3")
	term := b.openCodex("--no-daemon")
	term.see("Ask Codex")
	term.send("/new")
	term.seeGone("/new")
	term.send("go")
	term.see("the budget is $3", "Its latest requests cost about")
	term.answer("Go on")
	term.awaitJournal("ask budget", 2)
	term.answer("Stop")
	term.see("stopped this session", "To end the turn, press Esc twice")
	sent := b.steps(false)
	time.Sleep(33 * time.Second)
	equal(t, "requests while it is held", b.steps(false), sent)
	term.leaveHold()
	b.sendsNoMore(sent + 1)
}

// leaveHold ends a turn that is held behind a dialog. The first Esc closes that.
func (term *terminal) leaveHold() {
	term.t.Helper()
	term.see(codexDialog)
	term.press("Escape")
	term.seeGone(codexDialog)
	term.press("Escape")
	term.see("Conversation interrupted")
}
