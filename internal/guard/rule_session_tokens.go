package guard

func init() {
	register(refusesAgents(Rule{
		Name: "session-tokens", Setting: "SESSION_TOKENS_MAX",
		Trips: "A session's agents have processed `SESSION_TOKENS_MAX` tokens. New agents are refused, and " +
			"running ones wind down.",
		gates: atAgent | atRequest | beforeRequest, rank: 170, check: checkSessionTokens,
		stopEnds: withCause,
		fact:     "this session's agents have processed %s tokens%s",
		limit:    func(p *Policy) []any { return tokensVersus(p.SessionTokensMax, p.SessionTokensMax) },
	}))
}

func checkSessionTokens(d *decision) *Reason {
	used := d.original.AgentTokens
	limit := d.policy.SessionTokensMax
	isNewAgent := d.event.Kind == AgentGate
	if !reached(used, limit) || !isNewAgent && !d.inAgent() {
		return nil
	}
	r := tripped(tokensVersus(used, limit)...)
	if !isNewAgent {
		r.Action = WindDown
	}
	return r
}
