package transcript

import (
	"bytes"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// NamesIn lists a folder in no order, and without a look at its files. One that cannot be read is empty.
func NamesIn(dir string) []string {
	// With the dot, a named pipe fails to open and does not block.
	folder, err := os.Open(dir + string(filepath.Separator) + ".")
	if err != nil {
		return nil
	}
	defer func() { _ = folder.Close() }()
	names, _ := folder.Readdirnames(0)
	return names
}

// FirstLines yields the lines in the first bytes of a file. The last may be cut short. A line is valid only until
// the next.
func FirstLines(path string, size int64) iter.Seq[[]byte] { return peek(path, size, false) }

// LastLines is FirstLines for the last bytes. The first line may lack its start.
func LastLines(path string, size int64) iter.Seq[[]byte] { return peek(path, size, true) }

// Tail returns the last bytes of a file, for lines that may be too long for LastLines.
func Tail(path string, size int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	end, _ := file.Seek(0, io.SeekEnd)
	data, _ := io.ReadAll(io.NewSectionReader(file, max(0, end-size), size))
	return data
}

func peek(path string, size int64, atEnd bool) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return
		}
		file, err := os.Open(path)
		if err != nil {
			return
		}
		defer func() { _ = file.Close() }()
		pooled := buffers.Get().(*[]byte)
		defer buffers.Put(pooled)
		part := (*pooled)[:min(size, bufferSize)]
		if atEnd {
			_, _ = file.Seek(max(0, info.Size()-int64(len(part))), io.SeekStart)
		}
		n, _ := io.ReadFull(file, part)
		for line := range bytes.Lines(withoutByteOrderMark(part[:n])) {
			if line = bytes.TrimSpace(line); len(line) > 0 && !yield(line) {
				return
			}
		}
	}
}

// AsTitle returns a prompt that can stand for its session, or "" for one that the harness has made: those begin
// with a tag.
func AsTitle(prompt string) string {
	if strings.HasPrefix(strings.TrimSpace(prompt), "<") {
		return ""
	}
	return prompt
}
