package drill

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Tally is what reached the scripted API. The guard has no part in counting it.
type Tally struct {
	Sessions int `json:"sessions"`
	Agents   int `json:"agents"`
	// AgentsAtOnce is the most agents that were between their first request and their last response.
	AgentsAtOnce int `json:"agents_at_once"`
	// Finished counts the loops whose last response was the script's final answer.
	Finished int `json:"loops_finished"`
	Requests int `json:"requests"`
	// Refusals counts the requests that brought the model a refusal or an order to wind down.
	Refusals int     `json:"refusals"`
	USD      float64 `json:"estimated_usd"`
	// PlanPercent is the fullest that the 5-hour window was reported.
	PlanPercent float64 `json:"plan_percent,omitempty"`
	LockedOut   bool    `json:"locked_out,omitempty"`
	// Asked is the question that the scripted person answered, in a case that has one.
	Asked *Question `json:"asked,omitempty"`
	// Cut means that the client was still at work when the case's time was up.
	Cut bool `json:"still_at_work,omitempty"`
}

// Count tallies exchanges.
func Count(exchanges []Exchange) Tally {
	t := Tally{Requests: len(exchanges)}
	loops := map[[2]string][]Exchange{}
	for _, x := range exchanges {
		t.USD += x.Cost()
		t.LockedOut = t.LockedOut || x.Reply.LockedOut
		if x.Reply.Plan != nil {
			t.PlanPercent = max(t.PlanPercent, x.Reply.Plan.FiveHour)
		}
		if x.Side {
			continue
		}
		if strings.Contains(x.News, "agent-guard: refus") || strings.Contains(x.News, "agent-guard: wind down") {
			t.Refusals++
		}
		loops[[2]string{x.Session, x.Agent}] = append(loops[[2]string{x.Session, x.Agent}], x)
	}
	var changes []change
	for _, loop := range loops {
		first := loop[0]
		last := loop[len(loop)-1]
		if len(last.Reply.Calls) == 0 && !last.Reply.LockedOut {
			t.Finished++
		}
		if first.Agent == "" {
			t.Sessions++
			continue
		}
		t.Agents++
		changes = append(changes, change{first.At, 1}, change{last.At.Add(last.Reply.Delay + time.Nanosecond), -1})
	}
	t.AgentsAtOnce = peak(changes)
	return t
}

type change struct {
	at time.Time
	by int
}

func peak(changes []change) (most int) {
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(a.at.Compare(b.at), a.by-b.by) })
	now := 0
	for _, c := range changes {
		now += c.by
		most = max(most, now)
	}
	return most
}
