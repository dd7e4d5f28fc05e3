package guard

const ruleReserve = "reserve"

func init() {
	register(Rule{
		Name: ruleReserve, Setting: "LIMIT_DENY_PERCENT",
		Trips:    "A plan window is `LIMIT_DENY_PERCENT` full. An attended main loop gets one note instead.",
		Attended: WindDown, Unattended: WindDown, LiftGroup: AllLimits,
		gates: atRequest | beforeRequest, rank: 150, check: checkReserve,
		stopEnds: withCause,
		fact:     windowFact, limit: atDenyPercent,
		advice: "Bring the work to a safe point soon, and say what is done and what is left.",
	})
}

func checkReserve(d *decision) *Reason {
	r := d.nearlySpent(ruleReserve)
	if r != nil && !d.inAgent() && d.session.watched() {
		r.Action = Note
	}
	return r
}
