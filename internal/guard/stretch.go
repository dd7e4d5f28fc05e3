package guard

import (
	"slices"
)

// Stretch is an account's work since any of its plan's windows last rose.
//
// No harness says when a plan's user pays for work with credits. So a stretch that has cost too much to hide between
// two readings is taken to be metered, all of it.
type Stretch struct {
	// Number counts the stretches before this one.
	Number int64   `json:"number,omitempty"`
	USD    float64 `json:"usd,omitempty"`
	// Unattended is the part of unattended sessions that is not yet in the pool's daily spend.
	Unattended Series `json:"unattended,omitempty"`
	Metered    bool   `json:"metered,omitempty"`
}

const (
	// stretchUSD stands in for BUDGET_USD where that is off, or is one job's own.
	stretchUSD = 30
	// stretchPoints is how many points of the shortest window a stretch may be worth and still be the plan's.
	stretchPoints = 3
)

func (s *Stretch) end() { *s = Stretch{Number: s.Number + 1} }

func (d *decision) stretchIsMetered() bool {
	plan := d.pool.Plans[d.session.Account]
	return plan != nil && plan.Stretch.Metered
}

// judgeStretch follows a response on a plan. If its stretch is metered, that goes to the limits in dollars.
func (d *decision) judgeStretch() {
	stretch := &d.plan().Stretch
	if !stretch.Metered && !d.isTooCostlyForThePlan(stretch.USD+d.session.Batch.PlanUSD) {
		return
	}
	d.flushSpend()
	stretch.Metered = true
	d.pool.Daily = sumOfSeries(slices.Concat(d.pool.Daily, stretch.Unattended), d.now, dailySpans)
	stretch.Unattended = nil
	d.session.Billing = Overage
	d.settleStretch()
}

// isTooCostlyForThePlan reports whether so much work would have moved a window, had the plan paid for it.
func (d *decision) isTooCostlyForThePlan(usd float64) bool {
	least := d.policy.BudgetUSD
	if least == 0 || d.event.Source.RunHasBudget {
		least = stretchUSD
	}
	if usd < least-rounding {
		return false
	}
	for _, kind := range []string{FiveHour, Weekly} {
		if rate, known := d.pointsPerUSD(kind); known && d.reports(kind) {
			return usd*rate > stretchPoints
		}
	}
	// The list price alone is too weak a sign: a point of a large weekly window can be worth that much.
	return d.event.TotalUSD != nil
}

// addToStretch notes the budget's part of its account's stretch.
func (d *decision) addToStretch(usd float64) {
	part := &d.root.Budget.Stretch
	number := d.plan().Stretch.Number
	if part.Account != d.session.Account || part.Number != number {
		*part = StretchPart{Account: d.session.Account, Number: number}
	}
	part.USD += usd
}

// StretchPart is what one budget's work has cost in one stretch, and has not been charged as money.
type StretchPart struct {
	Account string  `json:"account,omitempty"`
	Number  int64   `json:"number,omitempty"`
	USD     float64 `json:"usd,omitempty"`
}

// settleStretch charges the budget its part of a stretch that any session has found to be metered.
func (d *decision) settleStretch() {
	b := &d.root.Budget
	plan := d.pool.Plans[b.Stretch.Account]
	if plan != nil && plan.Stretch.Metered && plan.Stretch.Number == b.Stretch.Number {
		b.USD += b.Stretch.USD
		b.Stretch = StretchPart{}
	}
}

// whyMetered ends a fact about dollars with the reason, if the session's plan would seem to pay for them.
func (d *decision) whyMetered() string {
	if d.expectedBilling() != Overage || !d.stretchIsMetered() {
		return ""
	}
	return "; no plan window rose during that work, so it counts as billed in money"
}
