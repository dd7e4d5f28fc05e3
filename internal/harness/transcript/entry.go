package transcript

import (
	"time"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"agent-guard/internal/guard"
)

// Kind says what an entry tells.
type Kind int

// The kinds, each with the fields that it sets.
const (
	// Prompted is a message to the model: Text, Origin, MidTurn.
	Prompted Kind = iota + 1
	// Responding is the start of a response, in a transcript that gives a response's calls before its usage.
	Responding
	// Spent is the usage of a response: Spend and Timing. One response may give several, with growing counts.
	Spent
	// Scheduled is the calls that the latest response is about to make: Calls.
	Scheduled
	// Called is the start of a tool call: Call.
	Called
	// Returned is a call's result: Call.ID, Text, Failed.
	Returned
	// Spawned links an agent to the call that started or resumed it: Agent, Call.ID, and in Text its name.
	Spawned
	// Compacted is a finished compaction: Automatic, Context.
	Compacted
	// TurnEnded is the end of a turn, or of an agent: Failed, LockedOut.
	TurnEnded
	// PlanRead follows a response, once the harness knows how it was billed: Windows, which is empty if metered.
	PlanRead
	// LockedOut is a request that the plan refused: LockOut.
	LockedOut
)

// Entry is one thing that a transcript tells, in the same terms for every harness. Times are in Unix milliseconds.
type Entry struct {
	Kind Kind
	At   int64
	// Line is the same in every copy of the line that the entry comes from, or 0 if lines have no ids.
	Line uint64
	// Loop is the agent that the entry belongs to, in a file that holds several loops.
	Loop string

	Spend   Spend
	Timing  Timing
	Call    Call
	Calls   []Call
	Agent   string
	Text    string
	Windows []guard.Window
	LockOut LockOut
	// Origin is in the harness's own terms, which its Translate knows.
	Origin guard.Origin
	// Context is the size of the conversation after a compaction, or 0.
	Context int64

	MidTurn, Failed, Automatic, LockedOut bool
}

// Spend is what one response cost.
type Spend struct {
	// Key is the same in every copy of the response.
	Key uint64
	// SideKey is the same also in a side question's replay of the response, which has another Key. It may be 0.
	SideKey uint64
	guard.Usage
	Model string
	// StatedUSD is the harness's own figure for the response, or 0 if it gives none.
	StatedUSD float64
	// Extra marks work that is billed on top of another request, and is not one itself.
	Extra bool
	// OnTheSide marks a response outside the main conversation. It is a copy if another has its SideKey.
	OnTheSide bool
	// Relayed marks an agent's response that is quoted in its parent's file.
	Relayed bool
	// Ungated marks a request that the harness makes for itself, and that passes no gate.
	Ungated bool
	// Unfinished means that its final count of output was never written.
	Unfinished bool
}

// Timing places a response among the other entries. A time that is 0 is taken to be the entry's own.
type Timing struct {
	// SentAt is when the request went out, and BeganAt the time of the response's first line.
	SentAt, BeganAt int64
	// CacheSeconds is how long what it wrote to the cache lasts, or 0.
	CacheSeconds int32
	// Streamed means that the harness starts the response's first call before the response has ended.
	Streamed bool
}

// Call is a tool call, under the names that the harness's hooks use.
type Call struct {
	ID, Tool string
	// Input is the arguments, as JSON.
	Input []byte
}

// LockOut is a spent plan window. ResetsAt is 0 and Window empty where the file does not tell.
type LockOut struct {
	ResetsAt int64
	Window   string
}

// Key joins ids into one number, which is the same in every process.
func Key(ids ...[]byte) (key uint64) {
	for _, id := range ids {
		key = Mix(key, int64(xxhash.Sum64(id)))
	}
	return key
}

// LineKey is Key for Entry.Line: it is 0 for a line without an id.
func LineKey(id []byte) uint64 {
	if len(id) == 0 {
		return 0
	}
	return Key(id)
}

// Mix joins numbers to a key.
func Mix(key uint64, numbers ...int64) uint64 {
	for _, n := range numbers {
		key = (key ^ uint64(n)) * 0x9e3779b97f4a7c15
		key ^= key >> 32
	}
	return key
}

// Borrow returns a line's bytes as a string, without a copy. It is valid as long as the line is.
func Borrow(part []byte) string { return unsafe.String(unsafe.SliceData(part), len(part)) }

var otherLayouts = []string{
	"2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateTime,
}

// Time reads a timestamp of this century as Unix milliseconds. It returns 0 for anything else.
func Time(text []byte) int64 {
	var t time.Time
	err := t.UnmarshalText(text)
	for i := 0; err != nil && len(text) > 0 && i < len(otherLayouts); i++ {
		t, err = time.Parse(otherLayouts[i], string(text))
	}
	if err != nil || t.Year()/100 != 20 {
		return 0
	}
	return t.UnixMilli()
}
