package guard

import "time"

// Batch is spend that has not reached the pool yet.
type Batch struct {
	FlushedAt   time.Time `json:"shared_at,omitzero"`
	AgentTokens int64     `json:"agent_tokens,omitempty"`
	AgentUSD    float64   `json:"agent_usd,omitempty"`
	DailyUSD    float64   `json:"daily_usd,omitempty"`
	// PlanUSD is the list price of work that the plan paid for.
	PlanUSD float64 `json:"plan_usd,omitempty"`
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
		if before != unknownTotal && *e.TotalUSD >= before && !e.Price.Own {
			return *e.TotalUSD - before, true
		}
	}
	return e.Price.USD, e.Price.Known
}

// spend charges a response to its loop, its session and its root's budget.
func (d *decision) spend() {
	s := d.session
	usd, priced := d.readCost()
	tokens := d.event.Usage.Tokens()
	d.verdict.Spent = &Spent{tokens, usd}
	s.USD += usd
	d.chargeLoop(tokens, usd)
	switch {
	case !priced:
		d.root.Budget.Tokens += tokens
	case s.Billing == OnPlan:
		s.Batch.PlanUSD += usd
		if !d.reportsWeekly() {
			d.root.Budget.Tokens += tokens
		}
	default:
		d.root.Budget.USD += usd
		if !s.watched() {
			s.Batch.DailyUSD += usd
		}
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
	loop.Progress.StalledUSD += usd
	loop.Pace.add(d.now, tokens, usd)
	if d.inAgent() {
		d.original.AgentTokens += tokens
		d.session.Batch.AgentTokens += tokens
		d.session.Batch.AgentUSD += usd
	}
}

func (d *decision) flushSpendIfDue() {
	b := d.session.Batch
	isLarge := b.AgentTokens >= batchTokens || max(b.DailyUSD, b.PlanUSD) >= batchUSD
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
	if b.PlanUSD > 0 {
		d.root.Budget.addPlanWork(d.session.Account, &d.plan().Attribution, b.PlanUSD)
	}
}

// agentTokens is what all agents have processed in the window.
func (d *decision) agentTokens() int64 {
	return int64(d.pool.agentTokens(d.now, d.policy.Window)) + d.session.Batch.AgentTokens
}
