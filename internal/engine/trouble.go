package engine

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2/maybe"

	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
	"agent-guard/internal/sys/filelock"
	"agent-guard/internal/sys/home"
)

const (
	// troubleMemory is how long `doctor` goes on mentioning something that went wrong.
	troubleMemory = 7 * 24 * time.Hour
	// sameFreeze is the longest gap between two failures to get the lock that are put down to one holder.
	sameFreeze = 15 * time.Second
	// probeSize is more than the state grows by in one transaction.
	probeSize = 256 << 10
)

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
		_ = maybe.WriteFile(filepath.Join(e.troubleDir(), kind), []byte(text), home.FileMode)
	}
}

// ClearTrouble takes back the note of a kind, once its cause has gone.
func (e *Engine) ClearTrouble(kind string) { _ = os.Remove(filepath.Join(e.troubleDir(), kind)) }

// Troubles returns the recent notes.
func (e *Engine) Troubles() []Trouble {
	var all []Trouble
	entries, _ := os.ReadDir(e.troubleDir())
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || e.Now().Sub(info.ModTime()) > troubleMemory {
			continue
		}
		if text, _ := os.ReadFile(filepath.Join(e.troubleDir(), entry.Name())); len(text) > 0 {
			all = append(all, Trouble{info.ModTime(), string(text)})
		}
	}
	return all
}

// IsFrozen reports whether an error means that others keep the state to themselves: a process that does not let go of
// it, or machines that win every race for the shared store.
func IsFrozen(err error) bool {
	_, held := errors.AsType[*filelock.HeldError](err)
	return held || errors.Is(err, store.ErrContended)
}

// Unjudged returns the verdict on an event whose transaction failed with this error. The transport must also tell
// the person that the session is unguarded.
func (e *Engine) Unjudged(event *guard.Event, err error) guard.Verdict {
	if !IsFrozen(err) {
		return guard.Verdict{Action: guard.Allow}
	}
	return guard.Unjudged(&e.Config.Policy, event, e.frozenFor())
}

// frozenFor returns how long the state has been out of reach. Those who meet the lock keep that in a file: its
// content is when the first of them failed, and its time when the last did.
func (e *Engine) frozenFor() time.Duration {
	path := filepath.Join(e.dir, "frozen")
	now := e.Now()
	var since time.Time
	text, _ := os.ReadFile(path)
	info, err := os.Stat(path)
	if err != nil || e.thawedSince(info.ModTime()) || since.UnmarshalText(text) != nil {
		since = now
		err = maybe.WriteFile(path, []byte(now.Format(time.RFC3339Nano)), home.FileMode)
	}
	if err != nil || os.Chtimes(path, now, now) != nil {
		// With no way to time the wait, it might never end.
		return math.MaxInt64
	}
	return now.Sub(since).Abs()
}

// thawedSince reports whether the state has been written since a failure to lock it, or may have been free.
func (e *Engine) thawedSince(failure time.Time) bool {
	state, err := os.Stat(filepath.Join(e.dir, store.FileName))
	written := err == nil && state.ModTime().After(failure)
	return written || e.Now().Sub(failure).Abs() >= sameFreeze
}

// Probe reports whether the state can be read and written, and has room to grow.
func (e *Engine) Probe() error {
	if err := e.loadKey(); err != nil {
		return err
	}
	err := e.update(func(docs *documents, now time.Time) error {
		docs.Pool()
		docs.live()
		docs.put("probed", now)
		return nil
	})
	if err != nil {
		return err
	}
	// The store writes over its own free pages, which works on a full disk too.
	path := filepath.Join(e.dir, "probe")
	defer func() { _ = os.Remove(path) }()
	return os.WriteFile(path, make([]byte, probeSize), home.FileMode)
}
