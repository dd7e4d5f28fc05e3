package guard

import (
	"slices"
	"time"
)

// Explanation is what a rule would say at the moment that it trips.
type Explanation struct {
	Question *Question `json:"question,omitempty"`
	// Messages maps each of the rule's other actions to its text.
	Messages map[Action]string `json:"messages"`
}

// Explain words the rule under a policy, with the very functions that word its verdicts.
func (r *Rule) Explain(p *Policy) Explanation {
	reasons := []Reason{r.complete(*tripped(r.limit(p)...), mainLoop)}
	fact := reasons[0].Fact
	e := Explanation{Messages: map[Action]string{}}
	if r.Attended == Ask {
		d := State{Session: &Session{}, Pool: &Pool{}}.outside(p, time.Time{})
		if r.approves {
			d.event = &Event{Kind: AgentGate, Model: "opus"}
		}
		if r.Name == ruleCeiling {
			d.session.USD = sampleCeilingUSD
			d.session.Task.Approval = &Approval{CeilingUSD: sampleCeilingUSD}
		}
		reasons[0].parksUntilReset = r.fact == windowFact && p.Park > 0
		e.Question = d.question(reasons)
	}
	actions := []Action{r.Attended, r.Unattended, r.declined}
	if slices.Contains(actions, Wait) {
		actions = append(actions, Refuse)
	}
	texts := map[Action]string{
		Note: noteText(reasons[0]), Refuse: refusalText(reasons, 1, false), Drop: dropText(reasons, r.remedy == ""),
		WindDown: windDownText(fact, HandBackRequests), Stop: stopText(fact, false), Park: parkText(fact),
	}
	if r.Name == RuleLowPriority {
		texts[Park] = parkForRoomText(fact, "there is room")
	}
	for _, action := range actions {
		if text, speaks := texts[action]; speaks {
			e.Messages[action] = text
		}
	}
	return e
}
