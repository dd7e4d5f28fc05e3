package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// LineLimit is the length of the longest line that is read.
const LineLimit = 256<<20 + 64<<10

// Fault is why a line was not read.
type Fault int

// The faults. The zero value is none.
const (
	// Torn is a line that is cut short.
	Torn Fault = iota + 1
	// Foreign is a line that the harness would not have written.
	Foreign
	// Huge is a line over LineLimit.
	Huge
)

// Skipped counts what could not be read.
type Skipped struct {
	Torn       int `json:"torn_lines"`
	Foreign    int `json:"foreign_lines"`
	Huge       int `json:"huge_lines"`
	Unreadable int `json:"unreadable_files"`
	// Examples names the first place in each of the first few files.
	Examples []string `json:"examples"`
}

const examplesKept = 5

// Add takes in another count.
func (s *Skipped) Add(other Skipped) {
	s.Torn += other.Torn
	s.Foreign += other.Foreign
	s.Huge += other.Huge
	s.Unreadable += other.Unreadable
	room := examplesKept - len(s.Examples)
	s.Examples = append(s.Examples, other.Examples[:min(len(other.Examples), room)]...)
}

// skip counts a line, given by its number.
func (f *Feed) skip(fault Fault, number int) {
	var one Skipped
	if len(f.Skipped.Examples) == 0 {
		one.Examples = []string{fmt.Sprintf("%s:%d", f.Path, number)}
	}
	switch fault {
	case Torn:
		one.Torn = 1
	case Foreign:
		one.Foreign = 1
	case Huge:
		one.Huge = 1
	}
	f.Skipped.Add(one)
}

const (
	// bufferSize is how much is read at once. It fits a processor's cache, so that a line is still there when it is
	// scanned.
	bufferSize = 256 << 10
	// largestKept bounds the buffers that have grown for a long line and are kept for the next file.
	largestKept = 4 << 20
)

var buffers = sync.Pool{New: func() any { return new(make([]byte, 0, bufferSize)) }}

// ReadFile is ReadLines on the feed's own file.
func (f *Feed) ReadFile(read func(line []byte) Fault) error {
	file, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	err = f.ReadLines(file, read)
	return errors.Join(err, file.Close())
}

// ReadLines calls read for each line that is not blank, and counts the faults. A line is valid only during the call.
// Unlike bufio.Scanner, it goes on after a line that is too long.
func (f *Feed) ReadLines(r io.Reader, read func(line []byte) Fault) error {
	pooled := buffers.Get().(*[]byte)
	lines := splitter{feed: f, read: read, buffer: (*pooled)[:0]}
	defer func() {
		if cap(lines.buffer) <= largestKept {
			*pooled = lines.buffer
		}
		buffers.Put(pooled)
	}()
	for {
		lines.makeRoom()
		held := len(lines.buffer)
		n, err := r.Read(lines.buffer[held:min(cap(lines.buffer), held+bufferSize)])
		lines.buffer = lines.buffer[:held+n]
		lines.split(held)
		if errors.Is(err, io.EOF) {
			lines.deliver(lines.buffer)
			return nil
		} else if err != nil {
			return err
		}
	}
}

// splitter cuts a stream into lines.
type splitter struct {
	feed *Feed
	read func(line []byte) Fault
	// buffer begins with the line whose end has not been seen yet.
	buffer []byte
	number int
	// tooLong means that the start of that line has been thrown away.
	tooLong bool
}

func (s *splitter) makeRoom() {
	if len(s.buffer) >= LineLimit {
		s.buffer = s.buffer[:0]
		s.tooLong = true
	} else if len(s.buffer) == cap(s.buffer) {
		// Small steps save memory on the usual long line, and large ones save copying on a huge one.
		growth := 2
		if cap(s.buffer) >= largestKept {
			growth = 4
		}
		larger := make([]byte, 0, min(growth*cap(s.buffer), LineLimit))
		s.buffer = append(larger, s.buffer...)
	}
}

// split delivers the whole lines in the buffer, and keeps the rest. No line ends before the offset from.
func (s *splitter) split(from int) {
	start := 0
	for {
		length := bytes.IndexByte(s.buffer[from:], '\n')
		if length < 0 {
			break
		}
		s.deliver(s.buffer[start : from+length])
		from += length + 1
		start = from
	}
	if start > 0 {
		s.buffer = s.buffer[:copy(s.buffer, s.buffer[start:])]
	}
}

func (s *splitter) deliver(line []byte) {
	s.number++
	if s.tooLong {
		s.tooLong = false
		s.feed.skip(Huge, s.number)
		return
	}
	if s.number == 1 {
		line = withoutByteOrderMark(line)
	}
	line = bytes.TrimSpace(line)
	if len(line) == 0 {
		return
	}
	if fault := s.read(line); fault != 0 {
		s.feed.skip(fault, s.number)
	}
}

func withoutByteOrderMark(line []byte) []byte { return bytes.TrimPrefix(line, []byte("\ufeff")) }
