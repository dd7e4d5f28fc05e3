package guard

import (
	"maps"
	"slices"
	"time"

	"agent-guard/internal/words"
)

const unattendedLately = " of unattended work in 24 h"

// otherDailyUses says how much is used of the daily limits that are not in dollars, if any is.
func (p *Pool) otherDailyUses(policy *Policy, now time.Time) (uses []Use) {
	plans := p.allPlans()
	for _, account := range slices.Sorted(maps.Keys(plans)) {
		harness := plans[account].Harness
		if points := p.dailyPoints(account, harness, now); points > 0 {
			text := words.Number(points) + " weekly points" + unattendedLately + " on " + harness
			uses = append(uses, newUse("daily-points", points, policy.DailyPercent, text, words.Number(policy.DailyPercent)))
		}
	}
	if tokens := p.dailyTokens(now); tokens > 0 {
		limit := policy.dailyTokens()
		text := words.Tokens(tokens) + " unpriced tokens" + unattendedLately
		uses = append(uses, newUse("daily-tokens", float64(tokens), float64(limit), text, words.Tokens(limit)))
	}
	return uses
}
