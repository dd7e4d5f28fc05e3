package guard

import "fmt"

const (
	ruleCeiling = "ceiling"
	// sampleCeilingUSD is the figure with which the rule is explained.
	sampleCeilingUSD = 40
)

func init() {
	rule := asksToGoOn(Rule{
		Name:       ruleCeiling,
		Trips:      "A task that was approved has cost half again its estimate, or its further agents would take it there.",
		Unattended: Stop,
		gates:      atAgent | leavingQueue | atRequest, rank: 125, check: checkCeiling,
		stopEnds: withCause | atPersonPrompt, approves: true,
		fact: "this task %s, and was approved up to %s",
		limit: func(*Policy) []any {
			return []any{"has cost about " + roughly(sampleCeilingUSD), roughly(sampleCeilingUSD)}
		},
		advice: finishUp, yesBuys: "lets the task go on up to that",
	})
	rule.ask = (*decision).askAtCeiling
	register(rule)
}

func checkCeiling(d *decision) *Reason {
	a := d.approval()
	if a == nil || a.CeilingUSD == 0 {
		return nil
	}
	spent := a.spentUSD(d.session)
	if a.isSpent(d.session) {
		r := tripped("has cost about "+roughly(spent), roughly(a.CeilingUSD))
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
	r := tripped("would then cost about "+roughly(spent+remaining), roughly(a.CeilingUSD))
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
	running := agentsAre(int64(len(d.session.liveAgents())))
	usd, _ := d.remainingUSD()
	rest := fmt.Sprintf("%s running and %d waiting, for about %s more", running, waiting, roughly(usd))
	text := sentence(facts(reasons)) + " " + rest + d.shareOfWindow(usd, reasons) + ". " + d.reachOfYes() + " Go on?"
	return &Question{Text: text, Options: reasons[0].rule().options}
}
