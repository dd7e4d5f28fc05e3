package guard

import "agent-guard/internal/words"

func init() {
	register(asksToGoOn(Rule{
		Name: "compactions", Setting: "COMPACTIONS_MAX",
		Trips:      "One loop was compacted automatically `COMPACTIONS_MAX` times in 30 minutes.",
		Unattended: WindDown,
		gates:      atRequest | beforeRequest, rank: 240, check: checkCompactions,
		stopEnds: atPersonPrompt, perLoop: true,
		restart: func(_ *decision, loop *Loop) { loop.Churn.Compactions = nil },
		fact:    "the conversation was compacted %s in 30 min",
		limit:   func(p *Policy) []any { return []any{words.Count(p.CompactionsMax, "time", "times")} },
	}))
}

func checkCompactions(d *decision) *Reason {
	compactions := d.loop.Churn.Compactions.count(d.now, churnSpan)
	if !reached(compactions, d.policy.CompactionsMax) {
		return nil
	}
	return tripped(words.Count(compactions, "time", "times"))
}
