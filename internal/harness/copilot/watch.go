package copilot

import (
	"bytes"
	"io"
	"iter"
	"math"
	"os"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/transport/hook"
	"agent-guard/internal/words"
)

// Copilot leaves a hook running when the person ends the turn. Its transcript tells of Ctrl-C at once, and of Esc if
// the hook is an agent's. In a hook of the main loop Esc takes effect only once that has answered, and the one sign of
// it is that a key was pressed.

// typingPause is how long the keys must rest before a wait ends, so that a second Esc or a whole prompt has come.
const typingPause = time.Second

// watch is what a hook that waits has seen of the person.
type watch struct {
	// since is zero until the hook waits.
	since   tail
	aborted bool
	// pressed is nil if keys do not end the wait.
	pressed func() bool
	lastKey time.Time
}

// Pause implements hook.Pauser. A key ends only a wait that slows a call down, which may as well run early.
func (a *adapter) Pause(call *hook.Call, v guard.Verdict) error {
	notice := v.WaitNotice(guard.ToolGate)
	slowsCall := a.attended && a.event == beforeTool && notice != ""
	a.beginWatch(slowsCall)
	if slowsCall {
		line := progress(words.Prefix + notice)
		line["temporary"] = true
		call.Print(line)
	}
	return nil
}

func (a *adapter) beginWatch(endsAtKey bool) {
	a.watch = watch{since: a.tail()}
	if endsAtKey && a.attended && a.Agent == "" {
		a.watch.pressed = proc.WatchKeys(a.call.Owner.PID)
	}
}

// Interrupted implements hook.Watcher. Copilot itself ends the hooks of a background agent that is cancelled.
func (a *adapter) Interrupted(*hook.Call) bool {
	w := &a.watch
	if w.since.At != 0 && !a.detached {
		for l := range w.since.lines(a.transcriptPath()) {
			w.aborted = w.aborted || l.kind == "abort" && l.agent == ""
		}
	}
	if w.pressed != nil && w.pressed() {
		w.lastKey = time.Now()
	}
	return w.aborted || !w.lastKey.IsZero() && time.Since(w.lastKey) >= typingPause
}

// tail is the part of the transcript that follows a hook's start, for reading outside a transaction.
type tail struct {
	// At is that start, in Unix milliseconds. Earlier lines may still lie past Offset, since they are written late.
	At, Offset int64
}

func (a *adapter) tail() tail {
	t := tail{At: a.At}
	if info, err := os.Stat(a.transcriptPath()); err == nil {
		t.Offset = info.Size()
	}
	return t
}

// lines yields the whole lines that have been added, and moves past them.
func (t *tail) lines(path string) iter.Seq[line] {
	return func(yield func(line) bool) {
		file, err := os.Open(path)
		if err != nil {
			return
		}
		defer func() { _ = file.Close() }()
		added, _ := io.ReadAll(io.NewSectionReader(file, t.Offset, math.MaxInt64))
		for text := range bytes.Lines(added[:bytes.LastIndexByte(added, '\n')+1]) {
			t.Offset += int64(len(text))
			if l, fault := parseLine(bytes.TrimSpace(text)); fault == 0 && l.at() >= t.At && !yield(l) {
				return
			}
		}
	}
}
