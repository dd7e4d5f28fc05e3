package copilot

import (
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonscan"
	"agent-guard/internal/words"
)

// A question is put in the dialog in which Copilot asks whether a call may run. No hook is told of the answer, and none
// follows a no, but the transcript has it.

// question is one that a loop's call has carried.
type question struct {
	// At is when that call's hook began, in Unix milliseconds.
	At int64
	// Call is the call's ticket, and Start that of its agent if it starts one.
	Call  string
	Start string `json:",omitempty"`
	// Dialog is Copilot's id of the dialog, once the transcript has told of it.
	Dialog string `json:",omitempty"`
}

// mayAsk reports whether a dialog would be shown, and is safe to say yes to. Autopilot denies one unseen.
func (a *adapter) mayAsk() bool {
	const key = "denials"
	if a.denials != nil {
		a.call.Memo.Store(key, *a.denials)
	}
	// A session that the guard joins in mid-turn may have any rule.
	denials := true
	a.call.Memo.Load(key, &denials)
	return !denials && !a.seen.Autopilot
}

func (a *adapter) rememberQuestion(v guard.Verdict) {
	if v.Action == guard.Allow && v.Question != nil {
		a.editLoop(a.Agent, func(l *loop) { l.Question = question{At: a.At, Call: a.callTicket(), Start: a.startTicket} })
	}
}

// reviewQuestion forgets a question of which the transcript has told nothing by its loop's next call, as when another
// hook denied the call that carried it.
func (a *adapter) reviewQuestion() {
	if a.event == beforeTool || a.event == agentStop {
		a.editLoop(a.Agent, func(l *loop) { l.Question = question{} })
	}
}

func (a *adapter) dialogOpened(opened line) {
	message := jsonscan.Field(opened.field("permissionRequest").Raw(), "hookMessage").Text()
	a.editLoop(opened.agent, func(l *loop) {
		if l.Question.At != 0 && opened.at() >= l.Question.At && strings.Contains(message, words.Prefix) {
			l.Question.Dialog = opened.field("requestId").Text()
		}
	})
}

// dialogClosed reports the answer, and the end of a call that will not run.
func (a *adapter) dialogClosed(closed line) []*guard.Event {
	id := closed.agent
	q := a.loop(id).Question
	if q.Dialog == "" || q.Dialog != closed.field("requestId").Text() {
		return nil
	}
	choice := choiceIn(closed.field("result").Raw())
	a.editLoop(id, func(l *loop) {
		l.Question = question{}
		// The model reads a no as it would a refusal.
		if choice == guard.No && q.Start == "" {
			l.Stop = stopGiven{At: closed.at()}
		}
	})
	events := []*guard.Event{{Kind: guard.Answered, Loop: id, Ticket: q.Call, Choice: choice}}
	if choice == guard.Yes {
		return events
	}
	if q.Start != "" {
		a.editStarts(func(s *starts) { events = append(events, s.withdraw(id, q.Start)...) })
	}
	return append(events, &guard.Event{Kind: guard.ToolResult, Loop: id, Ticket: q.Call})
}

// choiceIn reads a dialog's result. What the person types beside a no goes to the model.
func choiceIn(result []byte) guard.Choice {
	const denied = "denied-interactively-by-user"
	switch kind := jsonscan.Field(result, "kind").Text(); {
	case strings.HasPrefix(kind, "approved"):
		return guard.Yes
	case kind == denied && jsonscan.Field(result, "feedback").Text() != "":
		return guard.Typed
	case kind == denied:
		return guard.No
	case kind == "cancelled":
		return guard.Dismissed
	}
	return guard.Unavailable
}
