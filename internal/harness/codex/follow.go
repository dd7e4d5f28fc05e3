package codex

import (
	"cmp"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
)

// begin opens a session. Of what its transcript holds already, all that counts is who runs it now.
func (a *adapter) begin() {
	a.loop, a.session = loopMemory{}, sessionMemory{Headless: a.Transcript == ""}
	a.memo.Follow(a.Transcript, nil, func(data []byte) {
		if l, fault := parseLine(data); fault == 0 && l.kind == "session_meta" {
			a.session.Headless = l.headless()
		} else if fault == 0 && l.kind == "task_started" {
			a.readTrigger(l)
		}
	})
	a.add(guard.Event{Kind: guard.SessionStart})
}

// readTrigger learns who began a turn: a session may be resumed by another kind of client than began it.
func (a *adapter) readTrigger(l line) {
	if trigger := text(l.payload, "turn_attribution", "turn_trigger"); trigger != "" {
		a.session.Headless = trigger == "exec"
	}
}

// read takes in a line that the loop's transcript has gained.
func (a *adapter) read(data []byte) {
	l, fault := parseLine(data)
	switch {
	case fault != 0:
	case l.isOutput():
		if !a.loop.Responding {
			a.loop.Responding, a.loop.Fresh, a.loop.ReadStop, a.loop.SentStop = true, true, a.loop.SentStop, false
		}
	case l.kind == "function_call_output" || l.kind == "custom_tool_call_output":
		a.loop.SentStop = a.loop.SentStop || carriesStop(l.payload)
	case l.kind == "token_usage_record":
		a.readResponse(l)
	case l.kind == "token_count":
		a.readWindows(l)
	case l.kind == "item_completed":
		if item := field(l.payload, "item"); text(item, "type") == "SubAgentActivity" {
			a.readActivity(item)
		} else if itemFailed(item) {
			a.loop.Failed = append(a.loop.Failed, text(item, "id"))
		}
	case l.kind == "agent_message" && field(l.payload, "author") != nil:
		a.add(guard.Event{Kind: guard.PromptGate, Origin: guard.FromNotification, MidTurn: true, Text: text(l.payload, "author") + string(field(l.payload, "content"))})
	case l.failedTurn():
		// A turn that fails has no Stop hook.
		a.endTurn(l.lockedOut())
	}
}

func (a *adapter) readResponse(l line) {
	if text(l.payload, "thread_id") != cmp.Or(a.Agent, a.SessionID) {
		return
	}
	a.release()
	usage := readUsage(field(l.payload, "usage"))
	a.loop.Responding, a.loop.RespondedAt = false, transcript.Time(l.timestamp)
	if a.session.Billed {
		a.respond(&usage, text(l.payload, "model"))
	} else {
		// The guard takes a first response without windows for metered work, and Codex writes them after the calls.
		a.loop.Held = &usage
	}
}

// readWindows keeps a reading unless another loop has brought a newer one while this loop's calls ran.
func (a *adapter) readWindows(l line) {
	s := &a.session
	a.loop.Responding, s.Billed = false, true
	if windows := l.windows(); windows != nil && (a.loop.RespondedAt >= s.ReadAt || a.loop.RespondedAt == 0) {
		s.Windows, s.ReadAt, s.Reported = windows, max(s.ReadAt, a.loop.RespondedAt), false
		for _, e := range a.events {
			if e.Kind == guard.Response {
				e.Windows, s.Reported = windows, true
			}
		}
	}
	a.release()
}

func (a *adapter) release() {
	if a.loop.Held != nil {
		a.respond(a.loop.Held, "")
		a.loop.Held = nil
	}
}

func (a *adapter) respond(usage *guard.Usage, model string) {
	e := guard.Event{Kind: guard.Response, Usage: usage, Model: cmp.Or(model, a.Model)}
	if !a.session.Reported {
		e.Windows, a.session.Reported = a.session.Windows, true
	}
	a.add(e)
}
