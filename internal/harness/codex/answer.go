package codex

import (
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/hookjson"
	"agent-guard/internal/transport/hook"
)

// Answer implements hook.Adapter.
func (a *adapter) Answer(call *hook.Call, v guard.Verdict) any {
	event := hookjson.Event{Name: a.Event}
	var more []string
	switch a.Event {
	case "UserPromptSubmit":
		event.Decision = "block"
		event.TakesNote = true
	case "PreToolUse":
		event.DeniesCall = true
		event.TakesNote = true
		if v.Action == guard.Stop && a.loop != nil {
			more = a.stopLoop(call, v)
		}
	case "PostToolUse":
		event.TakesNote = true
	case "PreCompact":
		event.Halts = true
	case "Stop":
		if v.Action != guard.Allow && a.inGoal {
			more = a.stopGoal(call)
		}
	case "Interrupt":
		more = a.parting
	case "SessionEnd":
		event.Silent = true
	}
	v.Notices = slices.Concat(v.Notices, more)
	return event.Answer(v)
}
