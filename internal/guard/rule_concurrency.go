package guard

import (
	"fmt"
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
		Trips: "An agent would start while `AGENT_MAX` agents are running. If it waits for a slot for " +
			"`QUEUE_SECONDS`, it is refused.",
		Attended: Ask, Unattended: Wait, declined: Refuse, LiftGroup: AgentLimits,
		gates: atAgent | inQueue | atRequest, rank: 220, check: checkConcurrency, queues: true,
		counts: true, approves: true, mootWithoutCause: true, ask: (*decision).askAboutAgents,
		fact:   "%s",
		limit:  func(p *Policy) []any { return []any{slotsFact(p.AgentMax, 1, p.AgentMax)} },
		advice: "Wait for a running agent to finish, or do this work yourself.",
	})
}

func agentsAre(n int64) string { return words.Count(n, "agent is", "agents are") }

// slotsFact leaves out how many more are wanted where a question has just said that.
func slotsFact(taken, more, limit int64) string {
	switch {
	case limit == 0:
		return "the settings allow no agents"
	case taken == 0:
		return "only " + words.Count(limit, "agent", "agents") + " may run at once"
	case taken < limit:
		return fmt.Sprint(taken+more, " agents would be running") + versusLimit(taken+more, limit)
	}
	return agentsAre(taken) + " running" + versusLimit(taken, limit)
}

// checkConcurrency also makes an agent that comes back from a park wait for a slot.
func checkConcurrency(d *decision) *Reason {
	isNew := d.event.Kind == AgentGate
	if !isNew && (!d.loop.GaveUpSlot || d.loop.Exempt) {
		return nil
	}
	t := d.ticket()
	place := d.placeInQueue()
	limit := place.Limit
	taken := d.pool.takenBefore(place)
	wanted := d.agentsAtGate()
	if d.pool.canLend(d.lender()) {
		wanted--
	}
	if limit > 0 && (wanted == 0 || taken+wanted <= limit || isNew && d.policy.exempts(d.event.Model)) {
		return nil
	}
	isSettled := !isNew || t.Queued || d.slotsAreSettled() || d.goesFirstUnasked(wanted, limit)
	if isSettled && (taken < limit || d.findsSpareSlot()) {
		return nil
	}
	r := d.trippedForWindow(slotsFact(taken, wanted, limit))
	r.cover.Condition = agentCounts
	r.beyondYes = true
	r.beyondLift = t.Workflow && d.lifted(AgentLimits)
	r.wait = longestSleep
	// Nothing wakes the queue when a process dies or another machine frees a slot, so its head looks more often.
	if position := int64(d.pool.position(place)); position == 0 || position < min(limit, d.pool.Elsewhere.Running) {
		r.wait = time.Second
	}
	if limit == 0 {
		r.Action = Refuse
		r.advice = workAlone
	} else if isSettled {
		r.Action = Wait
	}
	return r
}

// slotsAreSettled reports whether agents that find no slot simply wait for one, with no question.
func (d *decision) slotsAreSettled() bool {
	a := d.approval()
	// Where a yes cannot choose how many run at once, a question about slots alone would change nothing.
	if d.asksAtCalls() && !d.isCostly() {
		return true
	}
	return a != nil && a.AtOnce > 0 || d.lifted(AgentLimits) || d.questionIsOverdue()
}

// agentsAtOnce is the limit for the event's agent. A workflow keeps one even while the limits are lifted, since the
// harness's own was taken off so that the guard could count its agents.
func (d *decision) agentsAtOnce() int64 {
	switch a := d.approval(); {
	case d.lifted(AgentLimits):
		return d.policy.widestSlots()
	case a != nil && a.AtOnce > 0:
		return a.AtOnce
	case d.passesAsCheap("AGENT_MAX"):
		return d.policy.widestSlots()
	}
	return d.policy.AgentMax
}

func (p *Policy) widestSlots() int64 { return max(p.AgentMax, manyAtOnce) }

// slotsShown is the limit against which that many running agents are shown.
func (p *Policy) slotsShown(running int64) int64 {
	if running > p.AgentMax {
		return p.widestSlots()
	}
	return p.AgentMax
}
