package guard

import (
	"cmp"
	"slices"
	"time"
)

// CheckEveryRule runs every rule's check on an event's state, whatever its gates, and counts those that trip.
func CheckEveryRule(policy *Policy, state State, event *Event, now time.Time, tripped map[string]int) {
	d := newDecision(policy, state, event, now)
	d.root = d.original
	d.loop = cmp.Or(state.Session.Loops[event.Loop], &Loop{})
	for _, reason := range d.check(^checkpoint(0)) {
		tripped[reason.Rule]++
	}
}

// CanStop reports whether the rule may stop a loop, and whether it says how that ends.
func (r *Rule) CanStop() (stops, declaresEnd bool) {
	actions := []Action{r.Attended, r.Unattended, r.declined}
	return slices.Contains(actions, Stop) || slices.Contains(actions, WindDown), r.stopEnds != 0
}

func (r *Rule) Rank() int { return r.rank }
