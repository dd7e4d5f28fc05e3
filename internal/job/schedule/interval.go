package schedule

import (
	"slices"
	"time"
)

// intervals judges a period under "at least once every N". A slot falls due N after the last run, and every N
// from then on. A run that comes sooner fills it at once.
func (j *judge) intervals(period Period, end time.Time) {
	every := period.Schedule.Every
	l := period.Schedule.leeway(every)
	j.dropBefore(period.From)
	due := period.From.Add(every)
	for {
		deadline := due.Add(l.grace)
		nextOpens := due.Add(every - l.early)
		inTime := j.before(earlier(deadline.Add(time.Nanosecond), end))
		if slices.ContainsFunc(inTime, func(a Attempt) bool { return a.State == Ran }) {
			run := j.take(len(inTime))
			j.recordEvery(OnTime, earlier(run.At, due), 1, every)
			due = run.At.Add(every)
			continue
		}
		if !due.Before(end) || deadline.After(j.now) {
			return
		}
		state := Missed
		count := 1
		waiting := j.before(end)
		switch {
		case len(inTime) > 0:
			// Under a grace longer than the interval, the later attempts are left to the later slots.
			ownEnd := earlier(earlier(deadline, end), nextOpens)
			state = j.take(max(1, len(j.before(ownEnd)))).State
			j.dropBefore(ownEnd)
		case len(waiting) == 0:
			// Nothing has started since, so every slot up to now is missed.
			count = slotsUntil(due, earlier(j.now.Add(-l.grace), end.Add(-time.Nanosecond)), every)
		case waiting[0].At.Before(nextOpens):
			// The attempt is late for this slot, and too early for the next.
			attempt := j.take(1)
			j.recordEvery(attempt.stateBy(deadline), due, 1, every)
			due = attempt.At.Add(every)
			continue
		default:
			// Every slot before the one that the next attempt can fill is missed.
			count = slotsUntil(due, waiting[0].At.Add(-max(every-l.early, l.grace+time.Nanosecond)), every)
		}
		j.recordEvery(state, due, count, every)
		due = due.Add(time.Duration(count) * every)
	}
}

// slotsUntil counts the slots from first to last, both included. A gap of any length is thus judged in one step.
func slotsUntil(first, last time.Time, every time.Duration) int {
	return int(last.Sub(first)/every) + 1
}

// recordEvery records evenly spaced slots, except those before the time asked for.
func (j *judge) recordEvery(state State, first time.Time, count int, every time.Duration) {
	skipped := 0
	if first.Before(j.from) {
		skipped = slotsUntil(first, j.from.Add(-time.Nanosecond), every)
	}
	if skipped < count {
		j.record(Finding{
			State: state,
			From:  first.Add(time.Duration(skipped) * every),
			To:    first.Add(time.Duration(count-1) * every),
			Count: count - skipped,
		})
	}
}
