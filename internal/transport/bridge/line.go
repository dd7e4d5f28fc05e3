package bridge

import (
	"bufio"
	"bytes"
	"errors"

	"agent-guard/internal/engine"
)

// readLine returns the next line without the space around it, or the start of one that is over the limit.
func readLine(r *bufio.Reader) (line []byte, whole bool, err error) {
	whole = true
	line, err = r.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		// The next read overwrites the reader's buffer.
		line = bytes.Clone(line)
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		var more []byte
		more, err = r.ReadSlice('\n')
		whole = whole && len(line)+len(more) <= engine.EventLimit
		if whole {
			line = append(line, more...)
		}
	}
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), whole, err
}

// hasLine reports whether a whole line can be read without a wait.
func hasLine(r *bufio.Reader) bool {
	buffered, _ := r.Peek(r.Buffered())
	return bytes.IndexByte(buffered, '\n') >= 0
}
