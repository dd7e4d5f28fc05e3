package guard

import (
	"cmp"
	"slices"
)

// Rate learns how many points of one plan window a dollar of work takes, at list price.
//
// Readings move in steps of a point, so work is measured from one rise to a later one, where both ends are exact.
type Rate struct {
	// From is where the measurement in progress began. It is nil until a rise has been seen.
	From *Mark `json:"from,omitempty"`
	// Measured is the latest measurements, the oldest first.
	Measured []Mark `json:"measured,omitempty"`
}

// Mark is points of a window and dollars of the account's work: two totals, or the difference between two marks.
type Mark [2]float64

func (m Mark) points() float64 { return m[0] }
func (m Mark) usd() float64    { return m[1] }
func (m Mark) rate() float64   { return m.points() / m.usd() }

const (
	measurementsKept = 9
	// pointsToKnow is how many points must have been measured before the rate counts as known.
	pointsToKnow = 2
	// outlierFactor is how far a measurement may lie from the median, either way. Work that the guard did not see
	// makes one too high, and work that the plan did not pay for makes one too low.
	outlierFactor = 2.5
)

// pointsPerUSD returns the points of that window which a dollar at list price takes on the session's account.
func (d *decision) pointsPerUSD(kind string) (rate float64, known bool) {
	plan := d.pool.Plans[d.session.Account]
	if plan == nil || plan.Rates[kind] == nil {
		return 0, false
	}
	return plan.Rates[kind].pointsPerUSD()
}

func (r *Rate) pointsPerUSD() (rate float64, known bool) {
	if len(r.Measured) == 0 {
		return 0, false
	}
	sorted := slices.SortedFunc(slices.Values(r.Measured), func(a, b Mark) int { return cmp.Compare(a.rate(), b.rate()) })
	median := sorted[(len(sorted)-1)/2].rate()
	var points, usd float64
	for _, m := range sorted {
		if m.rate() <= median*outlierFactor && m.rate() >= median/outlierFactor {
			points += m.points()
			usd += m.usd()
		}
	}
	if points < pointsToKnow {
		return 0, false
	}
	return points / usd, true
}

// learnRate takes in a reading that is about to replace the one before it.
func (d *decision) learnRate(plan *Plan, before *Reading, now Window) {
	if plan.Rates[now.Kind] == nil {
		put(&plan.Rates, now.Kind, &Rate{})
	}
	rate := plan.Rates[now.Kind]
	switch {
	case now.Percent < before.Percent || !within(before.At, d.now, attributionGap):
		// The window was reset, or may have been filled from elsewhere while nobody looked.
		rate.From = nil
	case now.Percent > before.Percent:
		d.flushSpend()
		rate.measureTo(Mark{now.Percent, plan.Attribution.TotalUSD + d.workElsewhere(plan)})
	}
}

func (r *Rate) measureTo(to Mark) {
	if r.From == nil {
		r.From = &to
		return
	}
	measured := Mark{to.points() - r.From.points(), to.usd() - r.From.usd()}
	if measured.points() < 1 {
		return
	}
	r.From = &to
	if measured.usd() > 0 {
		r.Measured = appendLatest(r.Measured, measured, measurementsKept)
	}
}

// workElsewhere is all that other machines have done on the plan, at list price.
func (d *decision) workElsewhere(plan *Plan) float64 {
	if other := d.pool.Elsewhere.Plans[plan.Harness]; other != nil {
		return other.Attribution.TotalUSD
	}
	return 0
}
