package guard

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/words"
)

// A question that always gets a yes is not worth asking. Two questions are the same if raising the same setting would
// have spared both. After enough yeses in a row, the dialog offers to raise it.

// Raise is a higher value for a setting.
type Raise struct {
	Setting string  `json:"setting"`
	To      float64 `json:"to"`
}

// Habit is the yeses in a row to the questions that one setting would have spared.
type Habit struct {
	Yeses int `json:"yeses"`
	// Needs is the value that would have spared them all.
	Needs float64   `json:"needs"`
	At    time.Time `json:"at"`
}

const (
	habitYeses = 3
	// habitMemory is the longest gap between two yeses in a row.
	habitMemory = 30 * day
	// mostRaise is how many times its value a setting is raised at most. Work beyond that is worth its question.
	mostRaise = 10
)

// limitField is a setting that a dialog may raise, with its place in a Policy: a count or an amount.
type limitField struct {
	setting string
	count   *int64
	amount  *float64
}

// limitFields lists the stake first, since a count that someone has set is exact, and stops cheap work too.
func (p *Policy) limitFields() []limitField {
	return []limitField{
		{"ASK_ABOVE_USD", nil, &p.AskAboveUSD},
		{"ASK_ABOVE_PERCENT", nil, &p.AskAbovePercent},
		{"AGENT_MAX", &p.AgentMax, nil},
		{"ROLLING_MAX", &p.RollingMax, nil},
		{"AGENT_TOKENS_MAX", &p.AgentTokensMax, nil},
		{"DEPTH_MAX", &p.DepthMax, nil},
		{"LIMIT_ASK_PERCENT", nil, &p.LimitAskPercent},
		{"BURN_PERCENT", nil, &p.BurnPercent},
		{"WEEKLY_BURN_PERCENT", nil, &p.WeeklyBurnPercent},
		{"CONTEXT_HARD", &p.ContextHard, nil},
		{"TOOL_CONTEXT", &p.ToolContext, nil},
		{"DORMANT_USD", nil, &p.DormantUSD},
		{"DORMANT_CONTEXT", &p.DormantContext, nil},
		{"BUDGET_USD", nil, &p.BudgetUSD},
		{"BUDGET_PERCENT", nil, &p.BudgetPercent},
		{"BUDGET_TOKENS", &p.BudgetTokens, nil},
		{"STALL_MAX", &p.StallMax, nil},
		{"REWRITES_MAX", &p.RewritesMax, nil},
		{"COMPACTIONS_MAX", &p.CompactionsMax, nil},
	}
}

func (f limitField) value() float64 {
	if f.count != nil {
		return float64(*f.count)
	}
	return *f.amount
}

// with returns the policy as it would be if the user had made the raise.
func (p Policy) with(raise Raise) *Policy {
	p.Chosen = maps.Clone(p.Chosen)
	put(&p.Chosen, raise.Setting, User)
	for _, f := range p.limitFields() {
		switch {
		case f.setting != raise.Setting:
		case f.count != nil:
			*f.count = int64(raise.To)
		default:
			*f.amount = raise.To
		}
	}
	return &p
}

// sparingRaise returns the least round raise of one setting under which the question would not be asked. It is zero
// if there is none that the user's own file could make.
func (d *decision) sparingRaise(t *Ticket, reasons []Reason) Raise {
	spares := func(raise Raise) bool {
		trial := *d
		trial.policy = d.policy.with(raise)
		tripping := trial.checkRules(func(rule *Rule) bool { return hasRule(reasons, rule.Name) })
		return !slices.ContainsFunc(tripping, func(r Reason) bool { return trial.action(t, r).strength() > Note.strength() })
	}
	if spares(Raise{}) {
		// The question has outlasted its cause.
		return Raise{}
	}
	// Where a yes begins the count again, it doubles the limit.
	least := 1.1
	if reasons[0].rule().restart != nil {
		least = 2
	}
	for _, f := range d.policy.limitFields() {
		most := mostRaise * f.value()
		if most == 0 || d.policy.Outranked[f.setting] || !spares(Raise{f.setting, most}) {
			continue
		}
		for to := roundUp(least * f.value()); to <= most; to = roundUp(to + 1) {
			if spares(Raise{f.setting, to}) {
				return Raise{f.setting, to}
			}
		}
	}
	return Raise{}
}

// roundUp returns the first of 1, 2 ... 10, 15 ... 100, 150 ... that is no less than x.
func roundUp(x float64) float64 {
	step := 1.0
	for next := 5.0; x > 2*next; next *= 10 {
		step = next
	}
	return math.Ceil(x/step-rounding) * step
}

// Outcome is the notice that follows the attempt to save the raise, which had that error.
func (r Raise) Outcome(err error) string {
	if err != nil {
		return fmt.Sprintf("your yes counts, but %s was not saved: %v", r, err)
	}
	return fmt.Sprintf("saved %s in your settings. `agent-guard config unset %s` takes it out again.", r, r.key())
}

func (r Raise) key() string { return strings.ToLower(r.Setting) }

// String is the raise as a line of the user's file would say it.
func (r Raise) String() string {
	value := words.Number(r.To)
	switch {
	case strings.HasSuffix(r.Setting, "_USD"):
		value = words.Dollars(r.To)
	case strings.HasSuffix(r.Setting, "_PERCENT"):
		value += "%"
	case r.To >= 10_000:
		value = words.Tokens(int64(r.To))
	}
	return r.key() + " = " + value
}

func (d *decision) habit(setting string) Habit {
	if habit := d.pool.Habits[setting]; within(habit.At, d.now, habitMemory) {
		return habit
	}
	return Habit{}
}

// offerRaise notes which raise would have spared the open question, and adds it to the dialog if the yes is a habit.
func (d *decision) offerRaise(t *Ticket, reasons []Reason, dialog *Question) {
	if !offers(dialog.Options, Yes) {
		return
	}
	q := d.session.Asking
	q.Raise = d.sparingRaise(t, reasons)
	habit := d.habit(q.Raise.Setting)
	q.Raise.To = max(q.Raise.To, habit.Needs)
	if habit.Yeses < habitYeses {
		return
	}
	// The other options keep their keys. In a full dialog it takes the place of the model that they keep passing over.
	option := Option{"Always (save " + q.Raise.String() + ")", Always}
	cheaper := slices.IndexFunc(dialog.Options, func(o Option) bool { return o.Choice == Cheaper })
	switch {
	case len(dialog.Options) < mostOptions:
		dialog.Options = append(slices.Clip(dialog.Options), option)
	case cheaper >= 0:
		dialog.Options[cheaper] = option
	default:
		return
	}
	const format = " You have said yes to this %d times in a row. Always is a yes that also saves a higher limit."
	dialog.Text += fmt.Sprintf(format, habit.Yeses)
}

// countAnswer keeps the habit up to date, and returns the choice that an answer comes to.
func (d *decision) countAnswer(q *Asking, choice Choice) Choice {
	raise := q.Raise
	habit := d.habit(raise.Setting)
	switch {
	case raise.Setting == "", choice == Unanswered, choice == Unavailable:
	case choice == Yes:
		put(&d.pool.Habits, raise.Setting, Habit{Yeses: habit.Yeses + 1, Needs: raise.To, At: d.now})
	default:
		delete(d.pool.Habits, raise.Setting)
	}
	if choice != Always {
		return choice
	}
	if raise.Setting != "" {
		d.verdict.Raise = &raise
	}
	return Yes
}
