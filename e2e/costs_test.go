package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"agent-guard/internal/drill"
	"agent-guard/internal/price"
)

// costsEqual compares dollars to a hundredth of a cent.
func costsEqual(t *testing.T, what string, got, want float64) {
	t.Helper()
	equal(t, what, fmt.Sprintf("%.4f", got), fmt.Sprintf("%.4f", want))
}

func TestUsageTakesTheClientsFigureUnderAGatewaysAlias(t *testing.T) {
	b := newBox(t, func(r drill.Request) drill.Reply {
		reply := drill.Reply{Usage: everyClass, Alias: "team-large"}
		reply.Usage.Fast = r.Step == 0
		return reply
	})
	b.headless("go")
	result := b.headless("go on", "--continue", "--output-format", "json").Stdout
	report := b.usage("--by", "model")
	equal(t, "the model", report.Groups[0].Key, "team-large")
	costsEqual(t, "the cost", report.Totals.USD, gjson.Get(result, "total_cost_usd").Float())
	lacks(t, b.guard("usage")+b.guard("replay"), "unpriced", "guess")

	must(t, b.WriteFile("home/.config/agent-guard/config.toml", "[prices.team]\ninput = 0\noutput = 1000"))
	costsEqual(t, "the cost at the user's own price", b.usage().Totals.USD, 4)
}

func TestUsageDoesNotBelieveTheClientsFigureForAModelThatItDoesNotKnow(t *testing.T) {
	b := newBox(t, inOrder(drill.Reply{Usage: everyClass}))
	b.headless("go", "--model", "qwen3-coder:30b")
	equal(t, "unpriced tokens", b.usage().Totals.Unpriced, everyClass.Tokens())
	contains(t, b.guard("replay"), "leaves out 133k tokens of models that have no price")
}

func TestAGuessIsShownAsOne(t *testing.T) {
	b := newBox(t, inOrder(drill.Reply{Usage: everyClass, Calls: []drill.Call{waitForRelease()}}))
	client := b.start("go", "--model", "claude-opus-9")
	b.awaitStatus("(a guess)")
	b.release()
	must(t, client.Wait())
	contains(t, b.guard("usage", "--by", "model"), "(a guess)")
	contains(t, b.guard("replay", "--html", "replay.html"), "is a guess")
	contains(t, b.read("replay.html"), "a guess")
	totals := b.usage().Totals
	costsEqual(t, "the guessed part", totals.GuessedUSD, totals.USD)
}

func TestCodexInFastModeCostsMore(t *testing.T) {
	b := setupNamed("codex").box(t, func(drill.Request) drill.Reply { return drill.Reply{Usage: everyClass} })
	b.headless("go", "-c", `service_tier="fast"`)
	normal := b.API.Exchanges()[0].Cost()
	costsEqual(t, "a fast request", b.usage().Totals.USD, 2*normal)
	b.headless("go")
	costsEqual(t, "that and a normal one", b.usage().Totals.USD, 3*normal)
}

func TestOpencodeIsBelievedOnWhatItCost(t *testing.T) {
	b := setupNamed("opencode").box(t, inOrder(drill.Reply{Usage: everyClass}))
	const cost = `{"provider": {"drill": {"models": {"claude-sonnet-4-6": {"cost": {"input": 0, "output": 1000}}}}}}`
	b.Env = append(b.Env, "OPENCODE_CONFIG_CONTENT="+cost)
	b.headless("go")
	costsEqual(t, "the cost", b.usage().Totals.USD, 2)
}

// Only GitHub's own service gives credits, so this line follows the schema that the client ships.
func TestUsageTakesCopilotsCreditsAndAnOldClientsFigure(t *testing.T) {
	b := newBox(t, inOrder())
	must(t, b.WriteFile("home/.copilot/session-state/s/events.jsonl", `{"type":"session.usage_record","id":"1",`+
		`"data":{"usage":{"model":"gpt-5.5","inputTokens":10,"copilotUsage":{"totalNanoAiu":250000000000}}}}`+"\n"))
	must(t, b.WriteFile("home/.claude/projects/p/s.jsonl",
		`{"type":"assistant","costUSD":4,"message":{"id":"1","model":"claude-opus-4-1","usage":{"input_tokens":10}}}`+"\n"+
			`{"type":"assistant","costUSD":-1,"message":{"id":"2","model":"claude-opus-4-1","usage":{"input_tokens":1e6}}}`+"\n"))
	listed := price.Listed("claude-opus-4-1").Rate(0, time.Now()).Input
	costsEqual(t, "the cost", b.usage().Totals.USD, 2.5+4+listed)
}
