package guard

import "slices"

// Approval is a person's yes to a task's agents. It lasts to a ceiling.
type Approval struct {
	// Rules is those that asked. One that asked about a plan window is followed by that, as in its condition.
	Rules []string `json:"rules"`
	// The work may cost CeilingUSD, counted from when the session had cost FromUSD. Work with no price has no ceiling.
	FromUSD    float64 `json:"from_usd,omitempty"`
	CeilingUSD float64 `json:"ceiling_usd,omitempty"`
	// Expected is how many of the agents that the question counted have neither started nor been queued.
	Expected int64 `json:"expected,omitempty"`
	// AtOnce is how many agents may run at once, unless the person has not been asked that.
	AtOnce int64 `json:"at_once,omitempty"`
	// Model is the cheaper model that the person chose, if they did.
	Model string `json:"model,omitempty"`
	// Patient means that its agents wait for a plan window's reset.
	Patient bool `json:"patient,omitempty"`
	// Workflows is the calls that started the workflows which it covers.
	Workflows []string `json:"workflows,omitempty"`
	// BudgetUSD and BudgetPoints are what it has taken off the budget.
	BudgetUSD    float64 `json:"budget_usd,omitempty"`
	BudgetPoints float64 `json:"budget_points,omitempty"`
	// Outlived means that the person has spoken since. It then covers only its own agents and workflows.
	Outlived bool `json:"outlived,omitempty"`
}

// Offer is what a question about agents showed. A yes covers no more than that.
type Offer struct {
	Agents     int64   `json:"agents,omitempty"`
	CeilingUSD float64 `json:"ceiling_usd,omitempty"`
	// Cheaper is the model that the choice of that name stands for.
	Cheaper string `json:"cheaper,omitempty"`
}

const (
	// headroom is how far the real cost may exceed the estimate before the guard asks again.
	headroom = 1.5
	// workflowsKept bounds Approval.Workflows.
	workflowsKept = 16
)

var budgetSettings = []string{"BUDGET_USD", "BUDGET_PERCENT"}

// approval returns the approval that covers the event, or nil.
func (d *decision) approval() *Approval {
	a := d.session.Task.Approval
	if a == nil || !a.Outlived || d.loop.Approved {
		return a
	}
	if d.event.Kind == AgentGate && a.covers(d.ticket()) {
		return a
	}
	return nil
}

// covers reports whether a waiting agent is one of the approval's own.
func (a *Approval) covers(t *Ticket) bool {
	return t.Approved || t.Workflow && slices.Contains(a.Workflows, t.Call)
}

// offer is what a question about agents would show now.
func (d *decision) offer() Offer {
	waiting := d.newWork()
	return Offer{Agents: waiting.agents, CeilingUSD: d.nextCeiling(), Cheaper: d.cheaperModel(waiting)}
}

// nextCeiling is the ceiling that a yes would set now. So that questions stay few, a yes buys at least the stake that
// passes unasked, and at a ceiling as much again as has been spent.
func (d *decision) nextCeiling() float64 {
	remaining, priced := d.remainingUSD()
	if !priced {
		return 0
	}
	spent := d.taskUSD()
	least := d.cheapUSD()
	if a := d.approval(); a != nil {
		spent = a.spentUSD(d.session)
		least = max(least, min(spent, a.CeilingUSD))
	}
	return spent + max(least, headroom*remaining)
}

// approve carries out a yes of any kind to a question about agents, or about their ceiling.
func (d *decision) approve(q *Asking, choice Choice) {
	s := d.session
	a := s.Task.Approval
	if a == nil || q.IsForNewTask {
		a = &Approval{FromUSD: s.Task.FromUSD}
		s.Task.Approval = a
	}
	a.CeilingUSD = q.Offer.CeilingUSD
	a.Expected = q.Offer.Agents
	a.Patient = a.Patient || choice == AfterReset
	if choice == Cheaper {
		a.Model = q.Offer.Cheaper
		a.CeilingUSD = min(a.CeilingUSD, d.nextCeiling())
	}
	if d.wouldPassPlanLimit() {
		a.addRule(d.windowTripped(rulePlan, d.shortestWindow()).cover.Condition)
	}
	for _, asked := range q.About {
		a.addRule(approvedAs(asked.reason()))
	}
	a.AtOnce = d.approvedAtOnce(a, q, choice)
	for _, t := range s.Tickets {
		if t.Kind != AgentGate || t.Approved || !t.Since.Before(q.At) {
			continue
		}
		a.adopt(t)
		if t.Queued {
			a.Expected--
		}
	}
	for _, agent := range s.liveAgents() {
		agent.Approved = true
	}
}

func (a *Approval) addRule(name string) {
	if !slices.Contains(a.Rules, name) {
		a.Rules = append(a.Rules, name)
	}
}

// adopt makes an agent, and the workflow that starts it, the approval's own.
func (a *Approval) adopt(t *Ticket) {
	t.Approved = true
	if t.Workflow && !slices.Contains(a.Workflows, t.Call) {
		a.Workflows = appendLatest(a.Workflows, t.Call, workflowsKept)
	}
}

// approvedAtOnce is how many agents a choice lets run at once. Only a Go ahead that was asked about slots passes a
// limit that someone has set.
func (d *decision) approvedAtOnce(a *Approval, q *Asking, choice Choice) int64 {
	p := d.policy
	wasAsked := slices.ContainsFunc(q.About, func(asked Asked) bool { return asked.Rule == ruleConcurrency })
	isDefault := p.atDefault("AGENT_MAX")
	switch {
	case !wasAsked && (a.AtOnce > 0 || !isDefault):
		return a.AtOnce
	case choice == Yes, choice != Queue && isDefault:
		return p.widestSlots()
	}
	return p.AgentMax
}

// approvedAs is the name under which an Approval keeps a reason.
func approvedAs(r Reason) string {
	if r.rule().fact == windowFact {
		return r.cover.Condition
	}
	return r.Rule
}

// wouldPassPlanLimit reports whether the work is expected to take the window that the question showed past
// LIMIT_ASK_PERCENT. The person has then seen what `plan` would ask.
func (d *decision) wouldPassPlanLimit() bool {
	window := d.shortestWindow()
	if window == nil {
		return false
	}
	rate, known := d.pointsPerUSD(window.Kind)
	remaining, _ := d.remainingUSD()
	return known && reached(window.Percent+rate*remaining, d.policy.LimitAskPercent)
}

// approves reports whether an approval covers a reason.
func (d *decision) approves(r Reason) bool {
	a := d.approval()
	// A child process counts as a start of its root's task.
	if d.event.Kind == PromptGate && d.root != d.original {
		a = d.root.Task.Approval
	}
	if a == nil || r.beyondYes {
		return false
	}
	rule := r.rule()
	yields := rule.yieldsAtDefault != nil && d.policy.atDefault(rule.yieldsAtDefault...)
	return yields || slices.Contains(a.Rules, approvedAs(r))
}

// expectedByApproval reports whether a new agent is one of those that the person was asked about.
func (d *decision) expectedByApproval() bool {
	a := d.approval()
	return a != nil && a.Expected > 0
}

func (d *decision) approvedModel() string {
	if a := d.approval(); a != nil {
		return a.Model
	}
	return ""
}

// modelOfApproved is the model on which an agent that has passed the gate is to start.
func (d *decision) modelOfApproved(t *Ticket) string {
	if a := d.session.Task.Approval; a != nil && t.Approved {
		return d.cheaperOf(t.Model, a.Model)
	}
	return t.Model
}

func (a *Approval) spentUSD(s *Session) float64 { return s.familyUSD() - a.FromUSD }
func (a *Approval) isSpent(s *Session) bool     { return reached(a.spentUSD(s), a.CeilingUSD) }

// reviewApproval lets the ceiling stand in for a default budget, by taking the approved work off that. Once the
// approval is spent and no agent is left, it ends, and the budget is as it would have been.
func (d *decision) reviewApproval() {
	a := d.session.Task.Approval
	if a == nil || a.CeilingUSD == 0 {
		return
	}
	budget := &d.root.Budget
	if a.isSpent(d.session) && !d.session.hasAgents(func(string) bool { return true }) {
		d.session.Task.Approval = nil
		if !a.Outlived {
			budget.USD += a.BudgetUSD
			budget.Points += a.BudgetPoints
		}
		return
	}
	if d.approval() != nil && d.policy.atDefault(budgetSettings...) {
		a.BudgetUSD += budget.USD
		a.BudgetPoints += budget.Points
		budget.USD = 0
		budget.Points = 0
	}
}
