package guard

import "time"

const (
	// risesKept is how many rises a session may miss and still learn its part of the first.
	risesKept = 32
	// attributionGap is the longest silence across which a rise is put down to work that the guard saw.
	attributionGap = 10 * time.Minute
)

// Attribution divides each rise of a weekly window among the work that led to it, by list price.
type Attribution struct {
	// OpenUSD is all work since the last rise, and UnattendedUSD the part of this machine's unattended sessions.
	OpenUSD       float64 `json:"open_usd,omitempty"`
	UnattendedUSD float64 `json:"unattended_usd,omitempty"`
	Rises         int64   `json:"rises,omitempty"`
	// TotalUSD is all work ever, and ElsewhereUSD the other machines' total at the last rise.
	TotalUSD     float64 `json:"total_usd,omitempty"`
	ElsewhereUSD float64 `json:"elsewhere_usd,omitempty"`
	// PointsPerUSD has an entry for each of the latest rises.
	PointsPerUSD []float64 `json:"points_per_usd,omitempty"`
}

// attributeRise closes the work since the last rise.
func (d *decision) attributeRise(plan *Plan, before *Reading, now Window) {
	d.flushSpend()
	a := &plan.Attribution
	if other := d.pool.Elsewhere.Plans[plan.Harness]; other != nil {
		a.OpenUSD += max(0, other.Attribution.TotalUSD-a.ElsewhereUSD)
		a.ElsewhereUSD = other.Attribution.TotalUSD
	}
	rate := d.rateOfRise(before, now, a.OpenUSD)
	plan.Daily.add(d.now, dailySpans, a.UnattendedUSD*rate)
	a.PointsPerUSD = appendLatest(a.PointsPerUSD, rate, risesKept)
	a.OpenUSD = 0
	a.UnattendedUSD = 0
	a.Rises++
	d.settlePoints()
}

// rateOfRise is the points that a rise gives to each dollar of the work that led to it. A rise after a long silence
// may have come from elsewhere, so the work gets no more of it than the account's usual rate explains.
func (d *decision) rateOfRise(before *Reading, now Window, usd float64) float64 {
	if before.At.IsZero() || now.Percent <= before.Percent || usd == 0 {
		return 0
	}
	rate := (now.Percent - before.Percent) / usd
	if within(before.At, d.now, attributionGap) {
		return rate
	}
	usual, _ := d.pointsPerUSD(Weekly)
	return min(rate, usual)
}

// addPlanWork notes work whose points the next rise will tell.
func (b *Budget) addPlanWork(account string, a *Attribution, usd float64) {
	a.OpenUSD += usd
	a.TotalUSD += usd
	if b.Account != account || b.Rise != a.Rises {
		b.OpenUSD = 0
	}
	b.OpenUSD += usd
	b.Rise = a.Rises
	b.Account = account
}

// settlePoints turns work into points once the rise that followed it is known.
func (d *decision) settlePoints() {
	b := &d.root.Budget
	if b.OpenUSD == 0 {
		return
	}
	plan := d.pool.Plans[b.Account]
	if plan == nil || b.Rise == plan.Attribution.Rises {
		return
	}
	rates := plan.Attribution.PointsPerUSD
	if age := int(plan.Attribution.Rises - b.Rise); age > 0 && age <= len(rates) {
		b.Points += b.OpenUSD * rates[len(rates)-age]
	}
	b.OpenUSD = 0
}
