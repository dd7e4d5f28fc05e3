package guard

import "agent-guard/internal/words"

const rulePlan = "plan"

func init() {
	register(asksAboutAgents(Rule{
		Name: rulePlan, Setting: "LIMIT_ASK_PERCENT",
		Trips: "A new agent, and a plan window is `LIMIT_ASK_PERCENT` full.",
		gates: atAgent | leavingQueue, rank: 180, check: checkPlan,
		fact:  windowFact,
		limit: func(p *Policy) []any { return []any{WindowName(FiveHour), words.Number(p.LimitAskPercent), ""} },
	}))
}

// checkPlan trips on the fullest window that the person has not said yes to.
func checkPlan(d *decision) *Reason {
	for _, reading := range d.readings() {
		if !reached(reading.Percent, d.policy.LimitAskPercent) || reached(reading.Percent, d.policy.LimitDenyPercent) {
			continue
		}
		if r := d.windowTripped(rulePlan, reading); d.standing(r.cover.Condition) != Yes {
			return r
		}
	}
	return nil
}
