package guard

func init() {
	register(Rule{
		Name: "lineage", Setting: "PROCESS_DEPTH_MAX",
		Trips:    "Harness processes that start one another are nested deeper than `PROCESS_DEPTH_MAX`.",
		Attended: Allow, Unattended: Drop, LiftGroup: AllLimits,
		gates: atPrompt | atRequest, rank: 40, check: checkLineage,
		stopEnds: withCause | atPersonPrompt,
		fact:     "this session was started from inside others, at depth %d, and the limit is %d",
		limit:    func(p *Policy) []any { return []any{p.ProcessDepthMax + 1, p.ProcessDepthMax} },
		advice:   "Do the work in the session that started this one.",
	})
}

func checkLineage(d *decision) *Reason {
	depth := d.session.Lineage.Depth
	limit := d.policy.ProcessDepthMax
	if limit == 0 || depth <= limit {
		return nil
	}
	r := tripped(depth, limit)
	if d.event.Kind != PromptGate {
		r.Action = Stop
	}
	return r
}
