package gemini

import (
	"slices"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/hookjson"
	"agent-guard/internal/transport/hook"
	"agent-guard/internal/words"
)

// joinLines leaves out those that are empty.
func joinLines(lines ...string) string { return strings.Join(without(lines, ""), "\n") }

// Remember implements hook.Rememberer. Nothing in the answer to a request reaches a model, so a note waits for the
// loop's next result, and an agent's refusal for the result of the call that started it.
func (a *adapter) Remember(c *hook.Call, v guard.Verdict) {
	s := loadSession(c)
	l := s.loopOf(a.loopID)
	switch {
	case l == nil:
	case a.event == "BeforeModel" && v.Action == guard.Refuse:
		l.Refusal = v.Text
		s.main().Note = joinLines(s.main().Note, v.Note)
	case a.event == "BeforeModel":
		l.Admitted = true
		l.Note = joinLines(l.Note, v.Note)
	case a.event == "BeforeTool" && v.Action == guard.Allow:
		l.Note = joinLines(l.Note, v.Note)
		if c := bestMatch(l.Running, func(c *call) bool { return c.Ticket == a.ticket }); c != nil {
			c.Asks = v.Question != nil
		}
	case a.event == "BeforeTool":
		// A call that is refused has no result, so the note goes with the refusal.
		l.Running = slices.DeleteFunc(l.Running, func(c *call) bool { return c.Ticket == a.ticket })
		a.note = l.Note
		l.Note = ""
	default:
		return
	}
	s.save(c)
}

// Answer implements hook.Adapter.
func (a *adapter) Answer(_ *hook.Call, v guard.Verdict) any {
	v.Note = joinLines(a.note, v.Note)
	if a.event == "BeforeAgent" {
		v.Notices = append(v.Notices, seatbeltNotices()...)
	}
	switch {
	case a.watch.cancelled:
		v = guard.Verdict{Action: guard.Stop, Text: words.Prefix + "the wait was cancelled, and nothing was sent."}
	case v.Question != nil:
		return askAnswer(v)
	case a.refusal != "":
		v.Action = guard.Refuse
		v.Text = a.refusal
	case v.Action != guard.Allow && v.Action != guard.Stop:
		v.Text = joinLines(v.Text, v.Note)
	}
	if v.Action == guard.Drop && len(v.Notices) > 0 {
		// The client shows a message for the person in place of the reason.
		v.Notices = slices.Concat([]string{strings.TrimPrefix(v.Text, words.Prefix)}, v.Notices)
	}
	takesNote := v.Action == guard.Allow && (a.event == "BeforeAgent" || a.event == "AfterTool")
	return hookjson.Event{Name: a.event, Halts: true, Decision: "deny", TakesNote: takesNote}.Answer(v)
}
