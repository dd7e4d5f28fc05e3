package history

import (
	"slices"
	"time"
)

// Outlook is where an open window is heading, if work goes on at its recent pace.
type Outlook struct {
	// Span is the time over which the pace was taken.
	Span       time.Duration `json:"-"`
	USDPerHour float64       `json:"usd_per_hour"`
	// USD and Percent are at the reset. Percent is 0 where the harness records none.
	USD     float64 `json:"estimated_usd"`
	Percent float64 `json:"percent,omitempty"`
	// FullAt is set if the window would fill before its reset.
	FullAt time.Time `json:"full_at,omitzero"`
}

// AddOutlooks projects each lane's latest window among the groups, if it is still open. An earlier one that seems to be
// open may have been reset early.
func (h *History) AddOutlooks(groups []Group, now time.Time) {
	seen := map[lane]bool{}
	for _, g := range slices.Backward(groups) {
		w := g.Window
		if w == nil || now.Before(w.From) {
			continue
		}
		l := lane{g.Harness, w.Metered}
		if !seen[l] && !w.LockedOut && now.Before(w.To) {
			w.Outlook = h.outlook(g, now)
		}
		seen[l] = true
	}
}

// outlook takes a block's pace from its last hour, and a week's from all of it, nights included.
func (h *History) outlook(g Group, now time.Time) *Outlook {
	w := g.Window
	from := w.From
	least := 24 * time.Hour
	if w.To.Sub(w.From) <= shortWindow {
		from = later(from, now.Add(-time.Hour))
		least = burstStep
	}
	// A first few requests say little about the pace.
	o := &Outlook{Span: max(least, now.Sub(from))}
	o.USDPerHour = Sum(h.inLane(lane{g.Harness, w.Metered}, from, now)).USD / o.Span.Hours()
	o.USD = g.USD + o.USDPerHour*w.To.Sub(now).Hours()
	// What was spent before --days is in the reading, and not in the dollars.
	if g.USD == 0 || w.From.UnixMilli() < h.since {
		return o
	}
	o.Percent = w.Percent * o.USD / g.USD
	if o.Percent > 100 && w.Percent < 100 {
		part := (100 - w.Percent) / (o.Percent - w.Percent)
		o.FullAt = now.Add(time.Duration(part * float64(w.To.Sub(now))))
	}
	return o
}
