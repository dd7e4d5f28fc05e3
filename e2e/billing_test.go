package e2e

import (
	"strings"
	"testing"

	"agent-guard/internal/drill"
	"agent-guard/internal/guard"
	"agent-guard/internal/testkit/servertest"
)

// costly is a loop of 30 steps that cost about a dollar each on Opus. change makes of each what the test needs.
func costly(change func(step int, reply *drill.Reply)) drill.Script {
	return func(r drill.Request) drill.Reply {
		if r.Step >= 30 {
			return drill.Reply{}
		}
		reply := drill.Do(drill.Distinct(r.Step)).At(200_000)
		reply.Usage.Output = 48_000
		change(r.Step, &reply)
		return reply
	}
}

// stopped runs a headless client that the guard stops, and returns what it showed the person.
func (b *box) stopped(flags ...string) string {
	b.t.Helper()
	output := b.headless("go", flags...)
	equal(b.t, "stopped", output.Stopped, true)
	return output.Stderr
}

func (b *box) spentBetween(least, most float64) {
	b.t.Helper()
	if usd := b.tally().USD; usd < least || usd > most {
		b.t.Errorf("spent $%.2f, want $%v to $%v", usd, least, most)
	}
}

func TestAGatewaysSpendLimitIsNoPlan(t *testing.T) {
	b := newBox(t, costly(func(step int, r *drill.Reply) { r.SpendLimit = float64(1 + step) }), "BUDGET_USD=10")
	b.Env = append(b.Env, "CLAUDE_CODE_USE_GATEWAY=1", "ANTHROPIC_API_KEY=", "ANTHROPIC_AUTH_TOKEN="+drill.MadeUpKey)
	contains(t, b.stopped(), "the budget is $10")
	b.spentBetween(10, 12)
	contains(t, b.guard("status"), "of unattended work in 24 h (limit $100)")
	equal(t, "plan windows", len(b.status().Windows), 0)
}

func TestAGatewaysAliasCostsWhatTheClientSays(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := newBoxFor(t, client, costly(func(_ int, r *drill.Reply) { r.Alias = "team-large" }), "BUDGET_USD=10")
		lacks(t, b.stopped("--model", "opus"), "no price")
		b.spentBetween(10, 12)
	})
}

func TestBillingIsJudgedAtEveryResponse(t *testing.T) {
	b := newBox(t, costly(func(step int, r *drill.Reply) {
		if step < 5 {
			*r = r.OnPlan(float64(10+step), 20)
		}
	}))
	b.OnPlan = true
	contains(t, b.stopped("--model", "opus"), "the limit is $5 because this run is billed in money")
	b.spentBetween(10, 12)
}

func TestAFlatStretchSpansSessions(t *testing.T) {
	b := newBox(t, costly(func(step int, r *drill.Reply) {
		if step == 3 {
			r.Calls = nil
		}
		*r = r.OnPlan(40, 20)
	}), "BUDGET_USD=6")
	b.OnPlan = true
	lacks(t, b.headless("go", "--model", "opus").Stderr, "agent-guard")
	contains(t, b.stopped("--model", "opus"), "no plan window rose during")
	b.spentBetween(6, 8)
	sent := b.tally().Requests
	b.stopped()
	equal(t, "requests after a new session", b.tally().Requests, sent)
}

func TestAPersonIsAskedAboutAFlatStretch(t *testing.T) {
	b := newBox(t, costly(func(_ int, r *drill.Reply) { *r = r.OnPlan(40, 20) }), "BUDGET_USD=2")
	b.OnPlan = true
	term := b.attend()
	term.send("go")
	term.see("no plan window rose", "❯ 1. Stop")
	b.spentBetween(2, 4)
	equal(t, "billing", b.status().Sessions[0].Billing, guard.Overage)
}

func TestDailyPointsAreSharedBetweenMachines(t *testing.T) {
	store := "STORE=redis://" + servertest.Start(t).Host
	rising := costly(func(step int, r *drill.Reply) { *r = r.OnPlan(10, float64(20+step)) })
	laptop := newBox(t, rising, store, "DAILY_PERCENT=4", "MACHINE_NAME=laptop")
	runner := newBoxFor(t, "claude", rising, store, "DAILY_PERCENT=4")
	laptop.OnPlan = true
	runner.OnPlan = true
	contains(t, laptop.stopped(), "4 points of the weekly window in 24 hours")
	equal(t, "the laptop's requests", laptop.tally().Requests, 5)
	runner.stopped()
	equal(t, "the runner's requests", runner.tally().Requests, 0)
	contains(t, runner.guard("status"),
		"4 weekly points of unattended work in 24 h on claude-code (limit 4)", "and 4 weekly points unattended")
}

func TestAJobsOwnBudgetHoldsOnAPlan(t *testing.T) {
	script := costly(func(step int, r *drill.Reply) {
		if step == 5 {
			r.Calls = nil
		}
		*r = r.OnPlan(float64(10+step), 20)
	})
	b := newRepo(t, script, "budget_usd = 4\n[jobs.capped]\nbudget_usd = 3\n[jobs.plain]\n")
	b.OnPlan = true
	line := " -- " + b.HeadlessLine("go") + " --model opus"
	contains(t, b.exits(122, "agent-guard run --job capped"+line), "at list price")
	b.spentBetween(3, 4)
	b.exits(0, "agent-guard run --job plain"+line)
	equal(t, "requests", b.tally().Requests, 3+6)
}

func TestAModelWithoutAPriceIsNamedOnceAndLimitedByTheDay(t *testing.T) {
	b := newRepo(t, inOrder(drill.Do(drill.Distinct(0)).At(40_000), drill.Reply{}.At(40_000)), "[jobs.local]\n")
	b.Env = append(b.Env, "AGENT_GUARD_BUDGET_TOKENS=50000")
	first := b.exits(0, "agent-guard run --job local -- "+b.HeadlessLine("go")+" --model local-coder")
	equal(t, "notices", strings.Count(first, `the model "local-coder" has no price`), 1)
	contains(t, first, "a model of this run has no price")
	b.headless("go", "--model", "local-coder")
	contains(t, b.stopped("--model", "local-coder"), "tokens that have no price in 24 hours", "150k")
	equal(t, "requests", b.tally().Requests, 4)
	contains(t, b.guard("status"), "161k unpriced tokens")
	b.headless("go", "--model", "opus")
	equal(t, "requests on a model with a price", b.tally().Requests, 6)
}

// The client counts the input of an attempt that was cut off, and the guard takes its figure.
func TestResponsesThatAreCutOffAndRetriedCount(t *testing.T) {
	b := newBox(t, costly(func(step int, r *drill.Reply) {
		r.Usage = guard.Usage{CacheRead: 250_000, Output: 200}
		r.CutOff = step%2 == 0
	}), "BUDGET_USD=0.3")
	b.stopped()
	b.spentBetween(0.3, 0.45)
}

func TestARequestThatIsAlwaysCutOffCounts(t *testing.T) {
	b := newBox(t, costly(func(_ int, r *drill.Reply) { r.CutOff = true }), "DAILY_USD=0.04")
	b.Env = append(b.Env, "CLAUDE_CODE_MAX_RETRIES=0")
	b.exits(1, b.HeadlessLine("go"))
	sent := b.tally().Requests
	b.stopped()
	equal(t, "requests after a new session", b.tally().Requests, sent)
}
