package guard

import (
	"fmt"

	"agent-guard/internal/words"
)

const ruleStarts = "starts"

func init() {
	register(asksAboutAgents(Rule{
		Name: ruleStarts, Setting: "ROLLING_MAX",
		Trips: "An agent would start after `ROLLING_MAX` agents were started, resumed or queued within " +
			"`WINDOW_SECONDS`.",
		gates: atPrompt | atAgent, rank: 210, check: checkStarts,
		counts: true, yieldsAtDefault: []string{"ROLLING_MAX"},
		fact:  "%s",
		limit: func(p *Policy) []any { return []any{startsFact(p, p.RollingMax, 1, p.RollingMax)} },
	}))
}

// startsFact leaves out how many more are wanted where a question has just said that.
func startsFact(p *Policy, starts, more, limit int64) string {
	window := words.Duration(p.Window)
	if starts == 0 {
		return "only " + words.Count(limit, "agent", "agents") + " may start in " + window
	}
	agents := words.Count(starts, "agent was", "agents were")
	if starts < limit {
		agents = fmt.Sprint(starts+more, " agents would have been")
	}
	return agents + " started in the last " + window + versusLimit(agents, limit)
}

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
	r := d.trippedForWindow(startsFact(p, starts, wanted-starts, limit))
	r.cover.Condition = agentCounts
	if isPrompt {
		r.Action = Wait
		r.wait = longestSleep
	}
	return r
}
