package transcript

import "agent-guard/internal/guard"

// Memo remembers how far a file has been read, and a state as JSON. A hook's memo is one.
type Memo interface {
	Follow(path string, state any, read func(line []byte))
}

// Follow is how a hook reads: it calls read for the lines that the feed's file has gained since the last hook.
// state points to the reader's own, or is nil. New spend goes to respond, as Response events, and every other entry
// to Take, if that is set.
func (f *Feed) Follow(memo Memo, state any, read func(line []byte) Fault, respond func(*guard.Event)) {
	saved := struct {
		Reader any   `json:"reader,omitempty"`
		Meter  meter `json:"meter,omitempty"`
	}{Reader: state}
	take := f.Take
	f.Purpose = ForHooks
	f.Take = func(entry *Entry) {
		if entry.Kind == Spent {
			if event := saved.Meter.count(entry); event != nil {
				respond(event)
			}
		} else if take != nil {
			take(entry)
		}
	}
	memo.Follow(f.Path, &saved, func(line []byte) { read(withoutByteOrderMark(line)) })
}
