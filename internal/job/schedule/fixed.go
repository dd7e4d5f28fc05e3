package schedule

import (
	"fmt"
	"iter"
	"time"
)

// fixedTimes judges a period under a cron expression. An attempt belongs to the last slot before it,
// or to an empty earlier one whose grace it meets.
func (j *judge) fixedTimes(c calendar, period Period, end time.Time) {
	l := period.Schedule.leeway(c.interval())
	var d drift
	for s, next := range withNext(c.slots(later(period.From, j.from))) {
		deadline := s.again.Add(l.grace)
		if !s.at.Before(end) || deadline.After(j.now) {
			break
		}
		j.dropBefore(s.at.Add(-l.early))
		n := len(j.before(earlier(next.Add(-l.early), end)))
		// An optional slot never takes the attempt that the next one needs.
		if n == 0 && !s.optional && len(j.attempts) > 0 && !j.attempts[0].At.After(deadline) {
			n = 1
		}
		switch {
		case n > 0:
			attempt := j.take(n)
			state := attempt.stateBy(deadline)
			j.record(Finding{State: state, From: s.at, To: s.at, Count: 1})
			d.observe(state, attempt.At.Sub(s.at), attempt.At.Sub(next))
		case !s.optional:
			j.record(Finding{State: Missed, From: s.at, To: s.at, Count: 1})
		}
	}
	j.Hint = d.hint(c.zone)
}

// withNext pairs each slot with the time of the next.
func withNext(slots iter.Seq[slot]) iter.Seq2[slot, time.Time] {
	return func(yield func(slot, time.Time) bool) {
		var previous slot
		for s := range slots {
			if !previous.at.IsZero() && !yield(previous, s.at) {
				return
			}
			previous = s
		}
	}
}

const (
	// Zones differ by whole quarters of an hour.
	zoneStep       = 15 * time.Minute
	driftTolerance = 2 * time.Minute
	driftRuns      = 3
)

// drift counts the latest runs that were all late, and off their nearest slot by the same difference of zones.
type drift struct {
	by   time.Duration
	runs int
}

func (d *drift) observe(state State, sinceSlot, sinceNext time.Duration) {
	off := sinceSlot
	if sinceNext.Abs() < off {
		off = sinceNext
	}
	by := off.Round(zoneStep)
	likeAZone := (off-by).Abs() <= driftTolerance && by.Abs() > zoneStep && by.Abs() <= day
	switch {
	case state == Refused || state == Crashed:
		// It neither continues the series nor ends it.
	case state == OnTime || !likeAZone:
		*d = drift{}
	case by == d.by:
		d.runs++
	default:
		*d = drift{by: by, runs: 1}
	}
}

func (d drift) hint(zone *time.Location) string {
	if d.runs < driftRuns {
		return ""
	}
	side := "after"
	if d.by < 0 {
		side = "before"
	}
	minutes := int(d.by.Abs().Minutes())
	return fmt.Sprintf("the last %d runs each began %dh%02dm %s a scheduled time, "+
		"so the scheduler's time zone is probably not %s: set the job's zone to the scheduler's",
		d.runs, minutes/60, minutes%60, side, zone)
}
