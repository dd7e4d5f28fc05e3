package guard

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/words"
)

// evenPace is a straight line through one of a plan's windows. Work of low priority runs only below it.
type evenPace struct {
	// The line rises from one percentage to the other in the span that ends at the reset.
	from, to float64
	span     time.Duration
	reset    time.Time
	// leastRoom is how far the line must have passed the window for parked work to go on. Each resumption may write
	// the cache again, so it must buy a good stretch of work.
	leastRoom float64
}

// evenPaceOf returns a window's line. One whose length or reset is not known has none.
func (p *Policy) evenPaceOf(w Window) (pace evenPace, ok bool) {
	switch {
	case w.ResetsAt.IsZero():
	case strings.HasPrefix(w.Kind, Weekly):
		return evenPace{to: p.LowWeeklyPercent, span: 7 * day, reset: w.ResetsAt, leastRoom: 2}, true
	case strings.HasPrefix(w.Kind, FiveHour):
		// A person who sits down finds at least half of the window, and more the longer it has to last.
		return evenPace{from: 20, to: 50, span: 5 * time.Hour, reset: w.ResetsAt, leastRoom: 15}, true
	}
	return evenPace{}, false
}

// at is the line's percentage at a time.
func (e evenPace) at(now time.Time) float64 {
	left := min(1, e.reset.Sub(now).Seconds()/e.span.Seconds())
	return e.to - left*(e.to-e.from)
}

// reaches is when the line has a percentage, or the reset if it never does.
func (e evenPace) reaches(percent float64) time.Time {
	left := max(0, e.to-percent) / (e.to - e.from)
	return e.reset.Add(-time.Duration(left * float64(e.span))).Truncate(time.Second)
}

// PaceStatus is a window's even pace.
type PaceStatus struct {
	// Percent is how full the window would be at that pace.
	Percent float64 `json:"percent"`
	// Ahead means that the window is fuller, so that work of low priority parks.
	Ahead bool `json:"ahead"`
}

// PaceOf is nil for all but a weekly window.
func (p *Policy) PaceOf(w Window, now time.Time) *PaceStatus {
	pace, ok := p.evenPaceOf(w)
	if !ok || !strings.HasPrefix(w.Kind, Weekly) {
		return nil
	}
	return &PaceStatus{Percent: pace.at(now), Ahead: w.Percent > pace.at(now)}
}

// String follows how full the window is.
func (s PaceStatus) String() string {
	side := "behind"
	if s.Ahead {
		side = "ahead of"
	}
	return fmt.Sprintf("%s an even pace (%s%%)", side, words.Number(s.Percent))
}

const (
	// worthOfRewrites is how many times the cost of writing its caches again a session must find room for.
	worthOfRewrites = 4
	// mostRoom bounds that, as a multiple of a line's leastRoom.
	mostRoom = 5
	// lowShareOfDaily is how much of DAILY_PERCENT work of low priority leaves used. It lies below noteFraction, and
	// keeps the rest for other unattended work.
	lowShareOfDaily = 0.75
)

// shortage is a lack of spare room for work of low priority.
type shortage struct {
	fact   string
	window Window
	// until is when there will be room enough, if nothing more is spent. It needs no new reading.
	until time.Time
}

// longestShortage returns nil if the session's work may go on. It goes by the account's readings even before the
// session's first response, and while the session pays for overage.
func (d *decision) longestShortage() (longest *shortage) {
	if d.session.priority() != Low || d.expectedBilling() == Metered {
		return nil
	}
	longest = d.dailyShortage()
	for _, r := range d.accountReadings() {
		if s := d.windowShortage(r.Window); s != nil && (longest == nil || s.until.After(longest.until)) {
			longest = s
		}
	}
	return longest
}

// awaitsRoom reports whether the event is parked for a shortage already.
func (d *decision) awaitsRoom() bool {
	t := d.session.Tickets[d.event.Ticket]
	return t != nil && t.awaitsRoom()
}

func (t *Ticket) awaitsRoom() bool { return t.isParked() && t.Parking.Window == forRoom }

func (d *decision) windowShortage(w Window) *shortage {
	pace, ok := d.policy.evenPaceOf(w)
	if !ok || w.Percent <= pace.at(d.now) && !d.awaitsRoom() {
		return nil
	}
	until := pace.reaches(w.Percent + d.roomToResume(w.Kind, pace.leastRoom))
	if !d.now.Before(until) {
		return nil
	}
	const format = "the %s window is %s%% full where an even pace would be %s%%"
	fact := fmt.Sprintf(format, WindowName(w.Kind), words.Number(w.Percent), words.Number(pace.at(d.now)))
	return &shortage{fact, w, until}
}

// roomToResume is the points of a window that must be spare before the session's parked loops go on.
func (d *decision) roomToResume(kind string, least float64) float64 {
	rate, known := d.pointsPerUSD(kind)
	if !known {
		return least
	}
	var usd float64
	for _, loop := range d.session.Loops {
		cost, _ := d.rewriteUSDOf(loop)
		usd += cost
	}
	return min(max(least, worthOfRewrites*usd*rate), mostRoom*least)
}

// dailyShortage holds unattended work before `daily` would stop it, until a fifth of its share is free again.
func (d *decision) dailyShortage() *shortage {
	s := d.session
	share := lowShareOfDaily * d.policy.DailyPercent
	if s.watched() || share == 0 {
		return nil
	}
	used := d.pool.dailyPoints(s.Account, s.Harness, d.now)
	if used < share && !d.awaitsRoom() {
		return nil
	}
	until := d.dailyPointsFallTo(share * 0.8)
	if !d.now.Before(until) {
		return nil
	}
	return &shortage{fact: "unattended sessions have taken " + weeklyPoints(used) + " in 24 hours", until: until}
}

// dailyPointsFallTo is when enough of the last day's points will have aged out. It is zero if they have.
func (d *decision) dailyPointsFallTo(points float64) time.Time {
	var buckets Series
	for _, plan := range []*Plan{d.pool.Plans[d.session.Account], d.pool.Elsewhere.Plans[d.session.Harness]} {
		if plan != nil {
			buckets = append(buckets, plan.Daily...)
		}
	}
	for _, bucket := range slices.Backward(sumOfSeries(buckets, d.now, dailySpans)) {
		if points -= bucket.amount(); points < 0 {
			return bucket.time().Add(day)
		}
	}
	return time.Time{}
}
