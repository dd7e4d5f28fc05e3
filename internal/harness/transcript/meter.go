package transcript

import (
	"cmp"
	"slices"
	"time"

	"agent-guard/internal/guard"
)

// meterSize is how many responses a meter remembers. The lines of one response lie close together.
const meterSize = 4

// meter counts each response of one transcript once, as its lines arrive. History has the whole file, and keeps the
// largest counts of each response. A hook cannot take back what it has reported, so it reports the growth instead.
// A meter is the latest responses, the oldest first.
type meter []counted

type counted struct {
	Key   uint64      `json:"key"`
	At    int64       `json:"at"`
	Usage guard.Usage `json:"usage"`
}

// count returns the Response event for the part of a Spent entry that has not been counted yet, or nil.
func (m *meter) count(entry *Entry) *guard.Event {
	spend := entry.Spend
	if spend.Relayed || spend.Tokens() == 0 {
		return nil
	}
	event := &guard.Event{Kind: guard.Response, Loop: entry.Loop, Model: spend.Model, Continues: spend.Extra}
	if i := slices.IndexFunc(*m, func(c counted) bool { return c.Key == spend.Key }); i >= 0 {
		known := &(*m)[i]
		more := Growth(known.Usage, spend.Usage)
		if spend.Tokens() < known.Usage.Tokens() || more.Tokens()+more.Searches == 0 {
			return nil
		}
		known.Usage = spend.Usage
		event.Usage = &more
		event.Continues = true
		event.At = moment(known.At)
		return event
	}
	began := cmp.Or(entry.Timing.BeganAt, entry.At)
	if m.hasPassed(began) {
		return nil
	}
	kept := (*m)[max(0, len(*m)-meterSize+1):]
	*m = append(kept, counted{Key: spend.Key, At: began, Usage: spend.Usage})
	event.Usage = &spend.Usage
	event.At = moment(began)
	return event
}

// hasPassed reports whether a response has been counted and forgotten. Harnesses write old responses again with their
// first times, so that is one which is older than the newest that is remembered, and no newer than the oldest.
func (m meter) hasPassed(at int64) bool {
	if at <= 0 || len(m) < meterSize {
		return false
	}
	byTime := func(a, b counted) int { return cmp.Compare(a.At, b.At) }
	return at <= slices.MinFunc(m, byTime).At && at < slices.MaxFunc(m, byTime).At
}

// moment is the zero time for a line that has none.
func moment(at int64) time.Time {
	if at <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(at)
}

// Growth returns by how much each count has risen.
func Growth(from, to guard.Usage) guard.Usage {
	return guard.Usage{
		Input:          max(0, to.Input-from.Input),
		Output:         max(0, to.Output-from.Output),
		CacheRead:      max(0, to.CacheRead-from.CacheRead),
		CacheWrite:     max(0, to.CacheWrite-from.CacheWrite),
		CacheWriteHour: max(0, to.CacheWriteHour-from.CacheWriteHour),
		Searches:       max(0, to.Searches-from.Searches),
		Fast:           to.Fast,
	}
}
