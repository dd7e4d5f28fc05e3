package guard

import "agent-guard/internal/words"

const rulePlan = "plan"

func init() {
	register(asksAboutAgents(Rule{
		Name: rulePlan, Setting: "LIMIT_ASK_PERCENT",
		Trips: "An agent would start while a plan window is `LIMIT_ASK_PERCENT` full. In an unattended session, " +
			"the agent parks if the reset is near.",
		gates: atAgent | leavingQueue, rank: 180, check: checkPlan, mootWithoutCause: true,
		fact:  windowFact,
		limit: func(p *Policy) []any { return []any{WindowName(FiveHour), words.Number(p.LimitAskPercent), ""} },
	}))
}

// checkPlan leaves out the windows that plan-full trips on. A yes to a window also covers later tasks, until its
// reset, while they are cheap.
func checkPlan(d *decision) *Reason {
	r := d.lastToReset(rulePlan, d.policy.LimitAskPercent, func(reading *Reading) bool {
		isGranted := d.standing(d.windowTripped(rulePlan, reading).cover.Condition) == Yes
		return !reached(reading.Percent, d.policy.LimitDenyPercent) && (!isGranted || d.isCostly())
	})
	if r == nil {
		return nil
	}
	r.beyondStanding = true
	if d.awaitsReset(r) {
		r.Action = Park
		r.beyondYes = true
	}
	return r
}

// awaitsReset reports whether new agents wait for the reason's reset with no question: nobody can be asked, or the
// person has chosen that.
func (d *decision) awaitsReset(r *Reason) bool {
	a := d.approval()
	return r.parksUntilReset && (!d.session.attended() || a != nil && a.Patient)
}
