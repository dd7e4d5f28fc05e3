package guard

import (
	"time"

	"agent-guard/internal/words"
)

const ruleDaily = "daily"

func init() {
	register(Rule{
		Name: ruleDaily, Setting: "DAILY_USD",
		Trips: "Unattended sessions together have spent their limit for 24 hours. The limit is `DAILY_USD` " +
			"dollars of metered work, `DAILY_PERCENT` points of their plan's weekly window, or three times " +
			"`BUDGET_TOKENS` tokens that have no price. The model gets a note at 85%. If the same harness reported " +
			"plan windows in the last week, the default in dollars is $5.",
		Attended: Allow, Unattended: Stop, LiftGroup: AllLimits,
		gates: atRequest | beforeRequest, rank: 140, check: checkDaily,
		stopEnds: withCause, namesSpend: true, causeIsShared: true,
		fact:   "unattended sessions have spent %s in 24 hours%s%s",
		limit:  func(p *Policy) []any { return dailyFigures(words.Estimate(p.DailyUSD), words.Dollars(p.DailyUSD), "") },
		advice: finishUp,
	})
}

func dailyFigures(used, limit, why string) []any { return []any{used, versusLimit(used, limit), why} }

// accidentUSD replaces the default daily limit for someone who has a plan: their metered work is most likely an API
// key that was picked up by accident.
const accidentUSD = 5

// checkDaily holds a session only to the sum to which its next request would add.
func checkDaily(d *decision) *Reason {
	switch {
	case d.session.watched():
		return nil
	case d.expectsUnpriced():
		return checkDailyTokens(d)
	case d.expectedBilling() == OnPlan:
		return checkDailyPoints(d)
	}
	return checkDailyDollars(d)
}

func checkDailyDollars(d *decision) *Reason {
	s := d.session
	isFree := d.loop.Requests > 0 && s.USD == 0
	if isFree {
		return nil
	}
	limit := d.pool.dailyLimit(d.policy, s.Harness, d.now)
	used := d.pool.daily(d.now) + s.Batch.DailyUSD
	action, trips := d.judgeSpend(fractionOf(used, limit))
	if !trips {
		return nil
	}
	why := d.whyMetered()
	if why == "" && limit < d.policy.DailyUSD {
		why = " because this run is billed in money although there is a plan"
	}
	return trippedWith(action, dailyFigures(words.Estimate(used), words.Dollars(limit), why)...)
}

func checkDailyPoints(d *decision) *Reason {
	used := d.pool.dailyPoints(d.session.Account, d.session.Harness, d.now)
	action, trips := d.judgeSpend(fractionOf(used, d.policy.DailyPercent))
	// Work of low priority has been held before this, and waits.
	if !trips || d.longestShortage() != nil {
		return nil
	}
	return trippedWith(action, dailyFigures(weeklyPoints(used), words.Number(d.policy.DailyPercent), "")...)
}

func checkDailyTokens(d *decision) *Reason {
	used := d.pool.dailyTokens(d.now) + d.session.Batch.UnpricedTokens
	limit := d.policy.dailyTokens()
	action, trips := d.judgeSpend(fractionOf(float64(used), float64(limit)))
	if !trips {
		return nil
	}
	return trippedWith(action, dailyFigures(words.Tokens(used)+" tokens that have no price", words.Tokens(limit), "")...)
}

// dailyLimit is the limit in dollars that is in force for a harness.
func (p *Pool) dailyLimit(policy *Policy, harness string, now time.Time) float64 {
	if policy.isSetByUser("DAILY_USD") {
		return policy.DailyUSD
	}
	for _, plans := range []map[string]*Plan{p.Plans, p.Elsewhere.Plans} {
		for _, plan := range plans {
			if plan.Harness == harness && within(plan.Seen, now, planMemory) {
				return min(policy.DailyUSD, accidentUSD)
			}
		}
	}
	return policy.DailyUSD
}
