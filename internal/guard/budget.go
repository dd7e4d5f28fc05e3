package guard

import (
	"slices"

	"agent-guard/internal/words"
)

const (
	// noteFraction is how much of a budget unattended work spends before it is told.
	noteFraction = 0.85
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

// settleBudget applies to the session and its budget what other sessions have learned of the account.
func (d *decision) settleBudget() {
	d.settlePoints()
	d.settleStretch()
	d.reviewBilling()
}
