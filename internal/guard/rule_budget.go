package guard

import "agent-guard/internal/words"

const ruleBudget = "budget"

func init() {
	register(asksToGoOn(Rule{
		Name: ruleBudget, Setting: "BUDGET_USD",
		Trips: "A session has spent its budget since you last spoke. The budget is `BUDGET_USD` dollars of " +
			"metered work, `BUDGET_PERCENT` points of a plan's weekly window, or `BUDGET_TOKENS` tokens that have " +
			"no price. The session's agents and child processes count too. In an unattended session, the model gets " +
			"a note at 85%.",
		Unattended: Stop,
		gates:      atRequest | beforeRequest, rank: 130, check: checkBudget,
		stopEnds: withCause | atPersonPrompt, namesSpend: true,
		restart: func(d *decision, _ *Loop) { d.refillBudget() },
		fact:    "this work has used %s since a person last spoke%s%s",
		limit: func(p *Policy) []any {
			used := words.Estimate(p.BudgetUSD)
			return []any{used, versus("budget", used, words.Dollars(p.BudgetUSD)), ""}
		},
		advice:  finishUp,
		yesBuys: "allows one more budget",
	}))
}

func checkBudget(d *decision) *Reason {
	budget := &d.root.Budget
	action, trips := d.judgeSpend(budget.fractionUsed(d.policy))
	if !trips {
		return nil
	}
	used, limit := budget.describe(d.policy)
	why := d.whyMetered()
	if d.event.Source.RunHasBudget && d.session.Billing == OnPlan {
		why = "; a job's own budget counts work on a plan at list price"
	}
	if budget.fractionUsed(d.policy) != budget.dollarsUsed(d.policy) {
		why = ""
	}
	return trippedWith(action, used, versus("budget", used, limit), why)
}
