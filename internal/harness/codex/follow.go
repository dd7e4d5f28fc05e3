package codex

import (
	"cmp"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
)

// readNew reads the lines that a transcript has gained, and returns the reader with what it has learnt.
func (a *adapter) readNew(path string, take func(*transcript.Entry), respond func(*guard.Event)) *reader {
	r := &reader{Feed: &transcript.Feed{File: transcript.File{Path: path}, Take: take}}
	// Without the file's first line nothing tells whether a running total repeats a record that has been counted.
	r.state.HasRecords = true
	r.Follow(a.call.Memo, &r.state, r.read, respond)
	return r
}

// passOver reads the lines that a transcript holds when its loop begins, which report nothing.
func (a *adapter) passOver(path string) transcript.About {
	return a.readNew(path, nil, func(*guard.Event) {}).About
}

// follow reports what a loop's transcript has gained.
func (a *adapter) follow(l *loop, path string) {
	take := func(entry *transcript.Entry) { a.takeEntry(l, entry) }
	r := a.readNew(path, take, func(e *guard.Event) { a.takeResponse(l, e) })
	if l.id == "" {
		a.inGoal = r.state.InGoal
	}
}

func (a *adapter) takeEntry(l *loop, entry *transcript.Entry) {
	switch entry.Kind {
	case transcript.Responding:
		l.UnreportedRequest = true
		l.StopRead = l.StopRead || l.StopSent
		l.StopSent = false
	case transcript.Returned:
		l.StopSent = l.StopSent || l.StopGiven
		l.StopGiven = false
		if entry.Failed {
			l.Failed.add(entry.Call.ID)
		}
	case transcript.PlanRead:
		a.takeWindows(l, entry.Windows)
	case transcript.Spawned:
		a.takeSpawn(l, entry)
	case transcript.Prompted:
		prompt := guard.Event{Kind: guard.PromptGate, Origin: entry.Origin, MidTurn: entry.MidTurn, Text: entry.Text}
		if entry.Text == goalCommand {
			// Its request has been sent already.
			prompt.MidTurn = true
			prompt.NoReply = true
		}
		a.add(l, prompt)
	case transcript.TurnEnded:
		// A turn that fails has no Stop hook.
		if entry.Failed {
			a.endTurn(l, entry.LockedOut)
		}
	}
}

// takeResponse holds back a session's first response until its plan windows are known. The guard would take one
// without windows for metered work, and Codex writes them only after the response's calls.
func (a *adapter) takeResponse(l *loop, response *guard.Event) {
	a.releaseResponse(l)
	l.RespondedAt = max(0, response.At.UnixMilli())
	if a.session.BillingKnown || response.Continues {
		a.addResponse(l, *response)
	} else {
		l.Held = response.Usage
		l.HeldModel = response.Model
	}
}

// releaseResponse reports the response that was held back, if there is one.
func (a *adapter) releaseResponse(l *loop) {
	if l.Held == nil {
		return
	}
	response := guard.Event{Kind: guard.Response, Usage: l.Held, Model: l.HeldModel}
	if l.RespondedAt > 0 {
		response.At = time.UnixMilli(l.RespondedAt)
	}
	l.Held = nil
	l.HeldModel = ""
	a.addResponse(l, response)
}

// addResponse reports a response, with the newest plan reading if none has carried that yet.
func (a *adapter) addResponse(l *loop, response guard.Event) {
	response.Model = cmp.Or(response.Model, a.Model)
	if !a.session.WindowsReported {
		response.Windows = a.session.Windows
		a.session.WindowsReported = true
	}
	a.add(l, response)
}

// takeWindows keeps a plan reading, unless another loop has brought a newer one while this loop's calls ran.
func (a *adapter) takeWindows(l *loop, windows []guard.Window) {
	s := &a.session
	s.BillingKnown = true
	outdated := l.RespondedAt != 0 && l.RespondedAt < s.WindowsAt
	if windows != nil && !outdated {
		s.Windows = windows
		s.WindowsAt = max(s.WindowsAt, l.RespondedAt)
		s.WindowsReported = false
		for _, e := range a.events {
			if e.Kind == guard.Response {
				e.Windows = windows
				s.WindowsReported = true
			}
		}
	}
	a.releaseResponse(l)
}
