package guard

func init() {
	register(refusesAgents(Rule{
		Name: "depth", Setting: "DEPTH_MAX",
		Trips: "A new agent would be nested deeper than `DEPTH_MAX`.",
		gates: atAgent, rank: 70, check: checkDepth,
		fact:  "the agent would be at depth %d, and the limit is %d",
		limit: func(p *Policy) []any { return []any{p.DepthMax + 1, p.DepthMax} },
	}))
}

func checkDepth(d *decision) *Reason {
	depth := d.loop.Depth + 1
	if depth <= d.policy.DepthMax {
		return nil
	}
	return tripped(depth, d.policy.DepthMax)
}
