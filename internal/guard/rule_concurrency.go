package guard

import (
	"time"

	"agent-guard/internal/words"
)

const (
	ruleConcurrency = "concurrency"
	// agentCounts is the condition that this rule shares with starts, so that one fan-out raises one question.
	agentCounts = "agent-counts"
)

func init() {
	register(Rule{
		Name: ruleConcurrency, Setting: "AGENT_MAX",
		Trips: "A new agent, and `AGENT_MAX` agents are running. " +
			"A wait for a slot ends in a refusal after `QUEUE_SECONDS`.",
		Attended: Ask, Unattended: Wait, declined: Refuse, LiftGroup: AgentLimits,
		gates: atAgent | inQueue, rank: 220, check: checkConcurrency, queues: true,
		fact:   "%s running, and the limit is %d",
		limit:  func(p *Policy) []any { return []any{agentsAre(p.AgentMax), p.AgentMax} },
		advice: "Wait for a running agent to finish, or do this work yourself.",
		question: "Queued agents start as others finish, and this turn waits for them, as does anything you type. " +
			"Start more agents?",
		options: []Option{{"Queue", Queue}, {"Allow", Yes}, {"Refuse", No}},
	})
}

func agentsAre(n int64) string { return words.Count(n, "agent is", "agents are") }

func checkConcurrency(d *decision) *Reason {
	limit := d.policy.AgentMax
	place := d.placeInQueue()
	taken := d.pool.takenBefore(place)
	if limit > 0 && (taken < limit || d.policy.exempts(d.event.Model) || d.pool.canLend(d.lender())) {
		return nil
	}
	r := d.trippedForWindow(agentsAre(taken), limit)
	r.cover.Condition = agentCounts
	r.wait = longestSleep
	// Nothing wakes the queue when a process dies or another machine frees a slot, so its head looks more often.
	if position := int64(d.pool.position(place)); position == 0 || position < min(limit, d.pool.Elsewhere.Running) {
		r.wait = time.Second
	}
	if limit == 0 {
		r.Action = Refuse
	} else if d.ticket().Queued {
		r.Action = Wait
	}
	return r
}
