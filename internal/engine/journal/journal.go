// Package journal keeps what the guard did: append-only JSON Lines, a file for each UTC day.
package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonl"
)

const (
	version = 1
	suffix  = ".jsonl"
)

// Journal is a folder of daily files.
type Journal struct{ Dir string }

type row struct {
	Version int `json:"v"`
	guard.Record
}

// Append adds records to the file of the first one's day.
func (j Journal) Append(records []guard.Record) error {
	if len(records) == 0 {
		return nil
	}
	rows := make([]row, len(records))
	for i, record := range records {
		record.Time = record.Time.UTC().Truncate(time.Millisecond)
		rows[i] = row{version, record}
	}
	return jsonl.Append(filepath.Join(j.Dir, rows[0].Time.Format(time.DateOnly)+suffix), rows, false)
}

// Read visits the records since a time, and returns where it skipped a line or a file that it could not read.
func (j Journal) Read(since time.Time, visit func(guard.Record)) (skipped []string, err error) {
	_, recent, err := j.split(since)
	for _, path := range recent {
		data, err := os.ReadFile(path)
		if err != nil {
			skipped = append(skipped, err.Error())
		}
		for number, line := range jsonl.Lines(data) {
			switch r, ok := decode(line); {
			case !ok:
				skipped = append(skipped, fmt.Sprintf("%s:%d", path, number))
			case !r.Time.Before(since):
				visit(r)
			}
		}
	}
	return skipped, err
}

// Prune deletes the days that ended before a time.
func (j Journal) Prune(before time.Time) error {
	old, _, err := j.split(before)
	for _, path := range old {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// split lists the files of the days that ended before a time, and those of the others.
func (j Journal) split(at time.Time) (old, recent []string, err error) {
	entries, err := os.ReadDir(j.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	for _, entry := range entries {
		name, ours := strings.CutSuffix(entry.Name(), suffix)
		switch day, err := time.Parse(time.DateOnly, name); {
		case err != nil || !ours:
		case day.AddDate(0, 0, 1).After(at):
			recent = append(recent, filepath.Join(j.Dir, entry.Name()))
		default:
			old = append(old, filepath.Join(j.Dir, entry.Name()))
		}
	}
	return old, recent, err
}
