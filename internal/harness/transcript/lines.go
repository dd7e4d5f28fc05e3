package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// LineLimit is the length of the longest line that is read.
const LineLimit = 256<<20 + 64<<10

// Fault is why a line was not read.
type Fault int

// The faults. The zero value is none.
const (
	Torn Fault = iota + 1
	Foreign
	Huge
)

// Skipped counts what could not be read.
type Skipped struct {
	Torn       int `json:"torn_lines"`
	Foreign    int `json:"foreign_lines"`
	Huge       int `json:"huge_lines"`
	Unreadable int `json:"unreadable_files"`
	// Examples names the first few places.
	Examples []string `json:"examples"`
}

const examplesKept = 5

// Add takes in another count.
func (s *Skipped) Add(other Skipped) {
	s.Torn, s.Foreign, s.Huge, s.Unreadable = s.Torn+other.Torn, s.Foreign+other.Foreign, s.Huge+other.Huge, s.Unreadable+other.Unreadable
	s.Examples = append(s.Examples, other.Examples[:min(len(other.Examples), examplesKept-len(s.Examples))]...)
}

// Skip counts a line, given by its number.
func (l *Log) Skip(fault Fault, number int) {
	one := map[Fault]Skipped{Torn: {Torn: 1}, Foreign: {Foreign: 1}, Huge: {Huge: 1}}[fault]
	one.Examples = []string{fmt.Sprintf("%s:%d", l.Path, number)}
	l.Skipped.Add(one)
}

// bufferSize fits a processor's cache, so that a line is still there when it is scanned.
const bufferSize = 256 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// ReadFile is ReadLines on the log's own file.
func (l *Log) ReadFile(read func(line []byte) Fault) error {
	file, err := os.Open(l.Path)
	if err != nil {
		return err
	}
	return errors.Join(l.ReadLines(file, read), file.Close())
}

// ReadLines calls read for each line that is not blank, and counts the faults. A line is valid only during the call.
func (l *Log) ReadLines(r io.Reader, read func(line []byte) Fault) error {
	pooled := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(pooled)
	buffer, number, tooLong := pooled[:0], 0, false
	emit := func(line []byte) {
		if number++; number == 1 {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		if line = bytes.TrimSpace(line); tooLong {
			l.Skip(Huge, number)
		} else if len(line) > 0 {
			if fault := read(line); fault != 0 {
				l.Skip(fault, number)
			}
		}
		tooLong = false
	}
	for {
		if len(buffer) >= LineLimit {
			buffer, tooLong = buffer[:0], true
		} else if len(buffer) == cap(buffer) {
			buffer = append(make([]byte, 0, min(4*cap(buffer), LineLimit)), buffer...)
		}
		searched, start := len(buffer), 0
		n, err := r.Read(buffer[searched:min(cap(buffer), searched+bufferSize)])
		buffer = buffer[:searched+n]
		for end := bytes.IndexByte(buffer[searched:], '\n'); end >= 0; end = bytes.IndexByte(buffer[searched:], '\n') {
			emit(buffer[start : searched+end])
			searched += end + 1
			start = searched
		}
		if start > 0 {
			buffer = buffer[:copy(buffer, buffer[start:])]
		}
		if errors.Is(err, io.EOF) {
			emit(buffer)
			return nil
		} else if err != nil {
			return err
		}
	}
}

var otherLayouts = []string{"2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateTime}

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
