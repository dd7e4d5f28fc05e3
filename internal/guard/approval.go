package guard

import "slices"

// Approval is a person's yes to a task's agents. It lasts to a ceiling, or else until the person speaks again and
// the agents have ended.
type Approval struct {
	// Rules is those that asked. One that asked about a plan window is followed by that, as in its condition.
	Rules []string `json:"rules"`
	// The work may cost CeilingUSD, counted from when the session had cost FromUSD. Work with no price has no ceiling.
	FromUSD    float64 `json:"from_usd,omitempty"`
	CeilingUSD float64 `json:"ceiling_usd,omitempty"`
	// Expected is how many of the agents that the question counted have neither started nor been queued.
	Expected int64 `json:"expected,omitempty"`
	// Wide means that manyAtOnce agents may run at once.
	Wide bool `json:"wide,omitempty"`
	// Model is the cheaper model that the person chose, if they did.
	Model string `json:"model,omitempty"`
	// Patient means that its agents wait for a plan window's reset.
	Patient bool `json:"patient,omitempty"`
	// Outlived means that the person has spoken since.
	Outlived bool `json:"outlived,omitempty"`
}

// headroom is how far the real cost may exceed the estimate before the guard asks again.
const headroom = 1.5

// approve carries out a yes of any kind to a question about agents, or about their ceiling.
func (d *decision) approve(about []Asked, choice Choice, cheaper string) {
	s := d.session
	a := s.Task.Approval
	if a == nil {
		a = &Approval{FromUSD: s.Task.FromUSD}
		s.Task.Approval = a
	}
	switch choice {
	case Cheaper:
		a.Model = cheaper
	case AfterReset:
		a.Patient = true
	}
	waiting := d.waitingWork()
	a.CeilingUSD = d.nextCeiling(waiting)
	a.Expected = 0
	d.eachWaiting(func(t *Ticket) {
		t.Approved = true
		if !t.Queued {
			a.Expected++
		}
	})
	asked := make([]string, len(about))
	for i := range about {
		asked[i] = approvedAs(about[i].reason())
	}
	coversSlots := slices.Contains(asked, ruleConcurrency) || d.policy.atDefault("AGENT_MAX")
	if coversSlots && choice != Queue && asked[0] != ruleCeiling {
		a.Wide = true
	}
	if d.wouldPassPlanLimit(waiting) {
		asked = append(asked, d.windowTripped(rulePlan, d.shortestWindow()).cover.Condition)
	}
	a.Rules = slices.Compact(slices.Sorted(slices.Values(append(asked, a.Rules...))))
}

// approvedAs is the name under which an Approval keeps a reason.
func approvedAs(r Reason) string {
	if r.rule().fact == windowFact {
		return r.cover.Condition
	}
	return r.Rule
}

// nextCeiling is the ceiling that a yes would set now. Cheap work is not worth a second question, so it is never
// below that. Once one ceiling has been reached, the next lies at least as far beyond it as its headroom.
func (d *decision) nextCeiling(waiting work) float64 {
	if waiting.unpriced {
		return 0
	}
	spent := d.taskUSD()
	least := d.cheapUSD()
	if a := d.session.Task.Approval; a != nil {
		spent = d.session.USD - a.FromUSD
		least = max(least, headroom*min(spent, a.CeilingUSD))
	}
	return max(least, spent+headroom*d.remainingUSD(waiting))
}

// wouldPassPlanLimit reports whether the work is expected to take the window that the question showed past
// LIMIT_ASK_PERCENT. The person has then seen what `plan` would ask.
func (d *decision) wouldPassPlanLimit(waiting work) bool {
	window := d.shortestWindow()
	if window == nil {
		return false
	}
	rate, known := d.pointsPerUSD(window.Kind)
	return known && reached(window.Percent+rate*waiting.usd, d.policy.LimitAskPercent)
}

// approves reports whether the task's approval covers a reason.
func (d *decision) approves(r Reason) bool {
	a := d.session.Task.Approval
	rule := r.rule()
	if a == nil || r.beyondYes {
		return false
	}
	// The ceiling stands in for the limits that were not asked about.
	yields := rule.yieldsAtDefault != nil && d.policy.atDefault(rule.yieldsAtDefault...)
	return slices.Contains(a.Rules, approvedAs(r)) || yields && (a.CeilingUSD > 0 || rule.LiftGroup == AgentLimits)
}

// expectedByApproval reports whether a new agent is one of those that the person was asked about.
func (d *decision) expectedByApproval() bool {
	a := d.session.Task.Approval
	return a != nil && a.Expected > 0
}

func (d *decision) approvedModel() string {
	if a := d.session.Task.Approval; a != nil {
		return a.Model
	}
	return ""
}

func (a *Approval) isSpent(s *Session) bool { return reached(s.USD-a.FromUSD, a.CeilingUSD) }

// reviewApproval ends an approval that is spent or outlived, once no agent is left. The usual limits then apply.
func (d *decision) reviewApproval() {
	a := d.session.Task.Approval
	if a == nil || !a.Outlived && !a.isSpent(d.session) {
		return
	}
	if !d.session.hasAgents(func(string) bool { return true }) {
		d.session.Task.Approval = nil
	}
}
