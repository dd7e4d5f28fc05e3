package guard

const ruleContext = "context"

func init() {
	rule := asksAboutPrompt(Rule{
		Name: ruleContext, Setting: "CONTEXT_HARD",
		Trips: "A prompt would make the model re-read `CONTEXT_HARD` tokens. In an unattended session, the " +
			"conversation is compacted first.",
		rank: 50, check: checkContext, compactsFirst: true,
		stopEnds: atPersonPrompt | atHeadlessPrompt | atResume,
		fact:     "each request would re-read %s tokens%s",
		limit:    func(p *Policy) []any { return tokensVersus(p.ContextHard, p.ContextHard) },
	})
	rule.gates |= atRequest
	register(rule)
}

// checkContext also stops the request of a prompt that passed on account of a compaction which then did not happen.
func checkContext(d *decision) *Reason {
	limit := d.policy.ContextHard
	if !reached(d.loop.Context, limit) {
		return nil
	}
	r := tripped(tokensVersus(d.loop.Context, limit)...)
	r.cover.Above = limit
	if d.event.Kind == PromptGate {
		return r
	}
	if own := d.loop.OwnCompaction; d.event.Kind != RequestGate || !own.Due || own.Rule != ruleContext {
		return nil
	}
	r.Action = Stop
	return r
}
