package guard

import (
	"cmp"
	"slices"
	"time"

	"agent-guard/internal/words"
)

const (
	rulePlan     = "plan"
	rulePlanFull = "plan-full"
	ruleBurn     = "burn"
	ruleReserve  = "reserve"

	windowFact = "the %s window is %s%% full%s"
)

func planRules() []*Rule {
	return []*Rule{
		asksAboutAgents(Rule{
			Name: rulePlan, Trips: "A new agent, and a plan window is `LIMIT_ASK_PERCENT` full.",
			check: (*decision).planAsks,
			fact:  windowFact, limit: func(p *Policy) []any { return []any{WindowName(FiveHour), words.Number(p.LimitAskPercent), ""} },
		}),
		{
			Name: rulePlanFull, Trips: "A new agent, wake-up or schedule, and a plan window is `LIMIT_DENY_PERCENT` full.",
			Attended: Refuse, Unattended: Refuse, LiftGroup: AgentLimits,
			check: (*decision).planFull,
			fact:  windowFact, limit: atDenyPercent,
			advice: "What is left of the window is kept for the person. Finish what is in hand, and start nothing new.",
		},
		asksAboutAgents(Rule{
			Name: ruleBurn,
			Trips: "A new agent, and the 5-hour window rose `BURN_PERCENT` points in `WINDOW_SECONDS`; " +
				"on a plan without one, the weekly window rose `WEEKLY_BURN_PERCENT`.",
			check: (*decision).burn,
			fact:  "the %s window rose %s points in the last %s",
			limit: func(p *Policy) []any {
				return []any{WindowName(FiveHour), words.Number(p.BurnPercent), words.Duration(p.Window)}
			},
		}),
	}
}

func reserveRule() *Rule {
	return &Rule{
		Name: ruleReserve, Trips: "A plan window is `LIMIT_DENY_PERCENT` full. An attended main loop gets one note instead.",
		Attended: WindDown, Unattended: WindDown, LiftGroup: AllLimits, passes: true,
		check: (*decision).reserve,
		fact:  windowFact, limit: atDenyPercent,
		advice: "Bring the work to a safe point soon, and say what is done and what is left.",
	}
}

func atDenyPercent(p *Policy) []any {
	return []any{WindowName(FiveHour), words.Number(p.LimitDenyPercent), ""}
}

// readings returns the session's plan windows that have not reset, the fullest first.
func (d *decision) readings() []*Reading {
	if d.session.Billing != OnPlan {
		return nil
	}
	return current(d.known(), d.now)
}

// known returns the readings of the session's account, however it is billed.
func (d *decision) known() []*Reading { return d.pool.readings(d.session.Account, d.session.Harness) }

func current(readings []*Reading, now time.Time) []*Reading {
	all := slices.DeleteFunc(slices.Clone(readings), func(r *Reading) bool { return !now.Before(r.ends()) })
	slices.SortFunc(all, func(a, b *Reading) int { return cmp.Or(cmp.Compare(b.Percent, a.Percent), cmp.Compare(a.Kind, b.Kind)) })
	return all
}

func (d *decision) windowReason(rule string, r *Reading) *Reason {
	resets := ""
	if !r.ResetsAt.IsZero() {
		resets = " and resets at " + words.Clock(r.ResetsAt, d.now)
	}
	reason := tripped(rule, WindowName(r.Kind), words.Number(r.Percent), resets)
	reason.window, reason.cover = r.Window, cover{Condition: rule + ":" + r.Kind, Until: r.ends()}
	return reason
}

// planAsks trips on the fullest window that the person has not said yes to.
func (d *decision) planAsks() *Reason {
	for _, r := range d.readings() {
		if reached(r.Percent, d.LimitAskPercent) && !reached(r.Percent, d.LimitDenyPercent) {
			if reason := d.windowReason(rulePlan, r); d.standing(reason.cover.Condition) != Yes {
				return reason
			}
		}
	}
	return nil
}

func (d *decision) nearlySpent(rule string) *Reason {
	var fullest *Reading
	if d.session.Billing == OnPlan {
		for _, r := range d.known() {
			if reached(r.Percent, d.LimitDenyPercent) && d.now.Before(r.ends()) && (fullest == nil || r.Percent > fullest.Percent) {
				fullest = r
			}
		}
	}
	if fullest == nil {
		return nil
	}
	return d.windowReason(rule, fullest)
}

func (d *decision) planFull() *Reason {
	if d.Kind == ToolGate && !d.Schedules {
		return nil
	}
	r := d.nearlySpent(rulePlanFull)
	if r != nil && d.Kind == PromptGate {
		r.Action = Drop
	}
	return r
}

func (d *decision) reserve() *Reason {
	r := d.nearlySpent(ruleReserve)
	if r == nil {
		d.loop.rearm(ruleReserve)
	} else if d.Loop == mainLoop && d.session.watched() {
		r.Action = Note
	}
	return r
}

func (d *decision) burn() *Reason {
	all := d.readings()
	for _, w := range []Window{{Kind: FiveHour, Percent: d.BurnPercent}, {Kind: Weekly, Percent: d.WeeklyBurnPercent}} {
		i := slices.IndexFunc(all, func(r *Reading) bool { return r.Kind == w.Kind })
		if i < 0 {
			continue
		}
		rise, _ := all[i].rise(d.now, d.Window)
		r := d.forWindow(trippedIf(reached(rise, w.Percent), ruleBurn, WindowName(w.Kind), words.Number(rise), words.Duration(d.Window)))
		if r != nil {
			r.window = all[i].Window
		}
		return r
	}
	return nil
}
