package history

import (
	"maps"
	"slices"
	"sort"
	"time"

	"agent-guard/internal/guard"
)

// Window is one of a harness's 5-hour blocks or weeks.
type Window struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Recorded means that the harness told when it resets. Otherwise a block begins with its first request, and a
	// week on Monday.
	Recorded bool `json:"recorded"`
	// Percent is the highest reading of how full it was, or 0 if there is none.
	Percent   float64 `json:"peak_percent,omitempty"`
	LockedOut bool    `json:"locked_out,omitempty"`
	// Metered marks the spend that no plan covered, which is kept out of the plan's windows.
	Metered bool `json:"metered,omitempty"`
	// Outlook is set only while it is open.
	Outlook *Outlook `json:"projection,omitempty"`
}

// resetJitter is by how much the reports of one reset may differ.
const resetJitter = 10 * time.Minute

// lane is the spend that shares windows.
type lane struct {
	harness string
	metered bool
}

// laneOf goes by a session's main loop, since an agent's transcript may not tell how it was billed.
func (h *History) laneOf(s Spend) lane {
	if h.metered == nil {
		h.metered = map[string]bool{}
		for _, log := range h.logs {
			if log.Agent == "" {
				h.metered[log.Session] = log.Billing == guard.Metered
			}
		}
	}
	return lane{s.Log.Harness, h.metered[s.Log.Session]}
}

// windowCutter puts spends, which it must get in order of time, into windows of one kind.
type windowCutter struct {
	kind string
	zone *time.Location
	// recorded is each lane's, in order. They overlap where a window was reset early, or two accounts were in use.
	recorded map[lane][]*Window
	// resets is the reset that came with a response, where one did.
	resets map[*Request]time.Time
	// current is the window that each lane's last spend was in.
	current map[lane]*Window
}

func (c *windowCutter) windowOf(l lane, r *Request) *Window {
	at := time.UnixMilli(r.At)
	w := c.current[l]
	if reset, told := c.resets[r]; told && !l.metered {
		w = c.recorded[l][c.firstEndingAfter(l, reset.Add(-resetJitter))]
	} else if w == nil || !at.Before(w.To) {
		w = c.begin(l, at)
	}
	c.current[l] = w
	return w
}

// firstEndingAfter returns a place in a lane's recorded windows, which may be their number.
func (c *windowCutter) firstEndingAfter(l lane, t time.Time) int {
	return sort.Search(len(c.recorded[l]), func(i int) bool { return c.recorded[l][i].To.After(t) })
}

// begin returns the recorded window that holds a time, or else an estimate that overlaps no other.
func (c *windowCutter) begin(l lane, at time.Time) *Window {
	w := c.estimate(at)
	w.Metered = l.metered
	recorded := c.recorded[l]
	next := c.firstEndingAfter(l, at)
	if next < len(recorded) {
		if recorded[next].From.Sub(at) < resetJitter {
			return recorded[next]
		}
		w.To = earlier(w.To, recorded[next].From)
	}
	if next > 0 {
		w.From = later(w.From, recorded[next-1].To)
	}
	return &w
}

// estimate returns the window of a request that lies in no other.
func (c *windowCutter) estimate(at time.Time) Window {
	at = at.In(c.zone)
	if c.kind == guard.FiveHour {
		from := at.Truncate(time.Minute)
		return Window{From: from, To: from.Add(shortWindow)}
	}
	monday := at.Day() - (int(at.Weekday())+6)%7
	day := func(n int) time.Time { return time.Date(at.Year(), at.Month(), n, 0, 0, 0, 0, c.zone) }
	return Window{From: day(monday), To: day(monday + 7)}
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
func later(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// newWindowCutter learns the resets that are in readings and lock-outs.
func (h *History) newWindowCutter(kind string, zone *time.Location) *windowCutter {
	c := &windowCutter{kind, zone, map[lane][]*Window{}, map[*Request]time.Time{}, map[lane]*Window{}}
	for _, log := range h.logs {
		for _, place := range slices.Sorted(maps.Keys(log.windows)) {
			for _, w := range log.windows[place] {
				// The reset of a window that is still empty moves on with the clock.
				if w.Kind == kind && w.Percent > 0 && !w.ResetsAt.IsZero() {
					c.record(log.Harness, w.ResetsAt, w.Percent)
					c.resets[&log.requests[place]] = w.ResetsAt
				}
			}
		}
	}
	for _, l := range h.LockOuts {
		if l.kind() == kind && !l.ResetsAt.IsZero() {
			c.record(l.Harness, l.ResetsAt, 100).LockedOut = true
		}
	}
	return c
}

// record takes in one report of a window, and returns the window.
func (c *windowCutter) record(harness string, reset time.Time, percent float64) *Window {
	l := lane{harness: harness}
	i := c.firstEndingAfter(l, reset.Add(-resetJitter))
	if i == len(c.recorded[l]) || c.recorded[l][i].To.Sub(reset) >= resetJitter {
		reset = reset.In(c.zone)
		w := &Window{From: reset.Add(-lengthOf(c.kind)), To: reset, Recorded: true}
		c.recorded[l] = slices.Insert(c.recorded[l], i, w)
	}
	w := c.recorded[l][i]
	w.Percent = max(w.Percent, percent)
	return w
}

// inLane returns a lane's spends from one time to another, both included.
func (h *History) inLane(l lane, from, to time.Time) []Spend {
	return slices.DeleteFunc(slices.Clone(h.between(from, to)), func(s Spend) bool { return h.laneOf(s) != l })
}
