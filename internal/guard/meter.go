package guard

import (
	"fmt"
	"time"

	"agent-guard/internal/words"
)

// A window is worth a glance from glancePercent, or from halfway if it would fill within glanceAhead.
const (
	glancePercent = 70
	halfway       = 50
	glanceAhead   = 2 * time.Hour
	// forecastStep keeps the meter's forecast from changing with every response.
	forecastStep = 5 * time.Minute
)

// Meter is a line about the session's tightest window: the one that will fill first, or else the fullest. It is
// empty until that is worth a glance.
func (state State) Meter(now time.Time) string {
	s := state.Session
	if !s.Attended || s.Billing != OnPlan && s.Billing != Overage {
		return ""
	}
	var tightest *Reading
	var soonest time.Time
	for _, r := range state.readingsOfModel(now) {
		fullAt := r.fullAt(now)
		fillsSoon := r.Percent >= halfway && !fullAt.IsZero() && fullAt.Sub(now) <= glanceAhead
		switch {
		case r.Percent >= 100:
			return meterText(r, time.Time{}, now)
		case fillsSoon && (soonest.IsZero() || fullAt.Before(soonest)):
			tightest = r
			soonest = fullAt
		case tightest == nil && r.Percent >= glancePercent:
			tightest = r
		}
	}
	if tightest == nil {
		return ""
	}
	return meterText(tightest, soonest, now)
}

// readingsOfModel returns the windows that hold the main loop's model, the fullest first.
func (state State) readingsOfModel(now time.Time) []*Reading {
	d := decision{event: &Event{}, session: state.Session, pool: state.Pool, loop: state.Session.Loops[mainLoop]}
	return current(d.accountReadings(), now)
}

func meterText(r *Reading, fullAt, now time.Time) string {
	text := fmt.Sprintf("%s%s window %d%%", words.Prefix, WindowName(r.Kind), int(r.Percent))
	if !fullAt.IsZero() {
		fullBy := fullAt.Add(forecastStep - 1).Truncate(forecastStep)
		if !r.ResetsAt.IsZero() && !fullBy.Before(r.ResetsAt) {
			return text + " · may fill before it resets at " + words.Clock(r.ResetsAt, now)
		}
		text += " · may fill by " + words.Clock(fullBy, now)
	}
	if !r.ResetsAt.IsZero() {
		text += " · resets " + words.Clock(r.ResetsAt, now)
	}
	return text
}

// Costs says in a few words what each of these agents has cost. What is no agent, or has cost nothing, gets "".
func (state State) Costs(policy *Policy, agents []string, now time.Time) []string {
	d := state.outside(policy, now)
	costs := make([]string, len(agents))
	for i, id := range agents {
		if loop := state.Session.Loops[id]; loop != nil && loop.Tokens > 0 {
			costs[i] = d.costOf(loop)
		}
	}
	return costs
}

// costOf is in dollars where they are paid. On a plan it is a share of the window, once that can be told.
func (d *decision) costOf(loop *Loop) string {
	if d.session.Billing != OnPlan && loop.USD > 0 {
		return fmt.Sprintf("est. $%.2f", loop.USD)
	}
	if window := d.shortestWindow(); window != nil && loop.USD > 0 {
		if rate, known := d.pointsPerUSD(window.Kind); known {
			return words.Number(max(0.1, loop.USD*rate)) + "% of " + WindowName(window.Kind)
		}
	}
	return words.Tokens(loop.Tokens) + " tokens in all"
}
