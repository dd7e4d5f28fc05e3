package guard

import (
	"slices"
	"time"

	"agent-guard/internal/words"
)

const (
	// noteFraction is how much of a budget unattended work spends before it is told.
	noteFraction = 0.85
	// risesKept is how many rises a session may miss and still learn its part of the first.
	risesKept = 32
	// attributionGap is the longest silence across which a rise is put down to work that the guard saw.
	attributionGap = 10 * time.Minute
	// rounding keeps a sum of floats from just missing a limit.
	rounding = 1e-9
)

// Budget is what a session, its agents and its child processes have spent since a person last spoke.
type Budget struct {
	USD    float64 `json:"usd,omitempty"`
	Points float64 `json:"points,omitempty"`
	Tokens int64   `json:"tokens,omitempty"`

	// OpenUSD is plan work, at list price, that awaits its part of rise number Rise of that Account.
	OpenUSD float64 `json:"open_usd,omitempty"`
	Rise    int64   `json:"rise,omitempty"`
	Account string  `json:"account,omitempty"`

	Stretch StretchPart `json:"stretch,omitzero"`
}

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

func fractionOf(use, limit float64) float64 {
	if limit == 0 {
		return 0
	}
	return use / limit
}

func (b *Budget) dollarsUsed(p *Policy) float64 { return fractionOf(b.USD, p.BudgetUSD) }

func (b *Budget) pointsUsed(p *Policy) float64 { return fractionOf(b.Points, p.BudgetPercent) }

func (b *Budget) tokensUsed(p *Policy) float64 {
	return fractionOf(float64(b.Tokens), float64(p.BudgetTokens))
}

// fractionUsed is how much of the budget is spent, by the measure that is nearest its limit.
func (b *Budget) fractionUsed(p *Policy) float64 {
	return max(b.dollarsUsed(p), b.pointsUsed(p), b.tokensUsed(p))
}

// describe words that measure.
func (b *Budget) describe(p *Policy) (used, limit string) {
	switch b.fractionUsed(p) {
	case b.pointsUsed(p):
		return weeklyPoints(b.Points), words.Number(p.BudgetPercent)
	case b.tokensUsed(p):
		return words.Tokens(b.Tokens) + " tokens", words.Tokens(p.BudgetTokens)
	}
	return words.Estimate(b.USD), words.Dollars(p.BudgetUSD)
}

func weeklyPoints(points float64) string {
	return words.Number(points) + " points of the weekly window"
}

// judgeSpend says whether a fraction of a budget trips its rule. Shortly before all is spent, it trips with a note.
func (d *decision) judgeSpend(fraction float64) (action Action, trips bool) {
	if fraction >= 1-rounding {
		return "", true
	}
	return Note, fraction >= noteFraction && !d.session.attended()
}

// trippedWith is a reason that has the action from judgeSpend.
func trippedWith(action Action, figures ...any) *Reason {
	r := tripped(figures...)
	r.Action = action
	return r
}

func (d *decision) refillBudget() { d.root.Budget = Budget{} }

// reports says whether the session's plan has a window of that kind.
func (d *decision) reports(kind string) bool {
	return slices.ContainsFunc(d.event.Windows, func(w Window) bool { return w.Kind == kind }) ||
		hasKind(d.readings(), kind)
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
	forgotten := max(0, len(a.PointsPerUSD)-risesKept+1)
	a.PointsPerUSD = append(a.PointsPerUSD[forgotten:], rate)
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

// settleBudget applies to the session and its budget what other sessions have learned of the account.
func (d *decision) settleBudget() {
	d.settlePoints()
	d.settleStretch()
	d.reviewBilling()
}

// settlePoints turns work into points once the rise that followed it is known.
func (d *decision) settlePoints() {
	b := &d.root.Budget
	plan := d.pool.Plans[b.Account]
	if b.OpenUSD == 0 || plan == nil || b.Rise == plan.Attribution.Rises {
		return
	}
	rates := plan.Attribution.PointsPerUSD
	if age := int(plan.Attribution.Rises - b.Rise); age > 0 && age <= len(rates) {
		b.Points += b.OpenUSD * rates[len(rates)-age]
	}
	b.OpenUSD = 0
}
