package guard

func init() {
	register(asksAboutAgents(Rule{
		Name: "depth", Setting: "DEPTH_MAX",
		Trips: "A new agent would be nested deeper than `DEPTH_MAX`. If you have not set that limit, you are " +
			"asked about a second level. Any other nesting is refused.",
		gates: atAgent, rank: 70, check: checkDepth,
		yieldsAtDefault: []string{"DEPTH_MAX"}, causeIsLasting: true,
		fact:  "the agent would be at depth %d, and the limit is %d",
		limit: func(p *Policy) []any { return []any{p.DepthMax + 1, p.DepthMax} },
	}))
}

func checkDepth(d *decision) *Reason {
	depth := d.loop.Depth + 1
	limit := d.policy.DepthMax
	if depth <= limit {
		return nil
	}
	r := tripped(depth, limit)
	if depth > limit+1 || d.policy.isSet("DEPTH_MAX") {
		r.Action = Refuse
		r.beyondYes = true
	}
	return r
}
