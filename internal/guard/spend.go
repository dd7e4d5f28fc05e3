package guard

import (
	"strings"
	"time"
)

// Batch is spend that has not reached the pool yet.
type Batch struct {
	FlushedAt   time.Time `json:"shared_at,omitzero"`
	AgentTokens int64     `json:"agent_tokens,omitempty"`
	AgentUSD    float64   `json:"agent_usd,omitempty"`
	DailyUSD    float64   `json:"daily_usd,omitempty"`
	// PlanUSD is the list price of work on a plan.
	PlanUSD float64 `json:"plan_usd,omitempty"`
	// UnpricedTokens is unattended work on models that have no price.
	UnpricedTokens int64 `json:"unpriced_tokens,omitempty"`
}

const (
	// A batch goes to the pool once it is this old or this large.
	batchTime   = time.Second
	batchUSD    = 0.5
	batchTokens = 500_000

	// unknownTotal stands for the harness's total before it has first been read.
	unknownTotal = -1
)

// readCost returns what the response cost, and whether anybody knows. The rise of the harness's own total comes
// first, because it includes the requests that pass no gate.
func (d *decision) readCost() (usd float64, priced bool) {
	e := d.event
	before := d.session.HarnessUSD
	d.session.HarnessUSD = unknownTotal
	if e.TotalUSD != nil {
		d.session.HarnessUSD = *e.TotalUSD
		if before != unknownTotal && *e.TotalUSD >= before && d.hasOwnFigure() {
			return *e.TotalUSD - before, true
		}
	}
	return e.Price.USD, e.Price.Known
}

// hasOwnFigure reports whether the harness's total is what prices the response.
func (d *decision) hasOwnFigure() bool {
	e := d.event
	return e.TotalUSD != nil && !e.Price.Own && (!e.PricedAsClaude || d.servedByClaude())
}

// servedByClaude reports whether a Claude model gave the response. If one was requested, an answer under a name that
// the price list lacks is taken for a gateway's alias.
func (d *decision) servedByClaude() bool {
	isListed := d.event.Price.Known && !d.event.Price.Guess
	return IsClaude(d.event.Model) || !isListed && IsClaude(d.loop.Model)
}

// IsClaude reports whether a model's id names a Claude model.
func IsClaude(model string) bool { return strings.Contains(strings.ToLower(model), "claude") }

// spend charges a response to its loop, its session and its root's budget.
func (d *decision) spend() {
	usd, priced := d.readCost()
	tokens := d.event.Usage.Tokens()
	d.verdict.Spent = &Spent{tokens, usd}
	d.chargeLoop(tokens, usd)
	d.noteHiddenKey(usd)
	if !priced {
		d.spendUnpriced(tokens)
		return
	}
	d.notePriced()
	d.chargeSession(tokens, usd)
}

// spendOnFailure charges what the harness has counted for a request whose every attempt broke off.
func (d *decision) spendOnFailure() {
	if !d.hasOwnFigure() {
		return
	}
	if usd, _ := d.readCost(); usd > 0 {
		d.verdict.Spent = &Spent{USD: usd}
		d.chargeSession(0, usd)
	}
}

func (d *decision) chargeSession(tokens int64, usd float64) {
	s := d.session
	s.USD += usd
	if s.Lineage.Depth > 0 {
		d.root.ChildUSD += usd
	}
	if d.expectedBilling() == OnPlan {
		d.spendOnPlan(tokens, usd)
		return
	}
	d.root.Budget.USD += usd
	if !s.watched() {
		s.Batch.DailyUSD += usd
	}
}

func (d *decision) spendOnPlan(tokens int64, usd float64) {
	d.session.Batch.PlanUSD += usd
	if d.event.Source.RunHasBudget {
		d.root.Budget.USD += usd
	} else {
		d.addToStretch(usd)
	}
	if !d.reports(Weekly) {
		d.root.Budget.Tokens += tokens
	}
}

func (d *decision) chargeLoop(tokens int64, usd float64) {
	loop := d.loop
	// The harness's total rises with every loop's responses, so a loop's own part comes from the price list.
	if d.event.Price.Known {
		usd = d.event.Price.USD
	}
	if !d.event.Continues {
		loop.Requests++
	}
	loop.Tokens += tokens
	loop.USD += usd
	loop.Progress.charge(usd)
	loop.Pace.add(d.now, tokens, usd)
	if d.inAgent() {
		d.original.AgentTokens += tokens
		d.session.Batch.AgentTokens += tokens
		d.session.Batch.AgentUSD += usd
	}
}

func (d *decision) flushSpendIfDue() {
	b := d.session.Batch
	isLarge := max(b.AgentTokens, b.UnpricedTokens) >= batchTokens || max(b.DailyUSD, b.PlanUSD) >= batchUSD
	if isLarge || !within(b.FlushedAt, d.now, batchTime) {
		d.flushSpend()
	}
}

// flushSpend moves the session's batch into the pool.
func (d *decision) flushSpend() {
	b := d.session.Batch
	d.session.Batch = Batch{FlushedAt: d.now}
	d.pool.AgentTokens.add(d.now, d.spans(), float64(b.AgentTokens))
	d.pool.AgentUSD.add(d.now, d.spans(), b.AgentUSD)
	d.pool.Daily.add(d.now, dailySpans, b.DailyUSD)
	d.pool.Unpriced.Tokens.add(d.now, dailySpans, float64(b.UnpricedTokens))
	if b.PlanUSD > 0 {
		d.flushPlanWork(b.PlanUSD)
	}
}

func (d *decision) flushPlanWork(usd float64) {
	plan := d.plan()
	d.root.Budget.addPlanWork(d.session.Account, &plan.Attribution, usd)
	plan.Stretch.USD += usd
	if !d.session.watched() {
		plan.Attribution.UnattendedUSD += usd
		plan.Stretch.Unattended.add(d.now, dailySpans, usd)
	}
}

// agentTokens is what all agents have processed in the window.
func (d *decision) agentTokens() int64 {
	return int64(d.pool.agentTokens(d.now, d.policy.Window)) + d.session.Batch.AgentTokens
}
