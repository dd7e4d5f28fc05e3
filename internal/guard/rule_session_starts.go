package guard

import "agent-guard/internal/words"

func init() {
	register(refusesAgents(Rule{
		Name: "session-starts", Setting: "SESSION_AGENTS_MAX",
		Trips: "An agent would start in a session that has already started `SESSION_AGENTS_MAX` agents.",
		gates: atAgent, rank: 160, check: checkSessionStarts,
		fact: "this session has started %s%s",
		limit: func(p *Policy) []any {
			return []any{words.Count(p.SessionAgentsMax, "agent", "agents"), versusLimit(p.SessionAgentsMax, p.SessionAgentsMax)}
		},
	}))
}

func checkSessionStarts(d *decision) *Reason {
	starts := d.original.Starts
	limit := d.policy.SessionAgentsMax
	if !reached(starts, limit) {
		return nil
	}
	return tripped(words.Count(starts, "agent", "agents"), versusLimit(starts, limit))
}
