package guard

func init() {
	register(Rule{
		Name: "stop",
		Trips: "You ran `agent-guard stop` while the loop was alive. An agent gets one more request to hand " +
			"back its work, unless you run `stop` a second time.",
		Attended: Stop, Unattended: Stop, LiftGroup: AllLimits,
		gates: atAgent | inQueue | atRequest | beforeRequest, rank: 10, check: checkStop,
		stopEnds: atPersonPrompt | atResume, ordered: true, stopRefusesCalls: true, perLoop: true,
		fact:   "a person ordered a stop",
		limit:  func(*Policy) []any { return nil },
		advice: "End your turn.",
	})
}

func checkStop(d *decision) *Reason {
	if !d.loop.Halted {
		return nil
	}
	r := tripped()
	if d.event.Kind == AgentGate {
		r.Action = Refuse
	}
	return r
}
