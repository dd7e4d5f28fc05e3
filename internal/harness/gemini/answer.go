package gemini

import (
	"slices"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/transport/hook"
)

func joined(lines ...string) string { return strings.Join(without(lines, ""), "\n") }

// Remember implements hook.Rememberer. Nothing in the answer to a request reaches a model, so a note waits for the
// loop's next result, and an agent's refusal for the result of the call that started it.
func (a *adapter) Remember(c *hook.Call, v guard.Verdict) {
	s := loadState(c.Memo)
	defer s.save(c.Memo)
	switch l := s.loop(a.owner); {
	case l == nil:
	case a.event == "BeforeModel" && v.Action == guard.Refuse:
		l.Refusal, s.main().Note = v.Text, joined(s.main().Note, v.Note)
	case a.event == "BeforeModel":
		l.Admitted, l.Note = true, joined(l.Note, v.Note)
	case a.event == "BeforeTool" && v.Action == guard.Allow:
		l.Note = joined(l.Note, v.Note)
	case a.event == "BeforeTool":
		l.Running = slices.DeleteFunc(l.Running, func(c *call) bool { return c.Ticket == a.ticket })
		a.note, l.Note = l.Note, ""
	}
}

// Answer implements hook.Adapter.
func (a *adapter) Answer(_ *hook.Call, v guard.Verdict) any {
	answer, note := map[string]any{}, joined(a.note, v.Note)
	switch {
	case a.refusal != "":
		answer["decision"], answer["reason"] = "deny", a.refusal
	case v.Action == guard.Stop:
		answer["continue"], answer["stopReason"] = false, v.Text
	case v.Action != guard.Allow:
		answer["decision"], answer["reason"] = "deny", joined(v.Text, note)
	case note != "" && (a.event == "BeforeAgent" || a.event == "AfterTool"):
		answer["hookSpecificOutput"] = map[string]any{"hookEventName": a.event, "additionalContext": note}
	}
	if len(v.Notices) > 0 {
		answer["systemMessage"] = "agent-guard: " + strings.Join(v.Notices, " ")
	}
	if len(answer) == 0 {
		return nil
	}
	return answer
}
