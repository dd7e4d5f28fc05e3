package schedule

import (
	"iter"
	"slices"
	"sort"
	"time"
)

// searchDays bounds the search for a slot. 29 February can take 40 years to fall on the same weekday again.
const searchDays = 41 * 366

// calendar is an expression in a zone. Its dates are midnights in UTC, where every day has one and lasts 24 hours.
type calendar struct {
	expression
	zone *time.Location
}

// slot is a time at which a run is expected.
type slot struct {
	at time.Time
	// again is a second time that will do as well, because schedulers differ at a clock change. Usually it equals at.
	again time.Time
	// optional marks a time that the clock skipped.
	optional bool
}

// slots yields the slots from a moment on, in order.
func (c calendar) slots(from time.Time) iter.Seq[slot] {
	return func(yield func(slot) bool) {
		// Yesterday's last slot moves to today if the clock skips it.
		date := c.dateOf(from).Add(-day)
		last := from.Add(-time.Nanosecond)
		for emptyDays := 0; emptyDays < searchDays; emptyDays++ {
			for _, s := range c.slotsOn(date) {
				if !s.at.After(last) {
					continue
				}
				if !yield(s) {
					return
				}
				emptyDays = 0
				last = s.at
			}
			date = date.Add(day)
		}
	}
}

func (c calendar) dateOf(t time.Time) time.Time {
	year, month, dayOfMonth := t.In(c.zone).Date()
	return time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC)
}

// slotsOn returns a date's slots in order, allowing for a clock change as Debian's cron does.
func (c calendar) slotsOn(date time.Time) []slot {
	if !c.matches(date) {
		return nil
	}
	change := c.changeAround(date)
	slots := make([]slot, 0, len(c.times))
	for _, timeOfDay := range c.times {
		wall := date.Add(timeOfDay).In(c.zone)
		// The moment at which the clock shows this time, by the offset before the change and by the one after it.
		byOld := wall.Add(-change.before)
		byNew := wall.Add(-change.after)
		oldHolds := byOld.Before(change.at)
		newHolds := !byNew.Before(change.at)
		switch {
		case c.fixedTime && oldHolds && newHolds:
			// The clock shows the time twice, and the job runs once.
			slots = append(slots, slot{at: byOld, again: byNew})
		case c.fixedTime && !oldHolds && !newHolds:
			// The clock skips the time, and the job runs at the change, unless it is due then anyway.
			if !c.names(change.at) {
				slots = append(slots, slot{at: change.at, again: byOld, optional: true})
			}
		default:
			if oldHolds {
				slots = append(slots, slot{at: byOld, again: byOld})
			}
			if newHolds {
				slots = append(slots, slot{at: byNew, again: byNew})
			}
		}
	}
	slices.SortStableFunc(slots, func(a, b slot) int { return a.at.Compare(b.at) })
	return slots
}

// names reports whether the expression names the time that the clock shows at a moment.
func (c calendar) names(t time.Time) bool {
	date := c.dateOf(t)
	return c.matches(date) && slices.Contains(c.times, t.Add(offset(t, c.zone)).Sub(date))
}

// clockChange is a step from one offset to another. With no step, the offsets are equal and the time is zero.
type clockChange struct {
	at            time.Time
	before, after time.Duration
}

// changeAround finds the clock change, if any, between the day before a date and the day after it.
func (c calendar) changeAround(date time.Time) clockChange {
	const span = 3 * day
	start := date.Add(-day)
	change := clockChange{before: offset(start, c.zone), after: offset(start.Add(span), c.zone)}
	if change.before != change.after {
		seconds := sort.Search(int(span/time.Second), func(n int) bool {
			return offset(start.Add(time.Duration(n)*time.Second), c.zone) != change.before
		})
		change.at = start.Add(time.Duration(seconds) * time.Second).In(c.zone)
	}
	return change
}

// mostPerDay is the most slots in any day of the coming year. A day on which the clock goes back may have more.
func (c calendar) mostPerDay(now time.Time) int {
	most := len(c.times)
	for date := range yearFrom(c.dateOf(now)) {
		if change := c.changeAround(date); change.after < change.before {
			most = max(most, len(c.slotsOn(date)))
		}
	}
	return most
}

// yearFrom yields a moment in each day of a year.
func yearFrom(start time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for n := range 366 {
			if !yield(start.Add(time.Duration(n) * day)) {
				return
			}
		}
	}
}
