package guard

import (
	"math"
	"slices"
	"time"
)

// Reading is the latest news of one of a plan's windows.
type Reading struct {
	Window
	At time.Time `json:"at"`
	// Trail is the recent percentages, each with when it was last seen, the lowest first.
	Trail []Sample `json:"trail,omitempty"`
}

// Sample is a percentage and a time in Unix seconds.
type Sample [2]float64

func (s Sample) percent() float64 { return s[0] }
func (s Sample) time() time.Time  { return time.Unix(int64(s[1]), 0) }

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
		if within(sample.time(), now, span) {
			return math.Round((r.Percent-sample.percent())*10) / 10, now.Sub(sample.time())
		}
	}
	return 0, 0
}

// fullAt forecasts when the window fills at its recent pace. It is zero if the reset comes first.
func (r *Reading) fullAt(now time.Time) time.Time {
	points, over := r.rise(now, forecastSpan)
	if points <= 0 || over < time.Second {
		return time.Time{}
	}
	seconds := max(0, 100-r.Percent) / points * over.Seconds()
	if seconds >= r.ends().Sub(now).Seconds() {
		return time.Time{}
	}
	return now.Add(time.Duration(seconds) * time.Second)
}

// readWindow takes in what a response says of one window.
func (d *decision) readWindow(w Window) {
	plan := d.plan()
	r := plan.readingOf(w)
	unchanged := w.Percent == r.Percent && within(r.At, d.now, readingRefresh)
	if unchanged || d.overtaken(w, r) {
		return
	}
	d.learnRate(plan, r, w)
	if w.Kind == Weekly && w.Percent != r.Percent {
		d.attributeRise(plan, r, w)
	}
	if w.Percent > r.Percent {
		d.flushSpend()
		plan.Stretch.end()
	}
	recordCrossing := func(rule string, limit float64) {
		if reached(w.Percent, limit) && !reached(r.Percent, limit) {
			d.record(WhatCrossing, Reason{Rule: rule, window: w})
		}
	}
	recordCrossing(rulePlan, d.policy.LimitAskPercent)
	recordCrossing(rulePlanFull, d.policy.LimitDenyPercent)
	plan.Seen = d.now
	r.update(w, d.now, max(d.spans().kept, forecastSpan))
}

func hasKind(readings []*Reading, kind string) bool {
	return slices.ContainsFunc(readings, func(r *Reading) bool { return r.Kind == kind })
}

// readingOf returns the reading of that window, which is empty if the window is new or has been reset.
func (p *Plan) readingOf(w Window) *Reading {
	for _, r := range p.Readings {
		if r.Kind != w.Kind {
			continue
		}
		if r.ResetsAt.Sub(w.ResetsAt).Abs() > sameReset {
			*r = Reading{}
		}
		return r
	}
	r := &Reading{}
	p.Readings = append(p.Readings, r)
	return r
}

// overtaken reports whether a lower percentage is old news: a slow response brings that of when it began. Where
// requests are not seen, any recent reading may be the later one.
func (d *decision) overtaken(w Window, r *Reading) bool {
	mayBeLater := d.loop.RequestedAt.Before(r.At) || d.lacks().RequestGate && within(r.At, d.now, d.policy.Window)
	return w.Percent < r.Percent && mayBeLater
}

func (r *Reading) update(w Window, now time.Time, trailSpan time.Duration) {
	r.Window = w
	r.At = now
	r.Trail = slices.DeleteFunc(r.Trail, func(s Sample) bool {
		return s.percent() >= w.Percent || !within(s.time(), now, trailSpan)
	})
	// Samples less than a point apart add nothing but size.
	if n := len(r.Trail); n > 1 && r.Trail[n-1].percent()-r.Trail[n-2].percent() < 1 {
		r.Trail = r.Trail[:n-1]
	}
	r.Trail = append(r.Trail, Sample{w.Percent, float64(now.Unix())})
}
