package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"time"

	"agent-guard/internal/sys/proc"
)

// Memo is what a hook adapter keeps from one hook to the next. It is part of the transaction, so a transcript's
// cursor moves on only if the spend before it has been counted. Keys and paths are stored as keyed fingerprints.
type Memo struct {
	tx     *Tx
	values memoValues
	// conversation is the id under which the cursors are kept. A process's memo has none.
	conversation string
}

type memoValues map[string]string

// Cursor is how far a transcript has been read, with the state of its reader at that place.
type Cursor struct {
	Offset int64  `json:"offset"`
	State  []byte `json:"state,omitempty"`
	// ReadAt is when it last moved.
	ReadAt time.Time `json:"read_at,omitzero"`
	// Lines that are dated from PastFrom up to PastUntil are not new spend.
	PastFrom  time.Time `json:"past_from,omitzero"`
	PastUntil time.Time `json:"past_until,omitzero"`
}

// Memo returns a session's memo. Its values go when the session ends. Its cursors stay, for a resume.
func (t *Tx) Memo(session string) *Memo {
	return &Memo{t, t.memoValues(sessionMemoPrefix + t.sessionID(session)), session}
}

// ProcessMemo returns the memo that the sessions of the caller's process share. It has no cursors.
func (t *Tx) ProcessMemo() *Memo {
	return &Memo{tx: t, values: t.memoValues(processMemoPrefix + t.caller.Process.Key())}
}

func (t *Tx) memoValues(key string) memoValues {
	values := t.docs.memo(key)
	if len(values) == 0 {
		t.importOldMemos()
	}
	return values
}

// Get returns "" for a key that is not set.
func (m *Memo) Get(key string) string { return m.values[m.name(key)] }

// Set sets a key, or with "" removes it. The value is stored as it is, so it must hold nothing private.
func (m *Memo) Set(key, value string) {
	if value == "" {
		delete(m.values, m.name(key))
	} else {
		m.values[m.name(key)] = value
	}
}

// Cursor returns the cursor of a transcript, if it has one.
func (m *Memo) Cursor(path string) (cursor Cursor, found bool) {
	found = m.tx.docs.get(m.cursorKey(path), &cursor)
	return cursor, found
}

// SetCursor moves the cursor of a transcript.
func (m *Memo) SetCursor(path string, cursor Cursor) { m.tx.docs.put(m.cursorKey(path), cursor) }

// SharesCursors reports whether another process had the conversation open first, and reads the same transcripts.
func (m *Memo) SharesCursors() bool { return m.tx.sessionID(m.conversation) != m.conversation }

// Now is the time of the transaction.
func (m *Memo) Now() time.Time { return m.tx.now }

// GuardedSince returns from when the caller's work is the guard's to count: from the start of its process, or from
// about when the state was made if that is later.
func (m *Memo) GuardedSince() time.Time {
	since := proc.StartTime(m.tx.caller.Process)
	if key, err := os.Stat(m.tx.engine.keyPath()); err == nil {
		// The hook that makes the state may be about a response that came just before.
		if made := key.ModTime().Add(-time.Minute); made.After(since) {
			return made
		}
	}
	return since
}

// HasCursors reports whether any of the session's transcripts has been read.
func (m *Memo) HasCursors() bool { return len(m.tx.docs.ids(cursorsOf(m.conversation))) > 0 }

func (m *Memo) cursorKey(path string) string {
	return cursorsOf(m.conversation) + m.name("offset "+path)
}

func cursorsOf(conversation string) string { return cursorPrefix + conversation + cursorSeparator }

// name fingerprints the checksum of a key, and not the key itself, since old memo files hold only the checksum.
func (m *Memo) name(key string) string { return m.tx.Fingerprint(checksum(key)) }

func checksum(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
