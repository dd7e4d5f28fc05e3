package guard

import "fmt"

const ruleCeiling = "ceiling"

func init() {
	rule := asksToGoOn(Rule{
		Name:       ruleCeiling,
		Trips:      "A task that was approved has cost half again its estimate, or its further agents would take it there.",
		Unattended: Stop,
		gates:      atAgent | leavingQueue | atRequest, rank: 125, check: checkCeiling,
		stopEnds: withCause | atPersonPrompt, approves: true,
		fact:   "this task %s, and was approved up to %s",
		limit:  func(*Policy) []any { return []any{"has cost about " + roughly(40), roughly(40)} },
		advice: finishUp,
	})
	rule.ask = (*decision).askAtCeiling
	register(rule)
}

func checkCeiling(d *decision) *Reason {
	a := d.session.Task.Approval
	if a == nil || a.CeilingUSD == 0 {
		return nil
	}
	spent := d.session.USD - a.FromUSD
	cost := "has cost about " + roughly(spent)
	if !a.isSpent(d.session) {
		if d.event.Kind != AgentGate || d.ticket().Queued || a.Expected > 0 {
			return nil
		}
		expected := spent + d.remainingUSD(d.waitingWork())
		if expected <= a.CeilingUSD {
			return nil
		}
		cost = "would then cost about " + roughly(expected)
	}
	r := tripped(cost, roughly(a.CeilingUSD))
	r.beyondYes = true
	if !a.isSpent(d.session) {
		// A no to further agents leaves the approved ones alone.
		r.cover.Condition = agentCounts
	}
	return r
}

// askAtCeiling asks about further agents like any others, and about running ones with the real figures.
func (d *decision) askAtCeiling(reasons []Reason) *Question {
	if reasons[0].cover.Condition == agentCounts {
		return d.askAboutAgents(reasons)
	}
	waiting := d.waitingWork()
	running := len(d.session.liveAgents())
	text := fmt.Sprintf("%s %s running and %d waiting, for about %s more%s. A yes holds up to %s. Go on?",
		sentence(facts(reasons)), agentsAre(int64(running)), waiting.agents,
		roughly(d.remainingUSD(waiting)), d.shareOfWindow(d.remainingUSD(waiting), reasons), roughly(d.nextCeiling(waiting)))
	return &Question{Text: text, Options: reasons[0].rule().options}
}
