package hook

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"time"

	"github.com/fxamacker/cbor/v2"

	"agent-guard/internal/engine"
)

// Memo is what an adapter keeps between the hooks of one session. It is saved in the transaction that decides the
// hook's events. Its values go when the session ends, and its places in transcripts stay for a resume. Neither a
// value nor a reader's state may hold anything private: Call.Fingerprint gives a stand-in.
type Memo struct{ *engine.Memo }

const (
	// backlog is how much of a transcript is read in a session that the guard joins in the middle.
	backlog = 256 << 10
	// dateSlack allows for the rounding of the times in a transcript and of a process's start.
	dateSlack = 2 * time.Second
	// After a cursor's last move, what a process adds within leftoverTime is its own, if it is under leftoverSize.
	// Anything later was done without the hooks.
	leftoverTime = time.Hour
	leftoverSize = 16 << 20
)

// Load decodes a value that Store has set. It leaves into as it is if there is none.
func (m *Memo) Load(key string, into any) {
	if value := m.Get(key); value != "" {
		_ = json.Unmarshal([]byte(value), into)
	}
}

// Store sets a key to a value as JSON, or removes it if that is an empty object.
func (m *Memo) Store(key string, value any) {
	data, _ := json.Marshal(value)
	if string(data) == "{}" {
		data = nil
	}
	m.Set(key, string(data))
}

// Follows reports whether Skip or Follow has been called for a transcript, in this process or an earlier one.
func (m *Memo) Follows(path string) bool {
	_, found := m.Cursor(path)
	return found
}

// Skip makes Follow begin at the transcript's present end: what it holds already is not new.
func (m *Memo) Skip(path string) {
	// What lies past the cursor is then the other process's spend, which has still to be counted.
	if m.SharesCursors() && m.Follows(path) {
		return
	}
	m.SetCursor(path, engine.Cursor{Offset: sizeOf(path), ReadAt: m.Now()})
}

// Resume is Skip for a conversation that has a past, which may yet be copied into the file. It keeps for Follow what
// the last process wrote after its last hook that counted.
func (m *Memo) Resume(path string) {
	cursor, _ := m.Cursor(path)
	unread := sizeOf(path) - cursor.Offset
	if !cursor.ReadAt.IsZero() && 0 < unread && unread < leftoverSize {
		cursor.PastFrom = cursor.ReadAt.Add(leftoverTime)
	} else {
		m.Skip(path)
		cursor, _ = m.Cursor(path)
	}
	cursor.PastUntil = m.Now().Add(-dateSlack)
	m.SetCursor(path, cursor)
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// Past returns between which times the lines that Follow reads next are not new spend. from may be zero.
func (m *Memo) Past(path string) (from, until time.Time) {
	if cursor, found := m.Cursor(path); found {
		return cursor.PastFrom, cursor.PastUntil
	}
	return time.Time{}, m.GuardedSince().Add(-dateSlack).Truncate(time.Second)
}

// Follow calls read for each whole line that a transcript has gained since the last call. states point to what the
// reader keeps, which is loaded before the first line and saved after the last.
func (m *Memo) Follow(path string, read func(line []byte), states ...any) {
	cursor, found := m.Cursor(path)
	saved := cursor.State
	for _, state := range states {
		saved, _ = cbor.UnmarshalFirst(saved, state)
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	size, _ := file.Seek(0, io.SeekEnd)
	if found && cursor.Offset == size {
		return
	}
	cursor.PastFrom, cursor.PastUntil = m.Past(path)
	// Of a session that the guard has not followed, the end is enough. Past tells which of its lines are new.
	if !found && !m.HasCursors() || cursor.Offset > size {
		cursor.Offset = lineStart(file, size-backlog)
	}
	cursor.Offset += readLines(io.NewSectionReader(file, cursor.Offset, size-cursor.Offset), read)
	cursor.ReadAt = m.Now()
	cursor.State = nil
	for _, state := range states {
		data, _ := cbor.Marshal(state)
		cursor.State = append(cursor.State, data...)
	}
	m.SetCursor(path, cursor)
}

// readLines returns the length of the whole lines. A last one that is still being written is left for later.
func readLines(section *io.SectionReader, read func(line []byte)) (length int64) {
	lines := bufio.NewReaderSize(section, int(min(section.Size(), backlog)))
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return length
		}
		length += int64(len(line))
		if text := bytes.TrimSpace(line); len(text) > 0 {
			read(text)
		}
	}
}

// lineStart returns where the line that holds an offset begins.
func lineStart(file *os.File, offset int64) int64 {
	for offset > 0 {
		chunk := make([]byte, min(offset, backlog))
		offset -= int64(len(chunk))
		n, _ := file.ReadAt(chunk, offset)
		if end := bytes.LastIndexByte(chunk[:n], '\n'); end >= 0 {
			return offset + int64(end) + 1
		}
	}
	return 0
}
