package guard

const rulePlanFull = "plan-full"

func init() {
	register(asksAboutAgents(Rule{
		Name: rulePlanFull, Setting: "LIMIT_DENY_PERCENT",
		Trips: "An agent, wake-up or schedule would start while a plan window is `LIMIT_DENY_PERCENT` full. If " +
			"the reset is near, you are asked whether to wait for it. Otherwise the start is refused.",
		gates: atPrompt | atAgent | leavingQueue | atTool, rank: 90, check: checkPlanFull,
		offersNoYes: true, mootWithoutCause: true,
		fact: windowFact, limit: atDenyPercent,
		advice: "What is left of the window is kept for the person. Finish what is in hand, and start nothing new.",
		remedy: "The rest of the window is kept for the prompts that you type.",
	}))
}

func checkPlanFull(d *decision) *Reason {
	e := d.event
	if e.Kind == ToolGate && !e.Schedules || e.Kind == PromptGate && e.Origin != FromSchedule {
		return nil
	}
	r := d.lastToReset(rulePlanFull, d.policy.LimitDenyPercent, nil)
	if r == nil || e.Kind == PromptGate && d.promptMayProbe() {
		return nil
	}
	r.beyondYes = true
	switch {
	case e.Kind == PromptGate:
		r.Action = Drop
	case e.Kind == ToolGate || !r.parksUntilReset:
		r.Action = Refuse
	case d.awaitsReset(r) || d.approval() != nil || d.ticket().Queued:
		r.Action = Park
	}
	return r
}
