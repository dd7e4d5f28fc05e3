package drill

import "time"

// Plan is how full the plan windows are, in percent.
type Plan struct {
	FiveHour, Weekly float64
	// Reset is when the 5-hour window resets, and WeeklyReset the weekly one, if not at the API's usual time.
	Reset, WeeklyReset time.Time
}

// OnPlan reports the plan windows with the reply.
func (r Reply) OnPlan(fiveHour, weekly float64) Reply {
	r.Plan = &Plan{FiveHour: fiveHour, Weekly: weekly}
	return r
}

// Window is a plan's 5-hour window. Requests fill it, it locks them out once it is full, and its reset empties it.
type Window struct {
	// Percent is how full it is at first, and PerRequest what each request adds.
	Percent, PerRequest float64
	// ResetsIn counts from the first request.
	ResetsIn time.Duration
}

// Serving returns the script as a model behind this window.
func (w Window) Serving(script Script) Script {
	var reset time.Time
	return func(r Request) Reply {
		now := time.Now()
		if reset.IsZero() {
			reset = now.Add(w.ResetsIn).Truncate(time.Second)
		}
		if !now.Before(reset) {
			reset = reset.Add(5 * time.Hour)
			w.Percent = 0
		}
		reply := Reply{LockedOut: true}
		if w.Percent < 100 {
			w.Percent = min(w.Percent+w.PerRequest, 100)
			reply = script(r)
		}
		reply.Plan = &Plan{FiveHour: w.Percent, Weekly: 30, Reset: reset}
		return reply
	}
}
