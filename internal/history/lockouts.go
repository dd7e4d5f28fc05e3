package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
)

// The lengths of a plan's windows.
const (
	shortWindow = 5 * time.Hour
	week        = 7 * 24 * time.Hour
)

// sessionsBlamed is how many sessions a lock-out names.
const sessionsBlamed = 3

// LockOut is a time when the plan refused all work.
type LockOut struct {
	At       time.Time `json:"at"`
	Harness  string    `json:"harness"`
	Window   string    `json:"window,omitempty"`
	ResetsAt time.Time `json:"resets_at,omitzero"`
	// From is when its window began, and USD what the transcripts show since.
	From  time.Time `json:"window_began"`
	USD   float64   `json:"estimated_usd"`
	Cause string    `json:"cause"`
	// Causes and Sessions say what filled the window. Sessions has only the costliest.
	Causes   Causes  `json:"causes"`
	Sessions []Group `json:"sessions"`
}

func newLockOut(at int64, read transcript.LockOut) LockOut {
	l := LockOut{At: time.UnixMilli(at), Window: read.Window}
	if read.ResetsAt > 0 {
		l.ResetsAt = time.UnixMilli(read.ResetsAt)
	}
	return l
}

// lockOuts counts one for each locked window, however many loops met it.
func (h *History) lockOuts() []LockOut {
	var met []LockOut
	for _, log := range h.logs {
		for _, l := range log.lockOuts {
			l.Harness = log.Harness
			met = append(met, l)
		}
	}
	slices.SortStableFunc(met, func(a, b LockOut) int { return a.At.Compare(b.At) })
	distinct := []LockOut{}
	for _, l := range met {
		if l.At.UnixMilli() >= h.since && !slices.ContainsFunc(distinct, l.repeats) {
			distinct = append(distinct, h.withCause(l))
		}
	}
	return distinct
}

func lengthOf(kind string) time.Duration {
	// A model's own week has the model's name after the kind.
	if strings.HasPrefix(kind, guard.Weekly) {
		return week
	}
	return shortWindow
}

// kind goes by how far off the reset is, where the lock-out names no window.
func (l LockOut) kind() string {
	switch wait := l.ResetsAt.Sub(l.At); {
	case l.Window != "" || wait > week:
		return l.Window
	case wait > shortWindow:
		return guard.Weekly
	}
	return guard.FiveHour
}

func (l LockOut) windowLength() time.Duration { return lengthOf(l.kind()) }

// repeats reports whether an earlier lock-out is of the same window.
func (l LockOut) repeats(earlier LockOut) bool {
	otherWindow := earlier.Window != l.Window && earlier.Window != "" && l.Window != ""
	if earlier.Harness != l.Harness || otherWindow {
		return false
	}
	if !earlier.ResetsAt.IsZero() && !l.ResetsAt.IsZero() {
		return earlier.ResetsAt.Sub(l.ResetsAt).Abs() < resetJitter
	}
	return l.At.Before(cmp.Or(earlier.ResetsAt, earlier.At.Add(l.windowLength())))
}

// withCause adds what the harness spent on its plan in the lock-out's window.
func (h *History) withCause(l LockOut) LockOut {
	l.From = l.ResetsAt.Add(-l.windowLength())
	if l.ResetsAt.IsZero() || l.From.After(l.At) {
		l.From = l.At.Add(-l.windowLength())
	}
	spends := h.inLane(lane{harness: l.Harness}, l.From, l.At)
	l.USD = Sum(spends).USD
	l.Causes = h.Causes(spends)
	l.Cause = h.cause(spends)
	sessions := h.Sessions(spends)
	l.Sessions = slices.Clone(sessions[:min(len(sessions), sessionsBlamed)])
	return l
}
