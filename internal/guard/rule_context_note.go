package guard

import "agent-guard/internal/words"

func init() {
	register(Rule{
		Name: "context-note", Setting: "CONTEXT_WARN",
		Trips:    "The conversation grows past `CONTEXT_WARN` tokens. The model gets one note.",
		Attended: Note, Unattended: Note, LiftGroup: ContextLimits,
		gates: atRequest | beforeRequest, rank: 250, check: checkContextNote,
		fact:   "this conversation holds %s tokens, and each request reads them all again",
		limit:  func(p *Policy) []any { return []any{words.Tokens(p.ContextWarn)} },
		advice: "Keep this turn bounded: batch your calls, avoid large outputs, and finish at a natural point.",
	})
}

func checkContextNote(d *decision) *Reason {
	if d.inAgent() || !reached(d.loop.Context, d.policy.ContextWarn) {
		return nil
	}
	return tripped(words.Tokens(d.loop.Context))
}
