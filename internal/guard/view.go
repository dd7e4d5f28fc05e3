package guard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/words"
)

// Status is the state as a person wants to read it.
type Status struct {
	Mode     Mode            `json:"mode"`
	Windows  []WindowStatus  `json:"windows"`
	Limits   []Use           `json:"limits"`
	Sessions []SessionStatus `json:"sessions"`
	// Machines is all that share the pool. Alone is why the others are out of reach, if they are.
	Machines []MachineStatus `json:"machines,omitempty"`
	Alone    string          `json:"store_fault,omitempty"`
	// Holds are the orders in force for every session.
	Holds []string `json:"holds"`
}

// MachineStatus is one machine's part of a shared pool.
type MachineStatus struct {
	Name     string    `json:"name"`
	This     bool      `json:"this_machine,omitempty"`
	Seen     time.Time `json:"seen"`
	Running  int64     `json:"running"`
	Queued   int       `json:"queued"`
	Starts   int64     `json:"starts"`
	DailyUSD float64   `json:"estimated_daily_usd"`
}

// Status describes the machine.
func (peer Peer) Status(p *Policy, now time.Time) MachineStatus {
	pool := &Pool{}
	pool.Gather(p, []Peer{peer}, now)
	return MachineStatus{Name: peer.Name, Seen: peer.Seen, Running: pool.Running(), Queued: len(pool.Elsewhere.Queue), Starts: pool.starts(now, p.Window), DailyUSD: pool.daily(now)}
}

// WindowStatus is a plan window with its forecast.
type WindowStatus struct {
	Harness string `json:"harness"`
	Window
	// FullAt is when the window fills at its recent pace, if that is before its reset.
	FullAt time.Time `json:"full_at,omitzero"`
}

// Use is how much of a rule's limit is used. A limit of 0 is off, but for concurrency.
type Use struct {
	Rule  string  `json:"rule"`
	Used  float64 `json:"used"`
	Limit float64 `json:"limit"`
	// Text says the same in words.
	Text string `json:"text"`
}

// SessionStatus is one live session.
type SessionStatus struct {
	ID       string  `json:"id"`
	Harness  string  `json:"harness"`
	Attended bool    `json:"attended"`
	Billing  Billing `json:"billing,omitempty"`
	// Root is the session from inside which this one was started.
	Root   string   `json:"root,omitempty"`
	USD    float64  `json:"estimated_usd"`
	Budget Use      `json:"budget"`
	Holds  []string `json:"holds"`
	// Loops is in the order of a tree: each loop is followed by its agents.
	Loops []LoopStatus `json:"loops"`
}

// LoopStatus is one live loop.
type LoopStatus struct {
	Name     string  `json:"name"`
	Depth    int64   `json:"depth"`
	State    string  `json:"state"`
	Model    string  `json:"model,omitempty"`
	Context  int64   `json:"context"`
	Requests int64   `json:"requests"`
	Tokens   int64   `json:"tokens"`
	USD      float64 `json:"estimated_usd"`

	RequestsPerMinute float64 `json:"requests_per_minute"`
	TokensPerMinute   float64 `json:"tokens_per_minute"`
	USDPerMinute      float64 `json:"estimated_usd_per_minute"`
}

// Survey describes the pool and its live sessions. It may change them, so give it copies.
func Survey(p *Policy, pool *Pool, sessions []*Session, now time.Time) Status {
	status := Status{Mode: p.Mode, Alone: pool.Alone, Windows: []WindowStatus{}, Sessions: []SessionStatus{}}
	slices.SortFunc(sessions, func(a, b *Session) int { return cmp.Or(b.Seen.Compare(a.Seen), cmp.Compare(a.ID, b.ID)) })
	for _, s := range sessions {
		d := State{Session: s, Pool: pool}.outside(p, now)
		d.followOrders(false)
		d.settleBudget()
		d.share()
		status.Sessions = append(status.Sessions, s.status(p, now))
	}
	daily := p.DailyUSD
	plans := maps.Clone(pool.Plans)
	for harness, plan := range pool.Elsewhere.Plans {
		if !slices.ContainsFunc(slices.Collect(maps.Values(pool.Plans)), func(p *Plan) bool { return p.Harness == harness }) {
			put(&plans, harness, plan)
		}
	}
	for _, account := range slices.Sorted(maps.Keys(plans)) {
		plan := plans[account]
		limit, _ := pool.dailyLimit(p, plan.Harness, now)
		daily = min(daily, limit)
		readings := current(pool.readings(account, plan.Harness), now)
		slices.SortFunc(readings, func(a, b *Reading) int { return cmp.Compare(a.Kind, b.Kind) })
		for _, r := range readings {
			status.Windows = append(status.Windows, WindowStatus{plan.Harness, r.Window, r.fullAt(now)})
		}
	}
	status.Limits = pool.uses(p, daily, now)
	newcomer := State{Session: &Session{}, Pool: pool}.outside(p, now)
	newcomer.followOrders(true)
	status.Holds = append([]string{}, newcomer.session.holds(p, now)...)
	return status
}

func (p *Pool) uses(policy *Policy, dailyLimit float64, now time.Time) []Use {
	of := func(limit float64, text string) string {
		if limit == 0 {
			return " (no limit)"
		}
		return " (limit " + text + ")"
	}
	running, starts := p.Running(), p.starts(now, policy.Window)
	tokens, daily := p.agentTokens(now, policy.Window), p.daily(now)
	lately := " in " + words.Duration(policy.Window)
	rolling, tokensMax := float64(policy.RollingMax), float64(policy.AgentTokensMax)
	return []Use{
		{ruleConcurrency, float64(running), float64(policy.AgentMax), fmt.Sprintf("%d of %d agents running, %d queued", running, policy.AgentMax, len(p.Queue)+len(p.Elsewhere.Queue))},
		{ruleStarts, float64(starts), rolling, words.Count(starts, "start", "starts") + lately + of(rolling, words.Number(rolling))},
		{ruleAgentTokens, tokens, tokensMax, words.Tokens(int64(tokens)) + " tokens" + lately + of(tokensMax, words.Tokens(policy.AgentTokensMax))},
		{ruleDaily, daily, dailyLimit, words.Estimate(daily) + " of unattended work in 24 h" + of(dailyLimit, words.Dollars(dailyLimit))},
	}
}

func (r *Reading) fullAt(now time.Time) time.Time {
	points, over := r.rise(now, forecastSpan)
	if points <= 0 || over < time.Second {
		return time.Time{}
	}
	seconds := max(0, 100-r.Percent) / points * over.Seconds()
	if seconds >= r.ends().Sub(now).Seconds() {
		return time.Time{}
	}
	return now.Add(time.Duration(seconds) * time.Second)
}

func (s *Session) status(p *Policy, now time.Time) SessionStatus {
	status := SessionStatus{
		ID: s.ID, Harness: s.Harness, Attended: s.attended(), Billing: s.Billing, Root: s.Lineage.Root,
		USD: s.USD, Holds: append([]string{}, s.holds(p, now)...), Budget: Use{Rule: ruleBudget, Limit: 1},
	}
	if share, figures := s.Budget.share(p); share > 0 {
		status.Budget.Used, status.Budget.Text = share, fmt.Sprintf("%s of %s", figures()...)
	}
	live := slices.DeleteFunc(s.agents(), func(id string) bool { return s.Loops[id].Ended || s.Loops[id].Number == 0 })
	var visit func(id string, depth int64)
	visit = func(id string, depth int64) {
		status.Loops = append(status.Loops, s.loopStatus(id, depth, now))
		for _, child := range live {
			parent := s.Loops[child].Parent
			if parent == id || id == mainLoop && !slices.Contains(live, parent) {
				visit(child, depth+1)
			}
		}
	}
	visit(mainLoop, 0)
	return status
}

func (s *Session) loopStatus(id string, depth int64, now time.Time) LoopStatus {
	loop := s.Loops[id]
	pace := loop.Pace.at(now)
	status := LoopStatus{
		Name: "main", Depth: depth, State: "idle", Model: loop.Model, Context: loop.Context,
		Requests: loop.Requests, Tokens: loop.Tokens, USD: loop.USD,
		RequestsPerMinute: pace.Requests, TokensPerMinute: pace.Tokens, USDPerMinute: pace.USD,
	}
	if id != mainLoop {
		status.Name = fmt.Sprintf("agent %d", loop.Number)
	}
	switch {
	case loop.Stop != nil && loop.Stop.Told:
		status.State = "stopped"
	case loop.Stop != nil || loop.Halted:
		status.State = "stopping"
	case slices.ContainsFunc(slices.Collect(maps.Values(s.Tickets)), func(t *Ticket) bool { return t.Loop == id }):
		status.State = "held"
	case s.busy(id) || loop.Progress.Open:
		status.State = "working"
	}
	return status
}

// holds lists what the guard is holding back in the session, and what a person has lifted.
func (s *Session) holds(p *Policy, now time.Time) []string {
	var all []string
	held := map[string]int{}
	for _, t := range s.Tickets {
		switch {
		case t.Asked != nil:
			held["%d awaiting your answer"]++
		case t.Queued:
			held["%d queued"]++
		case t.Rule != "":
			held["%d slowed by "+t.Rule]++
		}
	}
	for id, loop := range s.Loops {
		switch {
		case loop.Stop == nil || loop.Ended:
		case id == mainLoop && loop.Stop.Told:
			all = append(all, "stopped by "+strings.Replace(loop.Stop.Rule, ruleStop, "a person", 1))
		default:
			held["%d winding down"]++
		}
	}
	for _, format := range slices.Sorted(maps.Keys(held)) {
		all = append(all, fmt.Sprintf(format, held[format]))
	}
	if s.fused(p, now) && !s.lifted(AgentLimits, now) {
		all = append(all, "no new agents until "+words.Clock(s.FusedAt.Add(p.Fuse), now))
	}
	for _, scope := range []LiftGroup{AllLimits, AgentLimits, ContextLimits} {
		if until := s.Lifts[scope]; now.Before(until) {
			all = append(all, strings.ToLower(scope.Limits())+" lifted until "+words.Clock(until, now))
		}
	}
	return all
}
