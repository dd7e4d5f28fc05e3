package copilot

import (
	"path/filepath"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/transport/hook"
)

// longestLag bounds a wait for the transcript, which Copilot writes once it has had no event for a moment.
const longestLag = 2 * time.Second

// seen is what the transcript has told so far. It is kept with the cursor.
type seen struct {
	// HookAt is when the latest hook began, in Unix milliseconds.
	HookAt    int64
	Autopilot bool
}

func (a *adapter) transcriptPath() string {
	return filepath.Join(sessionsDir(), filepath.Base(a.root), transcriptName)
}

// follow reports what the session's transcript has gained. It holds every loop, and is written late: the end
// of a process is therefore read when the session is resumed.
func (a *adapter) follow(memo *hook.Memo) (events []*guard.Event) {
	r := reader{Feed: &transcript.Feed{}}
	r.Path = a.transcriptPath()
	// This passes over what a session spent before the guard came. In a new session it marks the start of a file that
	// may appear only after the last hook, so that a resume still counts it.
	if a.event == sessionStart && !memo.Follows(r.Path) {
		memo.Skip(r.Path)
	}
	report := func(e *guard.Event) { events = append(events, e) }
	r.Take = func(entry *transcript.Entry) {
		switch {
		case entry.Kind == transcript.Compacted:
			report(&guard.Event{Kind: guard.Compacted, Loop: entry.Loop, Automatic: entry.Automatic, Context: entry.Context})
		case entry.Kind == transcript.TurnEnded && entry.Failed && entry.Loop != "":
			report(&guard.Event{Kind: guard.TurnEnd, Loop: entry.Loop})
		}
	}
	r.notice = func(l line) { events = append(events, a.notice(l)...) }
	a.seen = seen{}
	r.Follow(memo, &a.seen, r.read, func(response *guard.Event) {
		if !response.Continues {
			a.forgetLostStarts(response)
		}
		report(response)
	})
	return events
}

// notice takes in what only a hook needs of a line.
func (a *adapter) notice(l line) []*guard.Event {
	const autopilot = "autopilot"
	switch {
	case l.kind == "hook.start":
		a.seen.HookAt = max(a.seen.HookAt, l.at())
	case l.kind == "session.mode_changed" && l.agent == "":
		a.seen.Autopilot = l.field("newMode").Text() == autopilot
	case l.kind == "user.message" && l.agent == "" && l.field("source").Text() == "":
		// A resumed session may begin in another mode, with no change to tell of it.
		a.seen.Autopilot = l.field("agentMode").Text() == autopilot
	case l.kind == "assistant.message":
		a.editLoop(l.agent, func(own *loop) {
			if own.Stop.At != 0 && l.at() > own.Stop.At {
				own.Stop.Responses++
				own.Stop.Calls = 0
			}
			if l.at() > own.RefusedAt {
				own.RefusedAt = 0
			}
			if a.attended {
				own.FanOut = fanOutOf(l)
			}
		})
	case l.kind == "permission.requested":
		a.dialogOpened(l)
	case l.kind == "permission.completed":
		return a.dialogClosed(l)
	}
	return nil
}

// awaitsTranscript reports whether a call is better judged once the transcript has caught up with its hook. That takes
// a tenth of a second, so only the rare call waits whose verdict turns on it.
func (a *adapter) awaitsTranscript() bool {
	isCall := a.event == beforeTool || a.isGarbledCall()
	if !isCall || a.seen.HookAt >= a.At || time.Since(a.begun) > longestLag {
		return false
	}
	own := a.loop(a.Agent)
	beginsFanOut := a.attended && a.Tool == agentTool && own.FanOut.Left == 0
	return beginsFanOut || own.Question.At != 0 || own.RefusedAt != 0 || own.Stop.At != 0 && a.Tool != shellTool
}
