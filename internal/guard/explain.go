package guard

import "slices"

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
		stakes := ""
		if r.LiftGroup == AgentLimits {
			stakes = agentStakes(1, "0 tokens", p.Window)
		}
		e.Question = question(reasons, stakes)
	}
	actions := []Action{r.Attended, r.Unattended, r.declined}
	if slices.Contains(actions, Wait) {
		actions = append(actions, Refuse)
	}
	texts := map[Action]string{
		Note: noteText(reasons[0]), Refuse: refusalText(reasons, 1, false), Drop: dropText(reasons),
		WindDown: windDownText(fact, handBackRequests), Stop: stopText(fact, false),
	}
	for _, action := range actions {
		if text, speaks := texts[action]; speaks {
			e.Messages[action] = text
		}
	}
	return e
}
