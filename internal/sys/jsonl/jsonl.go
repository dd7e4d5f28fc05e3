// Package jsonl appends to and reads files of JSON Lines that several processes write.
package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"os"
	"path/filepath"

	"agent-guard/internal/sys/home"
)

// Append adds rows in one write, so that writers never interleave. With sync they are on the disk when it returns.
func Append[Row any](path string, rows []Row, sync bool) error {
	if err := os.MkdirAll(filepath.Dir(path), home.DirMode); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, home.FileMode)
	if err != nil {
		return err
	}
	var lines bytes.Buffer
	if torn(file) {
		lines.WriteByte('\n')
	}
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, row := range rows {
		err = errors.Join(err, encoder.Encode(row))
	}
	_, writeErr := file.Write(lines.Bytes())
	if sync && writeErr == nil {
		writeErr = file.Sync()
	}
	return errors.Join(err, writeErr, file.Close())
}

// torn reports whether the file ends in half a line, with which the next one would fuse.
func torn(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	last := []byte{0}
	_, err = file.ReadAt(last, info.Size()-1)
	return err == nil && last[0] != '\n'
}

// Lines yields the lines that are not blank, each with its number.
func Lines(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
			number++
			line = bytes.Trim(line, " \t\r\n\x00")
			if len(line) > 0 && !yield(number, line) {
				return
			}
		}
	}
}
