package guard

import "time"

// Sessions may count over different windows. What they share is kept for the longest, whoever adds to it.

const (
	day = 24 * time.Hour
	// usualWindow is the least for which the pool keeps anything.
	usualWindow = 10 * time.Minute
	// windowMemory is how long a longer window is provided for after its last use.
	windowMemory = 7 * day
)

// spans is the window of the session that adds to a count, and how long the count is kept for other sessions.
type spans struct{ own, kept time.Duration }

var dailySpans = spans{day, day}

func (p *Pool) spans(policy *Policy) spans {
	return spans{policy.Window, max(policy.Window, p.LongestWindow, usualWindow)}
}

func (d *decision) spans() spans { return d.pool.spans(d.policy) }

// retainFor notes that a session counts over this window. It changes the pool about once a day at most.
func (p *Pool) retainFor(window time.Duration, now time.Time) {
	if !within(p.LongestWindowUsed, now, windowMemory) {
		p.LongestWindow = 0
		p.LongestWindowUsed = time.Time{}
	}
	isLonger := window > max(p.LongestWindow, usualWindow)
	if isLonger || window == p.LongestWindow && !within(p.LongestWindowUsed, now, day) {
		p.LongestWindow = window
		p.LongestWindowUsed = now
	}
}
