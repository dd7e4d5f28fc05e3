package hook

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"

	"agent-guard/internal/engine"
)

// Memo is what an adapter keeps between the hooks of one session. It is saved in the transaction that decides the
// hook's events. Its values go when the session ends, and its places in transcripts stay for a resume. Neither a
// value nor a reader's state may hold anything private: Call.Fingerprint gives a stand-in.
type Memo struct{ *engine.Memo }

// backlog is how much of a transcript is read in a session that the guard joins in the middle.
const backlog = 256 << 10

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

// Skip makes Follow begin at the transcript's present end: what a resumed session spent before is not new.
func (m *Memo) Skip(path string) {
	// What lies past the cursor is then the other process's spend, which has still to be counted.
	if m.SharesCursors() && m.Follows(path) {
		return
	}
	var cursor engine.Cursor
	if info, err := os.Stat(path); err == nil {
		cursor.Offset = info.Size()
	}
	m.SetCursor(path, cursor)
}

// Follow calls read for each whole line that a transcript has gained since the last call. state, unless it is nil,
// points to the reader's own state, which is loaded before the first line and saved, as JSON, after the last.
func (m *Memo) Follow(path string, state any, read func(line []byte)) {
	cursor, found := m.Cursor(path)
	if state != nil && cursor.State != nil {
		_ = json.Unmarshal(cursor.State, state)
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
	// A new file of a session that is being followed is new from its start. Otherwise nothing tells how old a line is.
	if !found && !m.HasCursors() || cursor.Offset > size {
		cursor.Offset = lineStart(file, size-backlog)
	}
	cursor.Offset += readLines(io.NewSectionReader(file, cursor.Offset, size-cursor.Offset), read)
	if state != nil {
		cursor.State, _ = json.Marshal(state)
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
