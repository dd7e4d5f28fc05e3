package transcript

import (
	"time"

	"agent-guard/internal/guard"
)

// Memo remembers how far a file has been read, and its reader's state. A hook's memo is one.
type Memo interface {
	Follow(path string, read func(line []byte), states ...any)
	// Past returns between which times the lines that Follow reads next are not new spend.
	Past(path string) (from, until time.Time)
}

// Follow is how a hook reads: it calls read for the lines that the feed's file has gained since the last hook.
// state points to the reader's own, or is nil. New spend goes to respond, as Response events, and every other entry
// to Take, if that is set.
func (f *Feed) Follow(memo Memo, state any, read func(line []byte) Fault, respond func(*guard.Event)) {
	var counts meter
	states := []any{&counts}
	if state != nil {
		states = append(states, state)
	}
	var filter pastFilter
	filter.from, filter.until = memo.Past(f.Path)
	take := f.Take
	f.Purpose = ForHooks
	f.Take = func(entry *Entry) {
		if entry.Kind == Spent {
			if event := counts.count(entry); event != nil && filter.isNew(event) {
				respond(event)
			}
		} else if take != nil {
			take(entry)
		}
	}
	memo.Follow(f.Path, func(line []byte) { read(withoutByteOrderMark(line)) }, states...)
	for _, event := range filter.latest {
		respond(event)
	}
}

// pastFilter keeps a conversation's past from being charged as new spend.
type pastFilter struct {
	from, until time.Time
	// latest is the last response of a file that is read for the first time and has only old ones. It is reported
	// all the same, as nothing else tells the conversation's size and the age of its cache.
	latest []*guard.Event
}

func (p *pastFilter) isNew(e *guard.Event) bool {
	if !e.Continues {
		p.latest = nil
	}
	if e.At.IsZero() || e.At.Before(p.from) || !e.At.Before(p.until) {
		return true
	}
	if p.from.IsZero() {
		p.latest = append(p.latest, e)
	}
	return false
}
