package copilot

import (
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/transport/hook"
	"agent-guard/internal/words"
)

type object = map[string]any

// Answer implements hook.Adapter.
func (a *adapter) Answer(call *hook.Call, v guard.Verdict) any {
	for _, notice := range v.Notices {
		call.Print(progress(words.Prefix + notice))
	}
	if decision := a.decision(v); decision != nil {
		return decision
	}
	return nil
}

// progress is a line for the timeline, which Copilot shows while the hook still runs. Its terminal shows none of an
// agent's hook.
func progress(text string) object { return object{"type": "progress", "message": text} }

// decision returns nil to let the event go ahead as it is.
func (a *adapter) decision(v guard.Verdict) object {
	switch {
	case a.event == permissionRequest:
		return a.denyStopCommand()
	case a.watch.aborted:
		// Copilot would still send the first request of an agent that was held at its prompt.
		return a.refusal(words.Prefix + "the person ended this turn.")
	case v.Action == guard.Allow && v.Question != nil:
		answer := dialog(words.Prefix + v.Question.Text)
		if v.Note != "" {
			answer["additionalContext"] = v.Note
		}
		return answer
	case v.Action == guard.Allow && v.Note == "":
		return nil
	case v.Action == guard.Allow:
		return object{"additionalContext": v.Note}
	case a.stops(v):
		return a.carryOutStop(v)
	case a.event == promptSubmitted:
		return a.refusal(v.Text)
	}
	return a.refusal(strings.TrimSpace(v.Text + "\n" + v.Note))
}

func (a *adapter) refusal(text string) object {
	switch a.event {
	case promptSubmitted:
		return object{"decision": "block", "reason": text}
	case afterFailure:
		return object{"additionalContext": text}
	}
	return object{"permissionDecision": "deny", "permissionDecisionReason": text}
}

// dialog has Copilot ask whether the call may run.
func dialog(text string) object {
	return object{"permissionDecision": "ask", "permissionDecisionReason": text}
}
