package guard

import (
	"fmt"
	"slices"
	"strings"

	"agent-guard/internal/words"
)

// mostOptions is what the smallest dialog can show.
const mostOptions = 4

// askAboutAgents words the one question about a task's agents: how many, what they will cost, and why it is asked.
func (d *decision) askAboutAgents(reasons []Reason) *Question {
	waiting := d.newWork()
	if waiting.agents == 0 {
		// A rule that the earlier yes did not cover asks about agents that have been approved.
		waiting = d.priceWork(d.waitingModels(func(*Ticket) bool { return true }), d.approvedModel())
	}
	options := d.agentOptions(reasons, waiting)
	parts := []string{d.proposal(waiting), d.priceTag(waiting, reasons)}
	// A default count adds nothing where the number of agents, or their price, is reason enough.
	speaksForItself := waiting.agents > manyAtOnce || waiting.unpriced || d.isCostly()
	telling := slices.DeleteFunc(slices.Clone(reasons), func(r Reason) bool {
		return speaksForItself && r.rule().counts && d.policy.atDefault(r.rule().Setting)
	})
	if len(telling) > 0 {
		parts = append(parts, sentence(facts(telling)))
	}
	if hasRule(reasons, ruleAgentTokens) {
		parts = append(parts, d.recentAgentSpend())
	}
	var mentions []Mention
	if hasRule(reasons, ruleConcurrency) {
		var holders string
		holders, mentions = d.otherHolders()
		parts = append(parts, holders)
	}
	parts = append(parts, d.whatYesMeans(options, hasRule(telling, ruleConcurrency)))
	text := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
	return &Question{Text: text, Options: options, Mentions: mentions}
}

// proposal is such as "Start 40 agents on Opus?"
func (d *decision) proposal(waiting work) string {
	agents := words.Count(waiting.agents, "agent", "agents")
	inWorkflow := false
	d.eachWaiting(func(t *Ticket) { inWorkflow = inWorkflow || t.Workflow && !t.Approved })
	if inWorkflow {
		agents = "at least " + agents
	}
	var families []string
	for _, model := range waiting.modelNames() {
		if family := d.policy.Tariff.Family(model); family != "" && !slices.Contains(families, family) {
			families = append(families, family)
		}
	}
	if len(families) > 0 {
		agents += " on " + words.List(families)
	}
	return "Start " + agents + "?"
}

// priceTag is such as "About $27, or 34% of your 5-hour window (now 41% full, resets 16:00)."
func (d *decision) priceTag(waiting work, reasons []Reason) string {
	if waiting.unpriced {
		tokens := waiting.agents * typicalRequests * typicalRequest.Tokens()
		return "About " + words.Tokens(tokens) + " tokens, at a price that is not known."
	}
	text := "About " + roughly(waiting.usd) + d.shareOfWindow(waiting.usd, reasons) + "."
	if spent := d.taskUSD(); spent >= 1 && !hasRule(reasons, ruleCeiling) {
		text += " The task has cost " + roughly(spent) + " so far."
	}
	return text
}

// shareOfWindow continues an amount with what it means on a plan. It leaves out how full the window is where a
// reason says that.
func (d *decision) shareOfWindow(usd float64, reasons []Reason) string {
	window := d.shortestWindow()
	if window == nil {
		return ""
	}
	name := WindowName(window.Kind)
	state := words.Number(window.Percent) + "% full"
	if !window.ResetsAt.IsZero() {
		state += ", resets " + words.Clock(window.ResetsAt, d.now)
	}
	isTold := slices.ContainsFunc(reasons, func(r Reason) bool {
		return r.rule().fact == windowFact && r.window.Kind == window.Kind
	})
	rate, known := d.pointsPerUSD(window.Kind)
	share := fmt.Sprintf(", or %.0f%% of your %s window", max(1, usd*rate), name)
	switch {
	case known && isTold:
		return share
	case known:
		return share + " (now " + state + ")"
	case isTold:
		return " at list prices"
	}
	return " at list prices (your " + name + " window is " + state + ")"
}

// recentAgentSpend says what all sessions' agents have cost lately, if they have a price.
func (d *decision) recentAgentSpend() string {
	window := d.policy.Window
	usd := d.pool.AgentUSD.sum(d.now, window) + d.pool.Elsewhere.AgentUSD.sum(d.now, window)
	if usd == 0 {
		return ""
	}
	return "Those tokens cost " + roughly(usd) + "."
}

// otherHolders says who else holds slots. The fact before it has said how many are taken.
func (d *decision) otherHolders() (text string, mentions []Mention) {
	var holders []string
	for _, slot := range d.pool.Slots {
		if slot.Session == d.session.ID {
			continue
		}
		if session := d.mentionOfSession(slot.Session); !slices.Contains(holders, session.Words) {
			holders = append(holders, session.Words)
			mentions = append(mentions, session)
		}
	}
	if d.pool.Elsewhere.Running > 0 {
		holders = append(holders, "other machines")
	}
	if len(holders) == 0 {
		return "", nil
	}
	if d.pool.heldBy(d.session.ID) > 0 {
		holders = slices.Insert(holders, 0, "this session")
	}
	return "The slots are in use by " + words.List(holders) + ".", mentions
}

// whatYesMeans says how far the choices reach.
func (d *decision) whatYesMeans(options []Option, limitIsTold bool) string {
	var parts []string
	if offers(options, Queue) {
		limit := "the limit"
		if !limitIsTold {
			limit = fmt.Sprint(d.policy.AgentMax)
		}
		const format = "Go ahead allows %d at once, and Queue keeps to %s."
		parts = append(parts, fmt.Sprintf(format, d.policy.widestSlots(), limit))
	}
	if t := d.ticket(); !t.Workflow && (offers(options, Queue) || offers(options, AfterReset)) {
		parts = append(parts, "While agents wait, so does this turn.")
	}
	if reach := d.reachOfYes(); reach != "" && offers(options, Yes) {
		parts = append(parts, reach)
	}
	return strings.Join(parts, " ")
}

// reachOfYes names the ceiling, and a budget that someone has set, which no yes to agents lifts.
func (d *decision) reachOfYes() string {
	ceiling := d.nextCeiling()
	if ceiling == 0 {
		return ""
	}
	text := "You are asked again at " + roughly(ceiling)
	p := d.policy
	switch {
	case p.atDefault(budgetSettings...):
	case d.session.Billing == OnPlan && p.BudgetPercent > 0:
		text += ", or at the budget of " + weeklyPoints(p.BudgetPercent)
	case d.session.Billing != OnPlan && reached(ceiling, p.BudgetUSD):
		text += ", or sooner at the budget of " + words.Dollars(p.BudgetUSD)
	}
	return text + "."
}

func offers(options []Option, choice Choice) bool {
	return slices.ContainsFunc(options, func(o Option) bool { return o.Choice == choice })
}

// agentOptions returns the choices that fit, the safe one first.
func (d *decision) agentOptions(reasons []Reason, waiting work) []Option {
	refuse := Option{"Refuse", No}
	if d.asksAtCalls() {
		return []Option{refuse, {"Go ahead", Yes}}
	}
	queue := Option{"Queue", Queue}
	options := []Option{refuse}
	if !slices.ContainsFunc(reasons, func(r Reason) bool { return r.rule().offersNoYes }) {
		options = append(options, Option{"Go ahead", Yes})
		if cheaper, worth := d.cheaperOption(waiting); worth {
			options = append(options, cheaper)
		}
	}
	if slices.ContainsFunc(reasons, func(r Reason) bool { return r.parksUntilReset }) {
		options = append(options, Option{"Wait for the reset", AfterReset})
	}
	mayQueue := hasRule(reasons, ruleConcurrency) && offers(options, Yes) && d.policy.AgentMax < manyAtOnce
	if mayQueue && len(options) == mostOptions {
		// A limit that someone has set must stay on offer. Otherwise the cheaper model is the better choice to keep.
		mayQueue = !d.policy.atDefault("AGENT_MAX")
		options = slices.DeleteFunc(options, func(o Option) bool { return mayQueue && o.Choice == Cheaper })
	}
	switch {
	case !mayQueue:
		return options
	case len(reasons) == 1 && !d.isCostly():
		// All that is at stake is a slot, so waiting for one is safer than losing the work.
		return slices.Concat([]Option{queue}, options[1:], []Option{refuse})
	}
	return slices.Insert(options, 1, queue)
}

// leastSaving is what a cheaper model must save, in dollars, to be worth offering.
const leastSaving = 1

// cheaperOption offers the same agents on a cheaper model, if all of them can be moved to it.
func (d *decision) cheaperOption(waiting work) (option Option, worth bool) {
	model := d.cheaperModel(waiting)
	if model == "" || waiting.unpriced {
		return Option{}, false
	}
	cheaper := d.priceWork(waiting.models, model)
	label := fmt.Sprintf("Use %s (about %s)", d.policy.Tariff.Family(model), roughly(cheaper.usd))
	return Option{label, Cheaper}, !cheaper.unpriced && waiting.usd-cheaper.usd >= leastSaving
}

// cheaperModel returns the model below the dearest of the waiting agents', or "".
func (d *decision) cheaperModel(waiting work) (cheaper string) {
	allSwitchable := true
	d.eachWaiting(func(t *Ticket) { allSwitchable = allSwitchable && (t.Switchable || t.Approved) })
	if !allSwitchable {
		return ""
	}
	for _, model := range waiting.modelNames() {
		next := d.policy.Tariff.Cheaper(model)
		if next != "" && (cheaper == "" || d.cheaperOf(next, cheaper) == cheaper) {
			cheaper = next
		}
	}
	return cheaper
}
