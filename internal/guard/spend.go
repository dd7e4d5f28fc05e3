package guard

import "time"

// Batch is spend that has not reached the pool yet.
type Batch struct {
	SharedAt    time.Time `json:"shared_at,omitzero"`
	AgentTokens int64     `json:"agent_tokens,omitempty"`
	AgentUSD    float64   `json:"agent_usd,omitempty"`
	DailyUSD    float64   `json:"daily_usd,omitempty"`
	// PlanUSD is the list price of work that the plan paid for.
	PlanUSD float64 `json:"plan_usd,omitempty"`
}

const (
	// A batch is shared once it is this old or this large.
	batchTime   = time.Second
	batchUSD    = 0.5
	batchTokens = 500_000

	day = 24 * time.Hour
	// unknownTotal stands for the harness's total before it has first been read.
	unknownTotal = -1
)

// cost is what the response cost, and whether anybody knows. The rise of the harness's own total comes
// first, because it includes the requests that pass no gate.
func (d *decision) cost() (usd float64, priced bool) {
	before := d.session.HarnessUSD
	d.session.HarnessUSD = unknownTotal
	if d.TotalUSD != nil {
		d.session.HarnessUSD = *d.TotalUSD
		if before != unknownTotal && *d.TotalUSD >= before && !d.Price.Own {
			return *d.TotalUSD - before, true
		}
	}
	return d.Price.USD, d.Price.Known
}

// spend charges a response to its loop, its session and its root's budget.
func (d *decision) spend() {
	s, loop, budget := d.session, d.loop, &d.root.Budget
	usd, priced := d.cost()
	tokens := d.Usage.Tokens()
	// The harness's total rises with every loop's responses, so a loop's own part comes from the price list.
	own := usd
	if d.Price.Known {
		own = d.Price.USD
	}
	if !d.Continues {
		loop.Requests++
	}
	loop.Tokens += tokens
	loop.USD += own
	loop.Progress.StalledUSD += own
	loop.Pace.add(d.now, tokens, own)
	d.verdict.Spent = &Spent{tokens, usd}
	s.USD += usd
	if d.Loop != mainLoop {
		s.AgentTokens += tokens
		s.Batch.AgentTokens += tokens
		s.Batch.AgentUSD += own
	}
	switch {
	case !priced || s.Billing == OnPlan && !d.reportsWeekly():
		budget.Tokens += tokens
	case s.Billing == OnPlan:
		s.Batch.PlanUSD += usd
	default:
		budget.USD += usd
		if !s.watched() {
			s.Batch.DailyUSD += usd
		}
	}
}

func (d *decision) shareIfDue() {
	b := d.session.Batch
	if !within(b.SharedAt, d.now, batchTime) || b.AgentTokens >= batchTokens || max(b.DailyUSD, b.PlanUSD) >= batchUSD {
		d.share()
	}
}

// share moves the session's batch into the pool.
func (d *decision) share() {
	b := d.session.Batch
	d.session.Batch = Batch{SharedAt: d.now}
	d.pool.AgentTokens.add(d.now, d.Window, float64(b.AgentTokens))
	d.pool.AgentUSD.add(d.now, d.Window, b.AgentUSD)
	d.pool.Daily.add(d.now, day, b.DailyUSD)
	if b.PlanUSD > 0 {
		d.plan().Shares.OpenUSD += b.PlanUSD
		d.plan().Shares.TotalUSD += b.PlanUSD
		d.root.Budget.claim(d.session.Account, &d.plan().Shares, b.PlanUSD)
	}
}
