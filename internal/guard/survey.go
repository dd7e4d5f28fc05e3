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

// Survey describes the pool and its live sessions. It brings them up to date first, so give it copies.
func Survey(p *Policy, pool *Pool, machine Machine, sessions []*Session, now time.Time) Status {
	status := Status{Mode: p.Mode, Disconnected: pool.Disconnected, Sessions: []SessionStatus{}}
	slices.SortFunc(sessions, func(a, b *Session) int { return cmp.Or(b.Seen.Compare(a.Seen), cmp.Compare(a.ID, b.ID)) })
	for _, s := range sessions {
		state := State{Session: s, Pool: pool, Machine: machine}
		if s.Original != "" {
			state.Original = machine.Session(s.Original)
		}
		d := state.outside(p, now)
		d.reap()
		d.followOrders(false)
		d.settleBudget()
		d.flushSpend()
		status.Sessions = append(status.Sessions, d.sessionStatus())
	}
	pool.Reap(p, machine, now)
	status.Windows = pool.windows(p, now)
	status.Limits = pool.uses(p, now)
	// The orders in force for every session are those that a new one would follow.
	newcomer := State{Session: &Session{}, Pool: pool}.outside(p, now)
	newcomer.followOrders(true)
	status.Holds = newcomer.session.holds(p, newcomer.original, now)
	status.Paused = newcomer.session.lifted(AllLimits, now)
	return status
}

// allPlans returns this machine's plans, and those of the harnesses that only other machines use.
func (p *Pool) allPlans() map[string]*Plan {
	plans := maps.Clone(p.Elsewhere.Plans)
	for account, plan := range p.Plans {
		delete(plans, plan.Harness)
		put(&plans, account, plan)
	}
	return plans
}

func (p *Pool) windows(policy *Policy, now time.Time) []WindowStatus {
	windows := []WindowStatus{}
	plans := p.allPlans()
	for _, account := range slices.Sorted(maps.Keys(plans)) {
		harness := plans[account].Harness
		readings := current(p.readings(account, harness), now)
		slices.SortFunc(readings, func(a, b *Reading) int { return cmp.Compare(a.Kind, b.Kind) })
		for _, r := range readings {
			windows = append(windows, WindowStatus{harness, r.Window, r.fullAt(now), policy.PaceOf(r.Window, now)})
		}
	}
	return windows
}

func newUse(rule string, used, limit float64, usedText, limitText string) Use {
	if limit == 0 {
		return Use{rule, used, limit, usedText + " (no limit)"}
	}
	return Use{rule, used, limit, usedText + " (limit " + limitText + ")"}
}

// slotsText says how many agents run, and how that can be more than the setting.
func (p *Pool) slotsText(policy *Policy) string {
	running := p.Running()
	queued := len(p.Queue) + len(p.Elsewhere.Queue)
	if running-p.spares() > policy.AgentMax && policy.widestSlots() > policy.AgentMax {
		const format = "%s running, %d queued (limit %d, or %d if cheap or allowed)"
		return fmt.Sprintf(format, words.Count(running, "agent", "agents"), queued, policy.AgentMax, policy.widestSlots())
	}
	return fmt.Sprintf("%d of %d agents running, %d queued", running, p.SlotsShown(policy), queued)
}

// uses says how much of each shared limit is used.
func (p *Pool) uses(policy *Policy, now time.Time) []Use {
	lately := " in " + words.Duration(policy.Window)
	starts := p.starts(now, policy.Window)
	startsText := words.Count(starts, "start", "starts") + lately
	tokens := p.agentTokens(now, policy.Window)
	tokensText := words.Tokens(int64(tokens)) + " tokens" + lately

	daily := p.daily(now)
	dailyLimit := policy.DailyUSD
	for _, plan := range p.allPlans() {
		dailyLimit = min(dailyLimit, p.dailyLimit(policy, plan.Harness, now))
	}
	uses := []Use{
		{ruleConcurrency, float64(p.Running()), float64(policy.AgentMax), p.slotsText(policy)},
		newUse(ruleStarts, float64(starts), float64(policy.RollingMax), startsText, fmt.Sprint(policy.RollingMax)),
		newUse(ruleAgentTokens, tokens, float64(policy.AgentTokensMax), tokensText, words.Tokens(policy.AgentTokensMax)),
		newUse(ruleDaily, daily, dailyLimit, words.Estimate(daily)+unattendedLately, words.Dollars(dailyLimit)),
	}
	return append(uses, p.otherDailyUses(policy, now)...)
}

func (d *decision) sessionStatus() SessionStatus {
	s := d.session
	status := SessionStatus{
		ID: s.ID, Harness: s.Harness, Attended: s.watched(), Billing: s.Billing, Root: s.Lineage.Root, USD: s.USD,
		Process: s.Process, Opened: s.Opened, Priority: s.priority(), Paused: s.lifted(AllLimits, d.now),
		Holds:  s.holds(d.policy, d.original, d.now),
		Budget: Use{Rule: ruleBudget, Used: d.root.Budget.fractionUsed(d.policy), Limit: 1},
		Loops:  s.loopTree(d.now),
	}
	if d.machine.Liveness(s.Process) == Unknown {
		silence := words.Duration(d.now.Sub(s.Seen).Round(time.Second))
		status.Holds = append(status.Holds, "its process cannot be seen from here, and last called "+silence+" ago")
	}
	if status.Budget.Used > 0 {
		used, limit := d.root.Budget.describe(d.policy)
		status.Budget.Text = used + " of " + limit
	}
	return status
}

// loopTree lists the live loops, each followed by its agents.
func (s *Session) loopTree(now time.Time) (tree []LoopStatus) {
	live := slices.DeleteFunc(s.agents(), func(id string) bool { return s.Loops[id].Ended || s.Loops[id].Number == 0 })
	var visit func(id string, depth int64)
	visit = func(id string, depth int64) {
		tree = append(tree, s.loopStatus(id, depth, now))
		for _, child := range live {
			parent := s.Loops[child].Parent
			if parent == id || id == mainLoop && !slices.Contains(live, parent) {
				visit(child, depth+1)
			}
		}
	}
	visit(mainLoop, 0)
	return tree
}

func (s *Session) loopStatus(id string, depth int64, now time.Time) LoopStatus {
	loop := s.Loops[id]
	pace := loop.Pace.at(now)
	status := LoopStatus{
		Key: id, Name: "main", Depth: depth, State: "idle", Model: loop.Model, Context: loop.Context,
		Requests: loop.Requests, Tokens: loop.Tokens, USD: loop.USD,
		RequestsPerMinute: pace.Requests, TokensPerMinute: pace.Tokens, USDPerMinute: pace.USD,
	}
	if id != mainLoop {
		status.Name = fmt.Sprintf("agent %d", loop.Number)
	}
	switch {
	case loop.stopped():
		status.State = "stopped"
	case loop.Stop != nil || loop.Halted:
		status.State = "stopping"
	case s.parksLoop(id):
		status.State = "parked"
	case s.waits(id):
		status.State = "held"
	case s.working(id) || loop.Progress.Open:
		status.State = "working"
	}
	return status
}

// holds lists what the guard is holding back in the session, and what a person has lifted.
func (s *Session) holds(p *Policy, original *Session, now time.Time) []string {
	all := []string{}
	// Lifts come first, since a narrow band cuts off its end.
	for _, group := range liftableGroups {
		if until := s.Lifts[group]; now.Before(until) {
			all = append(all, strings.ToLower(group.Title())+" lifted until "+words.Clock(until, now))
		}
	}
	if priority := s.priority(); priority != Normal {
		all = append(all, string(priority)+" priority")
	}
	if parked := s.parkedText(now); parked != "" {
		all = append(all, parked)
	}
	held := map[string]int{}
	for _, t := range s.Tickets {
		switch {
		case t.isParked():
		case t.Asked != nil:
			held["%d awaiting your answer"]++
		case t.Queued:
			held["%d queued"]++
		case t.Rule != "" && t.Parking == nil:
			held["%d slowed by "+t.Rule]++
		}
	}
	for id, loop := range s.Loops {
		switch {
		case loop.Stop == nil || loop.Ended:
		case id == mainLoop && loop.stopped() && loop.Stop.rule().ordered:
			all = append(all, "stopped by a person")
		case id == mainLoop && loop.stopped():
			all = append(all, "stopped by the "+loop.Stop.Rule+" rule")
		default:
			held["%d winding down"]++
		}
	}
	for _, format := range slices.Sorted(maps.Keys(held)) {
		all = append(all, fmt.Sprintf(format, held[format]))
	}
	all = append(all, s.releasedAgents(now)...)
	if original.fuseIsBlown(p, now) && !s.lifted(AgentLimits, now) {
		all = append(all, "no new agents until "+words.Clock(original.FusedAt.Add(p.Fuse), now))
	}
	if a := s.Task.Approval; a != nil && a.CeilingUSD > 0 && len(s.liveAgents()) > 0 {
		all = append(all, roughly(a.spentUSD(s))+" of an approved "+roughly(a.CeilingUSD))
	}
	return all
}
