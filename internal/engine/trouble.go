package engine

import (
	"os"
	"path/filepath"
	"time"

	"agent-guard/internal/sys/home"
)

// troubleMemory is how long `doctor` goes on mentioning something that went wrong.
const troubleMemory = 7 * 24 * time.Hour

// Trouble is the latest occurrence of one kind of fault.
type Trouble struct {
	At   time.Time
	Text string
}

func (e *Engine) troubleDir() string { return filepath.Join(e.dir, "trouble") }

// NoteTrouble leaves a note for `doctor`, in place of the last of its kind. The text must hold nothing private.
// It ignores errors, having nowhere else to report them.
func (e *Engine) NoteTrouble(kind, text string) {
	if os.MkdirAll(e.troubleDir(), home.DirMode) == nil {
		_ = os.WriteFile(filepath.Join(e.troubleDir(), kind), []byte(text), home.FileMode)
	}
}

// Troubles returns the recent notes.
func (e *Engine) Troubles() []Trouble {
	var all []Trouble
	entries, _ := os.ReadDir(e.troubleDir())
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || e.Now().Sub(info.ModTime()) > troubleMemory {
			continue
		}
		if text, err := os.ReadFile(filepath.Join(e.troubleDir(), entry.Name())); err == nil {
			all = append(all, Trouble{info.ModTime(), string(text)})
		}
	}
	return all
}

// Probe reports whether the state can be written.
func (e *Engine) Probe() error {
	if err := e.loadKey(); err != nil {
		return err
	}
	return e.update(func(docs *documents, now time.Time) error {
		docs.Pool()
		docs.live()
		docs.put("probed", now)
		return nil
	})
}
