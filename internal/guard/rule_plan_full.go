package guard

const rulePlanFull = "plan-full"

func init() {
	register(refusesAgents(Rule{
		Name: rulePlanFull, Setting: "LIMIT_DENY_PERCENT",
		Trips: "A new agent, wake-up or schedule, and a plan window is `LIMIT_DENY_PERCENT` full.",
		gates: atPrompt | atAgent | leavingQueue | atTool, rank: 90, check: checkPlanFull,
		fact: windowFact, limit: atDenyPercent,
		advice: "What is left of the window is kept for the person. Finish what is in hand, and start nothing new.",
	}))
}

func checkPlanFull(d *decision) *Reason {
	e := d.event
	if e.Kind == ToolGate && !e.Schedules || e.Kind == PromptGate && e.Origin != FromSchedule {
		return nil
	}
	r := d.nearlySpent(rulePlanFull)
	if r != nil && e.Kind == PromptGate {
		r.Action = Drop
	}
	return r
}
