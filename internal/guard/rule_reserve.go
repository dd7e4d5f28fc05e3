package guard

const ruleReserve = "reserve"

func init() {
	register(Rule{
		Name: ruleReserve, Setting: "LIMIT_DENY_PERCENT",
		Trips: "A plan window is `LIMIT_DENY_PERCENT` full. If the reset is too far off to park, loops wind " +
			"down instead. An attended main loop then only gets one note.",
		Attended: Park, Unattended: Park, declined: WindDown, LiftGroup: AllLimits,
		gates: atAgent | leavingQueue | atRequest | beforeRequest, rank: 150, check: checkReserve,
		stopEnds: withCause, yieldsToProbe: true, causeIsShared: true,
		fact: windowFact, limit: atDenyPercent,
		advice: "Bring the work to a safe point soon, and say what is done and what is left.",
		tellsPerson: "Work cannot wait for that, so the model is asked to finish, and agents wind down. " +
			"Your own prompts go on.",
	})
}

func checkReserve(d *decision) *Reason {
	r := d.lastToReset(ruleReserve, d.policy.LimitDenyPercent, nil)
	if r == nil {
		return nil
	}
	isMainLoop := !d.inAgent() && d.event.Kind != AgentGate
	switch {
	case !r.parksUntilReset && isMainLoop && d.session.watched():
		r.Action = Note
	case !r.parksUntilReset:
		r.Action = WindDown
	case isMainLoop && (d.loop.Release != nil || d.loop.Probes):
		return nil
	}
	return r
}
