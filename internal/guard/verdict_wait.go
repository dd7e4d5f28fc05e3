package guard

// WaitNotice tells the person why the verdict holds a call or an agent back, for a harness that would show it as
// running. It is empty for any other verdict, and for a wait that a question or a park explains.
func (v Verdict) WaitNotice(gate Kind) string {
	waits := only(Wait, v.Reasons)
	switch {
	case v.Action != Wait || len(waits) == 0 || len(only(Ask, v.Reasons))+len(only(Park, v.Reasons)) > 0:
		return ""
	case gate == AgentGate:
		return "queued an agent, which sends nothing until its turn: " + waits[0].Fact + "."
	}
	return "slowing this call down: " + waits[0].Fact + "."
}
