package guard

import (
	"fmt"

	"agent-guard/internal/words"
)

const ruleStarts = "starts"

func init() {
	register(asksAboutAgents(Rule{
		Name: ruleStarts, Setting: "ROLLING_MAX",
		Trips: "A new agent, and `ROLLING_MAX` agents were started, resumed or queued in `WINDOW_SECONDS`.",
		gates: atPrompt | atAgent, rank: 210, check: checkStarts,
		counts: true, yieldsAtDefault: []string{"ROLLING_MAX"},
		fact:  "%s started in the last %s, and the limit is %d",
		limit: func(p *Policy) []any { return []any{agentsWere(p.RollingMax), words.Duration(p.Window), p.RollingMax} },
	}))
}

func agentsWere(n int64) string { return words.Count(n, "agent was", "agents were") }

// checkStarts also makes the first prompt of a child process wait, since that counts as a start.
func checkStarts(d *decision) *Reason {
	p := d.policy
	isPrompt := d.event.Kind == PromptGate
	if isPrompt && !d.session.Lineage.isUncountedChild() || !isPrompt && p.exempts(d.event.Model) {
		return nil
	}
	starts := d.pool.starts(d.now, p.Window)
	wanted := starts + d.agentsAtGate()
	limit := p.RollingMax
	if wanted > limit && d.passesAsCheap("ROLLING_MAX") {
		// What a person has approved must not bring a question about the next small thing.
		limit = manyStarts + d.pool.ApprovedStarts.count(d.now, p.Window)
	}
	if wanted <= limit {
		return nil
	}
	agents := agentsWere(starts)
	if starts < limit {
		agents = fmt.Sprint(wanted, " agents would have been")
	}
	r := d.trippedForWindow(agents, words.Duration(p.Window), limit)
	r.cover.Condition = agentCounts
	if isPrompt {
		r.Action = Wait
		r.wait = longestSleep
	}
	return r
}
