package guard

import "agent-guard/internal/words"

const ruleAgentTokens = "agent-tokens"

func init() {
	register(asksAboutAgents(Rule{
		Name: ruleAgentTokens, Setting: "AGENT_TOKENS_MAX",
		Trips: "An agent would start after agents processed `AGENT_TOKENS_MAX` tokens within `WINDOW_SECONDS`.",
		gates: atAgent, rank: 200, check: checkAgentTokens,
		counts: true, yieldsAtDefault: []string{"AGENT_TOKENS_MAX"},
		fact:  "agents processed %s tokens in the last %s%s",
		limit: func(p *Policy) []any { return agentTokensFigures(p, p.AgentTokensMax) },
	}))
}

func agentTokensFigures(p *Policy, tokens int64) []any {
	used := words.Tokens(tokens)
	return []any{used, words.Duration(p.Window), versusLimit(used, words.Tokens(p.AgentTokensMax))}
}

func checkAgentTokens(d *decision) *Reason {
	used := d.agentTokens()
	limit := d.policy.AgentTokensMax
	if !reached(used, limit) || d.passesAsCheap("AGENT_TOKENS_MAX") {
		return nil
	}
	return d.trippedForWindow(agentTokensFigures(d.policy, used)...)
}
