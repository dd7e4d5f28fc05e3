package guard_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

// A week on a virtual clock, in which a person and an endless backlog share one plan. docs/priority.md has the method.

const (
	week = 7 * 24 * time.Hour
	// Costs are in points of the weekly window, each of which is 10 of the 5-hour one.
	requestPoints   = 0.05
	rewritePoints   = 0.2
	usdPerPoint     = 5
	fiveHourPerWeek = 10
	cacheLife       = 5 * time.Minute
	// A sitting takes at most this much, at this many points an hour.
	sittingPoints = 6
	pointsPerHour = 1.5
)

// vendor keeps a plan's windows. A 5-hour window begins with the first request after the last has ended.
type vendor struct {
	weekly, fiveHour float64
	fiveHourReset    time.Time
}

// serve takes a request, unless a window is full.
func (a *vendor) serve(now time.Time, points float64) (served bool) {
	if !now.Before(a.fiveHourReset) {
		a.fiveHour = 0
		a.fiveHourReset = now.Add(5 * time.Hour)
	}
	if a.weekly >= 100 || a.fiveHour >= 100 {
		return false
	}
	a.weekly += points
	a.fiveHour += points * fiveHourPerWeek
	return true
}

// answer sends the response to a request that the guard has allowed. Readings come in whole points.
func (a *vendor) answer(l *loop, points float64) (served bool) {
	if !a.serve(l.now, points) {
		l.send(Event{Kind: Response})
		return false
	}
	l.send(Event{
		Kind: Response, Usage: &Usage{CacheRead: 160_000}, Price: Price{USD: points * usdPerPoint, Known: true},
		Windows: []Window{
			{Kind: FiveHour, Percent: math.Floor(a.fiveHour), ResetsAt: a.fiveHourReset},
			{Kind: Weekly, Percent: math.Floor(a.weekly), ResetsAt: start.Add(week)},
		},
	})
	l.callGate("work on " + l.word()).gives("ok")
	return true
}

// habit is the points that a person wants on each day of the week.
type habit [7]float64

// minutes returns when the person sends requests. Each day's points vary by a fifth, and its sittings by some hours.
func (h habit) minutes(random *rand.Rand) map[int]bool {
	all := map[int]bool{}
	const gap = requestPoints / pointsPerHour * 60
	for day, points := range h {
		points *= 0.8 + 0.4*random.Float64()
		minute := day*24*60 + random.IntN(3*60)
		for ; points > 0; points -= sittingPoints {
			for range int(min(points, sittingPoints) / requestPoints) {
				all[minute] = true
				minute += gap
			}
			minute += 30 + random.IntN(60)
		}
	}
	return all
}

// weekResult is in points of the weekly window.
type weekResult struct {
	person, backlog, rewrites, fullestFiveHour float64
	// lockedOut and held count the person's requests that the vendor refused, and that the guard held.
	lockedOut, held, resumptions int
}

// backlog is an unattended worker that sends a request a minute, and begins a new session after each hundred.
type backlog struct {
	*loop
	held     *outcome
	requests int
	last     time.Time
}

func (b *backlog) step(w *world, plan *vendor, priority string, r *weekResult) {
	if b.loop == nil {
		b.loop = w.unattended().ranked(priority)
	}
	var o outcome
	if b.held != nil {
		o = b.held.again()
	} else {
		o = b.requestGate()
	}
	b.held = nil
	if o.Action == Wait {
		b.held = &o
		return
	}
	points := requestPoints
	isCold := b.requests > 0 && w.now.Sub(b.last) > cacheLife
	if isCold {
		points += rewritePoints
	}
	if o.Action == Allow && plan.answer(b.loop, points) {
		b.requests++
		b.last = w.now
		r.backlog += points
		if isCold {
			r.resumptions++
			r.rewrites += rewritePoints
		}
	}
	if o.Action != Allow || b.requests == 100 {
		b.send(Event{Kind: SessionEnd})
		*b = backlog{}
	}
}

// liveAWeek runs the backlog at that priority.
func liveAWeek(t *testing.T, h habit, seed uint64, priority string, settings ...string) (r weekResult) {
	w := newWorld(t, settings...)
	wanted := h.minutes(rand.New(rand.NewPCG(seed, 0)))
	person := w.attended()
	var plan vendor
	var worker backlog
	for minute := range int(week / time.Minute) {
		w.now = start.Add(time.Duration(minute) * time.Minute)
		// Looking less often while it is parked saves most of the test's time.
		if worker.held == nil || minute%15 == 0 {
			worker.step(w, &plan, priority, &r)
		}
		if !wanted[minute] {
			continue
		}
		person.send(Event{Kind: PromptGate, Ticket: "typed", Origin: FromPerson, Text: w.word(), Context: 20_000})
		switch {
		case person.requestGate().Action != Allow:
			r.held++
		case plan.answer(person, requestPoints):
			r.person += requestPoints
		default:
			r.lockedOut++
		}
		person.end()
		r.fullestFiveHour = max(r.fullestFiveHour, plan.fiveHour)
	}
	return r
}

var (
	officeWeek    = habit{10, 10, 10, 10, 10}
	heavyLateWeek = habit{3, 3, 3, 3, 3, 15, 15}
)

// span is the least and the most of a figure over several weeks.
type span struct{ least, most float64 }

func (s span) String() string { return fmt.Sprintf("%.0f to %.0f", s.least, s.most) }

func spanOf(weeks []weekResult, figure func(weekResult) float64) span {
	s := span{least: math.Inf(1)}
	for _, r := range weeks {
		s = span{min(s.least, figure(r)), max(s.most, figure(r))}
	}
	return s
}

func TestWeekOfLowPriorityWorkFillsTheSpareRoomAndLocksNobodyOut(t *testing.T) {
	for _, c := range []struct {
		name  string
		habit habit
	}{
		{"away", habit{}},
		{"light", habit{3, 3, 3, 3, 3, 3, 3}},
		{"office", officeWeek},
		{"every day", habit{11, 11, 11, 11, 11, 11, 11}},
		{"heavy early", habit{18, 18, 18, 3, 3, 3, 3}},
		{"heavy late", heavyLateWeek},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var weeks []weekResult
			for seed := range uint64(5) {
				r := liveAWeek(t, c.habit, seed, "low")
				equal(t, "requests that were locked out", r.lockedOut, 0)
				equal(t, "requests that were held", r.held, 0)
				weeks = append(weeks, r)
			}
			used := spanOf(weeks, func(r weekResult) float64 { return r.person + r.backlog })
			rewrites := spanOf(weeks, func(r weekResult) float64 { return 100 * r.rewrites / r.backlog })
			t.Logf("| %s | %v | %v | %v | %v | %v | %v |", c.name,
				spanOf(weeks, func(r weekResult) float64 { return r.person }),
				spanOf(weeks, func(r weekResult) float64 { return r.backlog }), used,
				spanOf(weeks, func(r weekResult) float64 { return r.fullestFiveHour }),
				spanOf(weeks, func(r weekResult) float64 { return float64(r.resumptions) }), rewrites)
			equal(t, "the week is at least 87% used", used.least >= 87, true)
			equal(t, "rewrites are at most a tenth of the backlog's spend", rewrites.most <= 10, true)
		})
	}
}

func TestWeekOfTheSameWorkAtNormalPriorityLocksThePersonOut(t *testing.T) {
	for _, h := range []habit{officeWeek, heavyLateWeek} {
		r := liveAWeek(t, h, 0, "normal")
		t.Logf("%d of %.0f requests are locked out", r.lockedOut, float64(r.lockedOut+r.held)+r.person/requestPoints)
		equal(t, "locked out", r.lockedOut > 0, true)
	}
}

// No pace can give back what it has let the backlog use.
func TestWeekThatEndsFarHeavierNeedsALowerPace(t *testing.T) {
	crunch := habit{3, 3, 3, 3, 20, 20, 20}
	for seed := range uint64(5) {
		equal(t, "locked out at the default", liveAWeek(t, crunch, seed, "low").lockedOut > 0, true)
		equal(t, "locked out at 55", liveAWeek(t, crunch, seed, "low", "LOW_WEEKLY_PERCENT=55").lockedOut, 0)
	}
}
