package guard

import (
	"slices"
	"time"

	"agent-guard/internal/words"
)

const (
	ruleBudget = "budget"
	ruleDaily  = "daily"

	// noteShare is how much of a budget unattended work spends before it is told.
	noteShare = 0.85
	// accidentUSD replaces the default daily limit for someone who has a plan: their metered work is most
	// likely an API key that was picked up by accident.
	accidentUSD = 5
	planMemory  = 7 * day
	// risesKept is how many rises a session may miss and still learn its share of the first.
	risesKept = 32
	// attributionGap is the longest silence across which a rise is put down to work that the guard saw.
	attributionGap = 10 * time.Minute

	finishUp = "Bring the work to a safe point now, and say what is done and what is left."
)

// Budget is what a session, its agents and its child processes have spent since a person last spoke.
type Budget struct {
	USD    float64 `json:"usd,omitempty"`
	Points float64 `json:"points,omitempty"`
	Tokens int64   `json:"tokens,omitempty"`

	// OpenUSD is plan work, at list price, that awaits its share of rise number Rise of that Account.
	OpenUSD float64 `json:"open_usd,omitempty"`
	Rise    int64   `json:"rise,omitempty"`
	Account string  `json:"account,omitempty"`
}

// Shares divides each rise of a weekly window among the work that led to it, by list price.
type Shares struct {
	// OpenUSD is all work since the last rise.
	OpenUSD float64 `json:"open_usd,omitempty"`
	Rises   int64   `json:"rises,omitempty"`
	// TotalUSD is all work ever, and ElsewhereUSD the other machines' total at the last rise.
	TotalUSD     float64 `json:"total_usd,omitempty"`
	ElsewhereUSD float64 `json:"elsewhere_usd,omitempty"`
	// PointsPerUSD has an entry for each of the latest rises.
	PointsPerUSD []float64 `json:"points_per_usd,omitempty"`
}

func budgetRules() []*Rule {
	return []*Rule{
		asksToGoOn(Rule{
			Name: ruleBudget,
			Trips: "Since a person last spoke, a session with its agents and child processes spent `BUDGET_USD` dollars of metered work, " +
				"`BUDGET_PERCENT` points of the weekly window on a plan, or `BUDGET_TOKENS` tokens that have no price. Unattended, the model gets a note at 85%.",
			Unattended: Stop, check: (*decision).budget, passes: true,
			restart: func(d *decision, _ *Loop) { d.refill() },
			fact:    "this work has used %s since a person last spoke, and the budget is %s",
			limit:   func(p *Policy) []any { return []any{words.Estimate(p.BudgetUSD), words.Dollars(p.BudgetUSD)} },
			advice:  finishUp,
		}),
		{
			Name: ruleDaily,
			Trips: "Unattended sessions spent `DAILY_USD` dollars of metered work in 24 hours. The model gets a note at 85%. " +
				"Unless it is set, the limit is $5 where the same harness reported plan windows in the last week.",
			Attended: Allow, Unattended: Stop, LiftGroup: AllLimits, check: (*decision).daily, passes: true,
			fact:   "unattended sessions have spent %s in 24 hours, and the limit is %s%s",
			limit:  func(p *Policy) []any { return []any{words.Estimate(p.DailyUSD), words.Dollars(p.DailyUSD), ""} },
			advice: finishUp,
		},
	}
}

// share is how much of the budget is spent, by the measure that is nearest its limit. figures words that measure.
func (b *Budget) share(p *Policy) (share float64, figures func() []any) {
	of := func(use, limit float64) float64 {
		if limit == 0 {
			return 0
		}
		return use / limit
	}
	points, tokens := of(b.Points, p.BudgetPercent), of(float64(b.Tokens), float64(p.BudgetTokens))
	share = max(of(b.USD, p.BudgetUSD), points, tokens)
	return share, func() []any {
		switch share {
		case points:
			return []any{words.Number(b.Points) + " points of the weekly window", words.Number(p.BudgetPercent)}
		case tokens:
			return []any{words.Tokens(b.Tokens) + " tokens", words.Tokens(p.BudgetTokens)}
		}
		return []any{words.Estimate(b.USD), words.Dollars(p.BudgetUSD)}
	}
}

// nearing gives a note while less than all is spent, and nothing well before that.
func (d *decision) nearing(rule string, share float64, figures func() []any) *Reason {
	const rounding = 1e-9
	if share < noteShare || share < 1-rounding && d.session.attended() {
		d.loop.rearm(rule)
		return nil
	}
	r := tripped(rule, figures()...)
	if share < 1-rounding {
		r.Action = Note
	}
	return r
}

func (d *decision) budget() *Reason {
	share, figures := d.root.Budget.share(d.Policy)
	return d.nearing(ruleBudget, share, figures)
}

func (d *decision) refill() { d.root.Budget = Budget{} }

// dailyLimit is the limit in force for a harness, and whether it was lowered for a plan user.
func (p *Pool) dailyLimit(policy *Policy, harness string, now time.Time) (usd float64, lowered bool) {
	for _, plans := range []map[string]*Plan{p.Plans, p.Elsewhere.Plans} {
		for _, plan := range plans {
			if !policy.DailyChosen && policy.DailyUSD > accidentUSD && plan.Harness == harness && within(plan.Seen, now, planMemory) {
				return accidentUSD, true
			}
		}
	}
	return policy.DailyUSD, false
}

func (d *decision) daily() *Reason {
	s := d.session
	metered := s.Billing == Metered || s.Billing == Overage || s.Billing == "" && d.Source.HasAPIKey
	// Work on a model without a price adds nothing to the sum, so the sum does not stop it.
	free := d.loop.Requests > 0 && s.USD == 0
	if !metered || free || s.watched() || d.DailyUSD == 0 {
		return nil
	}
	limit, lowered := d.pool.dailyLimit(d.Policy, s.Harness, d.now)
	why := ""
	if lowered {
		why = " because you have a plan and this run is billed in money"
	}
	used := d.pool.daily(d.now) + s.Batch.DailyUSD
	return d.nearing(ruleDaily, used/limit, func() []any { return []any{words.Estimate(used), words.Dollars(limit), why} })
}

func (d *decision) reportsWeekly() bool {
	isWeekly := func(w Window) bool { return w.Kind == Weekly }
	return slices.ContainsFunc(d.Windows, isWeekly) || slices.ContainsFunc(d.readings(), func(r *Reading) bool { return isWeekly(r.Window) })
}

// divideRise closes the work since the last rise. A rise after a long silence came from elsewhere, and is nobody's.
func (d *decision) divideRise(plan *Plan, before *Reading, now Window) {
	d.share()
	shares, rate := &plan.Shares, 0.0
	if other := d.pool.Elsewhere.Plans[plan.Harness]; other != nil {
		shares.OpenUSD += max(0, other.Shares.TotalUSD-shares.ElsewhereUSD)
		shares.ElsewhereUSD = other.Shares.TotalUSD
	}
	if now.Percent > before.Percent && within(before.At, d.now, attributionGap) && shares.OpenUSD > 0 {
		rate = (now.Percent - before.Percent) / shares.OpenUSD
	}
	shares.PointsPerUSD = append(shares.PointsPerUSD[max(0, len(shares.PointsPerUSD)-risesKept+1):], rate)
	shares.OpenUSD = 0
	shares.Rises++
	d.settleBudget()
}

func (b *Budget) claim(account string, shares *Shares, usd float64) {
	if b.Account != account || b.Rise != shares.Rises {
		b.OpenUSD = 0
	}
	b.OpenUSD, b.Rise, b.Account = b.OpenUSD+usd, shares.Rises, account
}

// settleBudget turns work into points once the rise that followed it is known.
func (d *decision) settleBudget() {
	b := &d.root.Budget
	plan := d.pool.Plans[b.Account]
	if b.OpenUSD == 0 || plan == nil || b.Rise == plan.Shares.Rises {
		return
	}
	rates := plan.Shares.PointsPerUSD
	if age := int(plan.Shares.Rises - b.Rise); age > 0 && age <= len(rates) {
		b.Points += b.OpenUSD * rates[len(rates)-age]
	}
	b.OpenUSD = 0
}
