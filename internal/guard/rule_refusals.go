package guard

func init() {
	register(Rule{
		Name: "refusals", Setting: "REFUSALS_MAX",
		Trips:    "The guard refused every call in `REFUSALS_MAX` responses in a row.",
		Attended: Stop, Unattended: Stop, LiftGroup: AllLimits,
		gates: atRequest, rank: 100, check: checkRefusals,
		stopEnds: atPersonPrompt | atHeadlessPrompt | atResume, perLoop: true,
		fact:  "every call was refused in %d responses in a row",
		limit: func(p *Policy) []any { return []any{p.RefusalsMax} },
	})
}

func checkRefusals(d *decision) *Reason {
	responses := d.loop.Progress.AllRefused
	if !reached(responses, d.policy.RefusalsMax) {
		return nil
	}
	return tripped(responses)
}
