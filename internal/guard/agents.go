package guard

import (
	"slices"
	"time"

	"agent-guard/internal/words"
)

const (
	ruleConcurrency   = "concurrency"
	ruleStarts        = "starts"
	ruleAgentTokens   = "agent-tokens"
	ruleDepth         = "depth"
	ruleSessionStarts = "session-starts"
	ruleSessionTokens = "session-tokens"
	ruleFuse          = "fuse"

	// agentCounts is the condition of both counts, so that one fan-out raises one question.
	agentCounts = "agent-counts"

	workAlone = "Do this work yourself, without a new agent, or end your turn and say what is left."
)

// asksAboutAgents completes a rule that asks before a new agent, and refuses it where nobody can answer.
func asksAboutAgents(r Rule) *Rule {
	r.Attended, r.Unattended, r.declined, r.LiftGroup = Ask, Refuse, Refuse, AgentLimits
	r.advice, r.question = workAlone, "Start more agents?"
	r.options = []Option{{"Refuse", No}, {"Allow", Yes}}
	return &r
}

func refusesAgents(r Rule) *Rule {
	r.Attended, r.Unattended, r.LiftGroup, r.advice = Refuse, Refuse, AgentLimits, workAlone
	return &r
}

func agentRules() []*Rule {
	return []*Rule{
		{
			Name: ruleConcurrency, Trips: "A new agent, and `AGENT_MAX` agents are running. A wait for a slot ends in a refusal after `QUEUE_SECONDS`.",
			Attended: Ask, Unattended: Wait, declined: Refuse, LiftGroup: AgentLimits,
			check: (*decision).concurrency,
			fact:  "%s running, and the limit is %d", limit: func(p *Policy) []any { return []any{agentsAre(p.AgentMax), p.AgentMax} },
			advice:   "Wait for a running agent to finish, or do this work yourself.",
			question: "Queued agents start as others finish, and this turn waits for them, as does anything you type. Start more agents?",
			options:  []Option{{"Queue", Queue}, {"Allow", Yes}, {"Refuse", No}},
		},
		asksAboutAgents(Rule{
			Name: ruleStarts, Trips: "A new agent, and `ROLLING_MAX` agents were started, resumed or queued in `WINDOW_SECONDS`.",
			check: (*decision).starts,
			fact:  "%s started in the last %s, and the limit is %d",
			limit: func(p *Policy) []any { return []any{agentsWere(p.RollingMax), words.Duration(p.Window), p.RollingMax} },
		}),
		asksAboutAgents(Rule{
			Name: ruleAgentTokens, Trips: "A new agent, and agents processed `AGENT_TOKENS_MAX` tokens in `WINDOW_SECONDS`.",
			check: func(d *decision) *Reason {
				used := d.agentTokens()
				return d.forWindow(trippedIf(reached(used, d.AgentTokensMax), ruleAgentTokens, words.Tokens(used), words.Duration(d.Window), words.Tokens(d.AgentTokensMax)))
			},
			fact: "agents processed %s tokens in the last %s, and the limit is %s",
			limit: func(p *Policy) []any {
				return []any{words.Tokens(p.AgentTokensMax), words.Duration(p.Window), words.Tokens(p.AgentTokensMax)}
			},
		}),
		refusesAgents(Rule{
			Name: ruleDepth, Trips: "A new agent would be nested deeper than `DEPTH_MAX`.",
			check: func(d *decision) *Reason {
				return trippedIf(d.loop.Depth >= d.DepthMax, ruleDepth, d.loop.Depth+1, d.DepthMax)
			},
			fact: "the agent would be at depth %d, and the limit is %d", limit: func(p *Policy) []any { return []any{p.DepthMax + 1, p.DepthMax} },
		}),
		refusesAgents(Rule{
			Name: ruleSessionStarts, Trips: "A new agent, and this session has started `SESSION_AGENTS_MAX` agents.",
			check: func(d *decision) *Reason {
				n := d.session.Starts
				return trippedIf(reached(n, d.SessionAgentsMax), ruleSessionStarts, words.Count(n, "agent", "agents"), d.SessionAgentsMax)
			},
			fact: "this session has started %s, and the limit is %d",
			limit: func(p *Policy) []any {
				return []any{words.Count(p.SessionAgentsMax, "agent", "agents"), p.SessionAgentsMax}
			},
		}),
		refusesAgents(Rule{
			Name: ruleSessionTokens, Trips: "A new agent, and this session's agents have processed `SESSION_TOKENS_MAX` tokens. Running agents then wind down.",
			check: (*decision).sessionTokens, passes: true,
			fact: "this session's agents have processed %s tokens, and the limit is %s",
			limit: func(p *Policy) []any {
				return []any{words.Tokens(p.SessionTokensMax), words.Tokens(p.SessionTokensMax)}
			},
		}),
		refusesAgents(Rule{
			Name: ruleFuse, Trips: "`FUSE_MAX` agents were refused in `FUSE_SECONDS`. The session then starts none for that long.",
			check: func(d *decision) *Reason {
				left := d.session.FusedAt.Add(d.Fuse).Sub(d.now)
				return trippedIf(d.session.fused(d.Policy, d.now), ruleFuse, d.FuseMax, words.Duration(left))
			},
			fact:  "after %d refused agents, this session starts none for %s",
			limit: func(p *Policy) []any { return []any{p.FuseMax, words.Duration(p.Fuse)} },
		}),
	}
}

func agentsAre(n int64) string  { return words.Count(n, "agent is", "agents are") }
func agentsWere(n int64) string { return words.Count(n, "agent was", "agents were") }

func (s *Session) fused(p *Policy, now time.Time) bool {
	return p.FuseMax > 0 && within(s.FusedAt, now, p.Fuse)
}

// forWindow makes a yes to the reason last one window.
func (d *decision) forWindow(r *Reason) *Reason {
	if r != nil {
		r.cover.Until = d.now.Add(d.Window)
	}
	return r
}

func (d *decision) concurrency() *Reason {
	t, taken := d.ticket(), d.pool.taken(d.waiter())
	if d.AgentMax > 0 && (taken < d.AgentMax || d.exempts(d.Model) || d.pool.canLend(d.lender())) {
		return nil
	}
	r := d.forWindow(tripped(ruleConcurrency, agentsAre(taken), d.AgentMax))
	r.cover.Condition, r.wait = agentCounts, longestSleep
	// Nothing wakes the queue when a process dies or another machine frees a slot, so its head looks more often.
	if place := int64(d.pool.place(d.waiter())); place == 0 || place < min(d.AgentMax, d.pool.Elsewhere.Running) {
		r.wait = time.Second
	}
	if d.AgentMax == 0 {
		r.Action = Refuse
	} else if t.Queued {
		r.Action = Wait
	}
	return r
}

func (d *decision) starts() *Reason {
	n := d.pool.starts(d.now, d.Window)
	if !reached(n, d.RollingMax) || d.Kind == AgentGate && d.exempts(d.Model) {
		return nil
	}
	r := d.forWindow(tripped(ruleStarts, agentsWere(n), words.Duration(d.Window), d.RollingMax))
	r.cover.Condition = agentCounts
	if d.Kind == PromptGate {
		r.Action, r.wait = Wait, longestSleep
	}
	return r
}

func (d *decision) agentTokens() int64 {
	return int64(d.pool.agentTokens(d.now, d.Window)) + d.session.Batch.AgentTokens
}

func (d *decision) sessionTokens() *Reason {
	used := d.session.AgentTokens
	if !reached(used, d.SessionTokensMax) || d.Kind != AgentGate && d.Loop == mainLoop {
		return nil
	}
	r := tripped(ruleSessionTokens, words.Tokens(used), words.Tokens(d.SessionTokensMax))
	if d.Kind != AgentGate {
		r.Action = WindDown
	}
	return r
}

func (d *decision) agentGate() {
	if resumed := d.session.Loops[d.Agent]; d.Agent != "" && resumed != nil && !resumed.Ended && resumed.Slot != "" {
		return
	}
	if _, admitted := d.session.Starting[d.Ticket]; admitted {
		return
	}
	t := d.ticket()
	// A session's first plan reading comes at the end of the very response that starts its first agents.
	if d.session.Billing == "" && !d.Source.Lacks.PlanWindows && d.loop.Requesting && within(t.Since, d.now, responseTimeout) && d.Mode != Observe {
		d.hold(t, gathering)
		return
	}
	d.share()
	reasons := d.agentReasons(t)
	switch {
	case d.gate(t, reasons):
		d.admit(t)
		if observed := only(Refuse, d.verdict.Reasons); len(observed) > 0 {
			d.refusedStart(t, observed)
		}
	case d.verdict.Action == Refuse:
		d.refusedStart(t, reasons)
	case t.Rule == ruleConcurrency && t.Asked == nil:
		if !t.Queued {
			d.countStart(false)
		}
		t.Queued = true
		d.pool.enqueue(d.waiter())
	}
}

// agentReasons checks a new agent against every rule, and a queued one against the plan once its turn has come.
func (d *decision) agentReasons(t *Ticket) []Reason {
	if d.loop.Halted {
		return d.check(ruleStop)
	} else if !t.Queued {
		return d.check(ruleDepth, ruleFuse, rulePlanFull, ruleSessionStarts, ruleSessionTokens, rulePlan, ruleBurn, ruleAgentTokens, ruleStarts, ruleConcurrency)
	}
	waits := d.check(ruleConcurrency)
	if len(waits) > 0 && d.action(t, waits[0]) != Allow && t.Asked == nil {
		return waits
	}
	return slices.Concat(d.check(rulePlanFull, rulePlan, ruleBurn), waits)
}

func (d *decision) refusedStart(t *Ticket, reasons []Reason) {
	if call := d.loop.Calls[d.Call]; call != nil && !call.Refused {
		call.Refused = true
		if t.Choice != Typed {
			d.loop.Progress.Refused++
		}
	}
	if t.Choice == Typed || hasRule(reasons, ruleFuse) {
		return
	}
	s := d.session
	s.RefusedStarts.add(d.now, d.Fuse)
	if reached(int64(len(s.RefusedStarts)), d.FuseMax) {
		s.FusedAt, s.RefusedStarts = d.now, nil
	}
}
