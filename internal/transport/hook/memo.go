package hook

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"agent-guard/internal/sys/home"
)

// Memo is what an adapter keeps between the hooks of one session, which take turns with it. Its keys are stored
// as hashes. Its values are stored as they are, and must hold nothing private.
type Memo struct {
	lock    *flock.Flock
	values  map[string]string
	changed bool
}

const (
	memoTimeout = 2 * time.Second
	// backlog is how much of a transcript's end is read when it is first seen.
	backlog = 256 << 10
)

func fileName(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:8])
}

func openMemo(path string) (*Memo, error) {
	m := &Memo{lock: flock.New(path, flock.SetPermissions(home.FileMode)), values: map[string]string{}}
	if locked, _ := m.lock.TryLock(); !locked {
		ctx, cancel := context.WithTimeout(context.Background(), memoTimeout)
		defer cancel()
		if err := os.MkdirAll(filepath.Dir(path), home.DirMode); err != nil {
			return nil, err
		} else if _, err := m.lock.TryLockContext(ctx, time.Millisecond); err != nil {
			return nil, err
		}
	}
	// A memo that a crash left unreadable begins afresh.
	data, _ := os.ReadFile(path)
	_ = json.NewDecoder(bytes.NewReader(data)).Decode(&m.values)
	return m, nil
}

// close writes over the file without emptying it first, which on some file systems would wait for the disk.
func (m *Memo) close() (err error) {
	if m.changed && m.lock.Locked() {
		var file *os.File
		if file, err = os.OpenFile(m.lock.Path(), os.O_WRONLY, 0); err == nil {
			err = cmp.Or(json.NewEncoder(file).Encode(m.values), file.Close())
		}
	}
	return cmp.Or(err, m.lock.Unlock())
}

// Get returns "" for a key that is not set.
func (m *Memo) Get(key string) string { return m.values[fileName(key)] }

// Set sets a key, or with "" removes it.
func (m *Memo) Set(key, value string) {
	if m.Get(key) == value {
		return
	}
	if m.changed = true; value == "" {
		delete(m.values, fileName(key))
	} else {
		m.values[fileName(key)] = value
	}
}

// Skip makes Follow begin at the transcript's present end: what a resumed session spent before is not new.
func (m *Memo) Skip(path string) {
	if info, err := os.Stat(path); err == nil {
		m.Set("offset "+path, strconv.FormatInt(info.Size(), 10))
	}
}

// Follow calls read for each whole line that a transcript has gained since the last call. Of a file that
// is new to it, or that has shrunk, it reads only the end.
func (m *Memo) Follow(path string, read func(line []byte)) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	size, _ := file.Seek(0, io.SeekEnd)
	offset, err := strconv.ParseInt(m.Get("offset "+path), 10, 64)
	partial := false
	if err != nil || offset > size {
		offset = max(0, size-backlog)
		partial = offset > 0
	}
	if offset == size {
		return
	}
	lines := bufio.NewReaderSize(io.NewSectionReader(file, offset, size-offset), int(min(size-offset, backlog)))
	for line, err := lines.ReadBytes('\n'); err == nil; line, err = lines.ReadBytes('\n') {
		if offset += int64(len(line)); !partial && len(bytes.TrimSpace(line)) > 0 {
			read(bytes.TrimSpace(line))
		}
		partial = false
	}
	m.Set("offset "+path, strconv.FormatInt(offset, 10))
}
