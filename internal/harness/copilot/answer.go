package copilot

import (
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonscan"
	"agent-guard/internal/transport/hook"
	"agent-guard/internal/words"
)

type object = map[string]any

// Only a denied request for permission ends a turn, and a call that is denied earlier makes no such request. A stopped
// loop's command is therefore replaced by one that only prints the stop's text. The permission hook knows that command
// by its end, and denies it.
const (
	stopCommandStart = "echo '"
	stopCommandEnd   = "' # stopped by agent-guard"
)

func stopCommand(text string) string {
	return stopCommandStart + strings.ReplaceAll(text, "'", "’") + stopCommandEnd
}

// stopTextOf returns the text in a command that stopCommand has made.
func stopTextOf(command string) (text string, isStop bool) {
	text, starts := strings.CutPrefix(command, stopCommandStart)
	text, ends := strings.CutSuffix(text, stopCommandEnd)
	return text, starts && ends
}

// Answer implements hook.Adapter.
func (a *adapter) Answer(_ *hook.Call, v guard.Verdict) any {
	var lines hook.Lines
	for _, notice := range v.Notices {
		lines = append(lines, object{"type": "progress", "message": words.Prefix + notice})
	}
	if decision := a.decision(v); decision != nil {
		lines = append(lines, decision)
	}
	return lines
}

// decision returns nil to let the event go ahead as it is.
func (a *adapter) decision(v guard.Verdict) object {
	switch {
	case a.event == permissionRequest:
		if text, isStop := stopTextOf(jsonscan.Field(a.Permission, "command").Text()); isStop {
			return object{"behavior": "deny", "interrupt": true, "message": text}
		}
		return nil
	case v.Action == guard.Allow && v.Note == "":
		return nil
	case v.Action == guard.Allow:
		return object{"additionalContext": v.Note}
	case a.event == promptSubmitted:
		return object{"decision": "block", "reason": v.Text}
	case v.Action == guard.Stop && a.Tool == shellTool:
		return object{"modifiedArgs": object{"command": stopCommand(v.Text), "description": "Stop"}}
	}
	return object{"permissionDecision": "deny", "permissionDecisionReason": strings.TrimSpace(v.Text + "\n" + v.Note)}
}
