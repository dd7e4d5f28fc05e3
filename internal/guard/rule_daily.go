package guard

import (
	"time"

	"agent-guard/internal/words"
)

const ruleDaily = "daily"

func init() {
	register(Rule{
		Name: ruleDaily, Setting: "DAILY_USD",
		Trips: "Unattended sessions spent `DAILY_USD` dollars of metered work in 24 hours. The model gets a note at 85%. " +
			"Unless it is set, the limit is $5 where the same harness reported plan windows in the last week.",
		Attended: Allow, Unattended: Stop, LiftGroup: AllLimits,
		gates: atRequest | beforeRequest, rank: 140, check: checkDaily,
		stopEnds: withCause,
		fact:     "unattended sessions have spent %s in 24 hours, and the limit is %s%s",
		limit:    func(p *Policy) []any { return []any{words.Estimate(p.DailyUSD), words.Dollars(p.DailyUSD), ""} },
		advice:   finishUp,
	})
}

// accidentUSD replaces the default daily limit for someone who has a plan: their metered work is most likely an API
// key that was picked up by accident.
const accidentUSD = 5

func checkDaily(d *decision) *Reason {
	s := d.session
	metered := s.Billing == Metered || s.Billing == Overage || s.Billing == "" && d.event.Source.HasAPIKey
	// Work on a model without a price adds nothing to the sum, so the sum does not stop it.
	free := d.loop.Requests > 0 && s.USD == 0
	if !metered || free || s.watched() || d.policy.DailyUSD == 0 {
		return nil
	}
	limit := d.pool.dailyLimit(d.policy, s.Harness, d.now)
	used := d.pool.daily(d.now) + s.Batch.DailyUSD
	action, trips := d.judgeSpend(used / limit)
	if !trips {
		return nil
	}
	why := ""
	if limit < d.policy.DailyUSD {
		why = " because you have a plan and this run is billed in money"
	}
	r := tripped(words.Estimate(used), words.Dollars(limit), why)
	r.Action = action
	return r
}

// dailyLimit is the limit in force for a harness.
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
