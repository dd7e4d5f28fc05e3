package guard

import (
	"math"
	"slices"
	"time"
)

// Plan is what is known of the plan that one account's sessions share.
type Plan struct {
	Harness  string     `json:"harness"`
	Seen     time.Time  `json:"seen"`
	Readings []*Reading `json:"readings,omitempty"`
	// LockedUntil keeps one lock-out from being journalled by every loop that meets it.
	LockedUntil time.Time `json:"locked_until,omitzero"`
	Shares      Shares    `json:"shares,omitzero"`
}

// Reading is the latest news of one window.
type Reading struct {
	Window
	At time.Time `json:"at"`
	// Trail is the recent percentages, each with when it was last seen, the lowest first.
	Trail []Sample `json:"trail,omitempty"`
}

// Sample is a percentage and a time in Unix seconds.
type Sample [2]float64

const (
	// undatedLife is how long a reading that names no reset counts.
	undatedLife = 5 * time.Hour
	// sameReset is how far two reports of one reset may differ.
	sameReset = 10 * time.Minute
	// forecastSpan is how far back a forecast looks.
	forecastSpan = 30 * time.Minute
	// readingRefresh is how often a reading that has not changed is marked as seen.
	readingRefresh = 5 * time.Second
)

func (r *Reading) ends() time.Time {
	if r.ResetsAt.IsZero() {
		return r.At.Add(undatedLife)
	}
	return r.ResetsAt
}

// rise is how far the window has risen since the earliest sample within the span, and how long ago that was.
func (r *Reading) rise(now time.Time, span time.Duration) (points float64, over time.Duration) {
	for _, sample := range r.Trail {
		if at := time.Unix(int64(sample[1]), 0); within(at, now, span) {
			return math.Round((r.Percent-sample[0])*10) / 10, now.Sub(at)
		}
	}
	return 0, 0
}

// learnBilling learns from a successful response how the session is billed.
func (d *decision) learnBilling() {
	s := d.session
	s.LockedOut = false
	switch {
	case s.Billing == "" && len(d.Windows) == 0:
		s.Billing = Metered
	case s.Billing == Metered || len(d.Windows) == 0:
	case d.stillFull():
		s.Billing = Overage
	default:
		s.Billing = OnPlan
	}
}

// stillFull reports whether a request succeeded on a window that was already known to be full.
func (d *decision) stillFull() bool {
	return slices.ContainsFunc(current(d.known(), d.now), func(known *Reading) bool {
		return known.Percent >= 100 && !d.loop.RequestedAt.Before(known.At) &&
			slices.ContainsFunc(d.Windows, func(w Window) bool { return w.Kind == known.Kind && w.Percent >= 100 })
	})
}

func (d *decision) plan() *Plan {
	if d.pool.Plans[d.session.Account] == nil {
		put(&d.pool.Plans, d.session.Account, &Plan{Harness: d.session.Harness})
	}
	return d.pool.Plans[d.session.Account]
}

func (d *decision) readWindow(w Window) {
	plan := d.plan()
	i := slices.IndexFunc(plan.Readings, func(r *Reading) bool { return r.Kind == w.Kind })
	if i < 0 {
		i, plan.Readings = len(plan.Readings), append(plan.Readings, &Reading{})
	}
	r := plan.Readings[i]
	if r.ResetsAt.Sub(w.ResetsAt).Abs() > sameReset {
		*r = Reading{}
	}
	// A slow response brings the percentage of when it began, which a later request may have overtaken.
	// Where requests are not seen, any recent reading may be the later one.
	overtaken := w.Percent < r.Percent && (d.loop.RequestedAt.Before(r.At) || d.Source.Lacks.RequestGate && within(r.At, d.now, d.Window))
	if overtaken || w.Percent == r.Percent && within(r.At, d.now, readingRefresh) {
		return
	}
	if w.Kind == Weekly && w.Percent != r.Percent {
		d.divideRise(plan, r, w)
	}
	crossing := func(rule string, limit float64) {
		if reached(w.Percent, limit) && !reached(r.Percent, limit) {
			d.record(WhatCrossing, Reason{Rule: rule, window: w})
		}
	}
	crossing(rulePlan, d.LimitAskPercent)
	crossing(rulePlanFull, d.LimitDenyPercent)
	r.Window, r.At, plan.Seen = w, d.now, d.now
	r.Trail = slices.DeleteFunc(r.Trail, func(s Sample) bool {
		return s[0] >= w.Percent || !within(time.Unix(int64(s[1]), 0), d.now, max(d.Window, forecastSpan))
	})
	// Samples less than a point apart add nothing but size.
	if n := len(r.Trail); n > 1 && r.Trail[n-1][0]-r.Trail[n-2][0] < 1 {
		r.Trail = r.Trail[:n-1]
	}
	r.Trail = append(r.Trail, Sample{w.Percent, float64(d.now.Unix())})
}

// lockOut journals a spent window once, and lets the next prompt through whatever its size.
func (d *decision) lockOut() {
	d.session.LockedOut = true
	plan := d.plan()
	if d.now.Before(plan.LockedUntil) {
		return
	}
	locked := &Reading{At: d.now}
	if known := current(d.known(), d.now); len(known) > 0 {
		locked = known[0]
	}
	for _, w := range d.Windows {
		if w.Percent >= locked.Percent {
			locked = &Reading{Window: w, At: d.now}
		}
	}
	plan.LockedUntil = locked.ends()
	d.record(WhatLockOut, Reason{window: locked.Window})
}
