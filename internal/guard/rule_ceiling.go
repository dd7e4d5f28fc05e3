package guard

import "agent-guard/internal/words"

const (
	ruleCeiling = "ceiling"
	// sampleCeilingUSD is the figure with which the rule is explained.
	sampleCeilingUSD = 40
)

func init() {
	rule := asksToGoOn(Rule{
		Name: ruleCeiling,
		Trips: "A task that you approved has cost 1.5 times its estimate, or would with the agents that it " +
			"wants to start.",
		Unattended: Stop,
		gates:      atAgent | leavingQueue | atRequest, rank: 125, check: checkCeiling,
		stopEnds: withCause | atPersonPrompt, approves: true, namesSpend: true,
		fact:   "this task %s",
		limit:  func(*Policy) []any { return []any{ceilingFact("has cost", sampleCeilingUSD, sampleCeilingUSD)} },
		advice: finishUp, yesBuys: "lets the task go on until then",
	})
	rule.ask = (*decision).askAtCeiling
	register(rule)
}

func ceilingFact(costs string, usd, ceiling float64) string {
	if roughly(usd) == roughly(ceiling) {
		return costs + " the " + roughly(ceiling) + " that was approved"
	}
	return costs + " about " + roughly(usd) + ", and was approved up to " + roughly(ceiling)
}

func checkCeiling(d *decision) *Reason {
	a := d.approval()
	if a == nil || a.CeilingUSD == 0 {
		return nil
	}
	spent := a.spentUSD(d.session)
	if a.isSpent(d.session) {
		r := tripped(ceilingFact("has cost", spent, a.CeilingUSD))
		r.beyondYes = true
		return r
	}
	if t := d.ticket(); t.Kind != AgentGate || t.Approved || t.Queued || a.Expected > 0 && !t.Workflow {
		return nil
	}
	remaining, _ := d.remainingUSD()
	if spent+remaining <= a.CeilingUSD {
		return nil
	}
	r := tripped(ceilingFact("would then cost", spent+remaining, a.CeilingUSD))
	r.beyondYes = true
	// A no to further agents leaves the approved ones alone.
	r.cover.Condition = agentCounts
	return r
}

// askAtCeiling asks about further agents like any others, and about running ones with the real figures.
func (d *decision) askAtCeiling(reasons []Reason) *Question {
	if reasons[0].cover.Condition == agentCounts {
		return d.askAboutAgents(reasons)
	}
	waiting := 0
	d.eachWaiting(func(*Ticket) { waiting++ })
	text := sentence(facts(reasons)) + " "
	if left := waiting + len(d.session.liveAgents()); left > 0 {
		usd, _ := d.remainingUSD()
		agents := words.Count(left, "agent has", "agents have")
		text += agents + " yet to finish, for about " + roughly(usd) + " more" + d.shareOfWindow(usd, reasons) + ". "
	}
	text += d.reachOfYes() + " Go on?"
	return &Question{Text: text, Options: reasons[0].rule().options}
}
