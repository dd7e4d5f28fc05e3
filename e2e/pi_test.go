package e2e

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
	"agent-guard/internal/guard"
)

var pi = withTraits("pi", traits{
	dropFails: true, compactsOnlyAtPrompts: true, dialog: dialogKeys{piDialog, chooseInPi},
})

const piDialog = "↑↓ navigate"

func chooseInPi(term *terminal, label string) {
	term.t.Helper()
	term.see(piDialog, label)
	// selected is the options from the selected one on.
	selected := func() string {
		options, _, _ := strings.Cut(term.screen(), piDialog)
		return options[max(0, strings.LastIndex(options, "→ ")):]
	}
	for before := selected(); !strings.HasPrefix(before, "→ "+label); before = selected() {
		term.press("Down")
		term.await("the next option", func() bool { return selected() != before })
	}
	term.press("Enter")
}

// addToPi gives pi an extension of the user's.
func (b *box) addToPi(body string) {
	must(b.t, b.WriteFile("home/.pi/agent/extensions/own.js", "export default pi => {"+body+"}"))
}

// allServed is what the scripted API counted, with the side requests, which pi records too.
func (b *box) allServed() (usage guard.Usage, usd float64) {
	for _, x := range b.API.Exchanges() {
		usage.Input += x.Reply.Usage.Input
		usage.Output += x.Reply.Usage.Output
		usage.CacheRead += x.Reply.Usage.CacheRead
		usage.CacheWrite += x.Reply.Usage.CacheWrite
		usd += x.Cost()
	}
	return usage, usd
}

func TestPiParksAndFinishesAfterTheReset(t *testing.T) {
	b := pi.box(t, drill.Window{Percent: 97, ResetsIn: parkTime(t)}.Serving(obedient(3)))
	term := pi.open(b, "go")
	term.see("parked until the reset")
	reset := b.API.Exchanges()[0].Reply.Plan.Reset
	time.Sleep(time.Until(reset))
	term.see("All done.")
	term.seeGone("1 parked until")
	equal(t, "the second request came before the reset", b.API.Exchanges()[1].At.Before(reset), false)
	equal(t, "requests", b.steps(false), 4)
}

func TestPiObeysEscDuringAPark(t *testing.T) {
	b := pi.box(t, drill.Window{Percent: 97, ResetsIn: time.Hour}.Serving(obedient(3)))
	term := pi.open(b, "go")
	term.see("parked until the reset", "agent-guard: 1 parked until")
	term.press("Escape")
	term.seeGone("1 parked until")
	term.awaitIdle()
	b.sendsNoMore(1)
	term.send("a quick question")
	term.see("A quick answer.")
	// The meter stands in the footer, below the name of the model.
	term.await("the meter", func() bool {
		screen := term.screen()
		return strings.Contains(screen[strings.LastIndex(screen, "claude-opus"):], "97%")
	})
}

func TestPiTakesCommandsThatTheModelNeverReads(t *testing.T) {
	b := pi.box(t, func(r drill.Request) drill.Reply {
		if strings.Contains(r.News, "once more") {
			return drill.Reply{Text: "All is done."}
		}
		return drill.Do(waitForRelease("touch begun"))
	})
	term := pi.open(b, "mend the parser")
	b.await("the call", func() bool { return b.sh("ls") == "begun\n" })
	term.send("/agent-guard status")
	term.see("The guard is on.", "pi, attended")
	contains(t, b.guard("status"), "mend the parser")
	term.send("/agent-guard nonsense")
	term.see("is not a command")
	term.send("/agent-guard stop")
	b.awaitStatus("stop")
	b.release()
	term.see("a person ordered a stop")
	b.sendsNoMore(1)

	// A new session has an extension and a bridge of its own.
	first := b.status().Sessions[0].ID
	term.send("/new")
	b.await("the new session", func() bool {
		sessions := b.status().Sessions
		return len(sessions) == 1 && sessions[0].ID != first
	})
	term.send("/agent-guard explain budget")
	term.see("BUDGET_USD")
	term.send("once more")
	term.see("All is done.")
	lacks(t, b.modelRead(), "agent-guard", "The guard is on", "BUDGET_USD")
	for _, text := range b.transcripts() {
		lacks(t, text, "/agent-guard status", "The guard is on", "BUDGET_USD")
	}
}

func TestPiPutsACancelledPromptBackAndCompactsBeforeItSends(t *testing.T) {
	b := pi.box(t, inOrder(drill.Reply{Text: "A long answer."}.At(600_000), drill.Reply{Text: "All is done."}))
	term := pi.open(b, "go")
	term.see("A long answer.")
	term.send("what is left")
	term.see(piDialog)
	term.press("Escape")
	term.see("prompt not sent", "what is left")
	equal(t, "requests", len(b.API.Exchanges()), 1)

	term.press("Enter")
	chooseInPi(term, "Compact, then send")
	term.see("All is done.")
	exchanges := b.API.Exchanges()
	equal(t, "the second request is for a summary", exchanges[1].Side, true)
	contains(t, exchanges[len(exchanges)-1].News, "what is left")
}

func TestPiStopsAnExtensionThatReopensEveryTurn(t *testing.T) {
	t.Parallel()
	// Each gives up after 40 turns, so that a fault ends.
	for name, handler := range map[string]string{
		"by a prompt":       `pi.on('agent_settled', () => { if (again()) pi.sendUserMessage('Not done yet.') })`,
		"by a follow-up":    `pi.on('agent_end', () => { if (again()) pi.sendUserMessage('Not done yet.', { deliverAs: 'followUp' }) })`,
		"by a continuation": `pi.on('agent_before_settle', () => again() && { continue: true, entries: [{ type: 'custom_message', customType: 'own', content: 'Not done yet.', display: false }] })`,
	} {
		t.Run(name, func(t *testing.T) {
			b := pi.boxOnABudget(t, func(drill.Request) drill.Reply { return dearly(drill.Reply{Text: "Still at it."}) })
			b.addToPi(`let turns = 0; const again = () => { console.error('turn', ++turns); return turns < 40 };` + handler)
			output := pi.finish(t, b.start("go", "--mode", "json"))
			equal(t, "requests", b.steps(false), 3)
			contains(t, output.Stderr, "agent-guard: stopped")
			lacks(t, output.Stderr, "turn 5")
		})
	}
}

func TestPiAsksAProgramNothing(t *testing.T) {
	b := pi.boxOnABudget(t, heedless)
	client := b.Command(b.context(), "pi", "--mode", "rpc")
	commands, err := client.StdinPipe()
	must(t, err)
	var events strings.Builder
	client.Stdout = &events
	must(t, client.Start())
	_, err = io.WriteString(commands, `{"type":"prompt","message":"go"}`+"\n")
	must(t, err)
	b.await("the stop", func() bool { return b.journalled("stop budget") > 0 })
	b.sendsNoMore(3)
	must(t, commands.Close())
	must(t, client.Wait())
	contains(t, events.String(), `"method":"notify"`, "agent-guard: stopped")
	lacks(t, events.String(), `"method":"select"`)
}

// pi refreshes a cache 10 seconds before it would lapse.
const piShortCache = `{"providers": {"anthropic": {"baseUrl": %q, "compat": {"sendSessionAffinityHeaders": true},
	"modelOverrides": {"claude-opus-5-5": {"promptCache": {"short": 13}}}}}}`

func TestPiCountsItsRefreshesOfTheCacheAndSendsNoneAfterAStop(t *testing.T) {
	b := pi.box(t, func(r drill.Request) drill.Reply {
		if r.Step == 0 {
			return drill.Do(waitForRelease()).At(200_000)
		}
		return drill.Reply{}.At(200_000)
	})
	must(t, b.WriteFile("home/.pi/agent/models.json", fmt.Sprintf(piShortCache, b.API.URL)))
	term := pi.open(b, "go")
	b.await("a refresh during the call", func() bool { return b.steps(false) > 1 })
	b.guard("stop")
	b.release()
	term.see("a person ordered a stop")
	b.awaitQuiet()
	sent := b.steps(false)
	time.Sleep(5 * time.Second)
	equal(t, "requests", b.steps(false), sent)
	// The stop may have cut the last refresh short, and pi then records none of it.
	each := b.API.Exchanges()[0].Reply.Usage.Tokens()
	counted := b.status().Sessions[0].Loops[0].Tokens
	equal(t, fmt.Sprint(counted, " tokens are those of ", sent, " requests"), counted >= max(2, int64(sent-1))*each, true)
	totals := b.usage().Totals
	equal(t, "the tokens in the history", totals.Input+totals.Output+totals.CacheRead+totals.CacheWrite, counted)
}

func TestPiHistoryCountsForksBranchesAndSummariesOnce(t *testing.T) {
	requests := int64(0)
	b := pi.box(t, func(drill.Request) drill.Reply {
		requests++
		switch {
		case requests == 1:
			return drill.Do(drill.Distinct(1)).At(999_000)
		case requests < 7:
			return failing(1)[0].At(20_000 + requests)
		}
		return drill.Reply{}.At(20_000 + requests)
	})
	b.guard("uninstall")
	b.addToPi(`pi.registerCommand('back', { handler: (_, context) =>
		context.navigateTree(context.sessionManager.getEntries().find(e => e.message?.role === 'user').id, { summarize: true }) })`)
	b.headless("begin")
	original := b.transcriptWith("begin")
	b.headless("another way", "--continue", "/back")
	b.headless("in a fork", "--fork", original)
	b.headless("in a fork of the fork", "--fork", b.transcriptWith("in a fork"))
	b.headless("and on", "--session", original)
	contains(t, b.transcripts()[original], `"type":"compaction"`, `"type":"branch_summary"`)
	equal(t, "files", len(b.transcripts()), 3)

	want, usd := b.allServed()
	report := b.usage()
	got := report.Totals
	equal(t, "tokens", guard.Usage{Input: got.Input, Output: got.Output, CacheRead: got.CacheRead, CacheWrite: got.CacheWrite}, want)
	equal(t, fmt.Sprint("$", got.USD, " is $", usd), math.Abs(got.USD-usd) < 1e-6, true)
	equal(t, "torn and foreign lines", report.tornAndForeign(), "0 0")
	retries := 0
	for _, one := range b.replay().Interventions {
		if one.Rule == "retry" {
			retries++
		}
	}
	equal(t, "refused retries", retries, 1)
}

func TestPiDoctorFindsTheSettingThatTurnsTheExtensionOff(t *testing.T) {
	b := pi.box(t, inOrder(failing(5)...))
	must(t, b.WriteFile("home/.pi/agent/settings.json", `{"extensions": ["-extensions/agent-guard/index.ts"]}`))
	contains(t, b.doctor(), "turns the extension off")
	b.headless("go")
	equal(t, "refusals with the extension off", b.tally().Refusals, 0)
}

// pi reaches over 40 providers, and prices their models itself. Where it has no price for a model of the largest, the
// list must have one. Gemma is free of charge.
func TestPiOffersNoModelWithoutAPrice(t *testing.T) {
	b := pi.box(t, inOrder())
	b.addToPi(`pi.registerCommand('models', { handler: (_, context) => {
		for (const m of context.modelRegistry.getAll()) console.error(m.provider, m.cost.output > 0 ? 'priced' : 'unpriced', m.id) } })`)
	offered := b.headless("/models").Stderr
	const largest = `(?m)^(?:anthropic|openai|openai-codex|google|github-copilot) `
	equal(t, "pi prices 100 of their models", len(captured(largest+`priced (.*)`, offered)) >= 100, true)
	isGemma := func(id string) bool { return strings.HasPrefix(id, "gemma-") }
	allListed(t, 0, slices.DeleteFunc(captured(largest+`unpriced (.*)`, offered), isGemma))
	// The tests in pi take Anthropic's prices from the list.
	allListed(t, 10, captured(`(?m)^anthropic \w+ (.*)`, offered))
}
