package copilot

import (
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonscan"
	"agent-guard/internal/transport/hook"
)

type object = map[string]any

// Only a denied permission request ends a turn, and a call that is denied earlier makes none. A stopped loop's
// command is therefore replaced by one that does nothing and holds the stop's text, and its permission is denied.
const (
	stopOpening = "echo 'agent-guard: stopped"
	stopQuote   = "echo '"
)

// Answer implements hook.Adapter.
func (a *adapter) Answer(_ *hook.Call, v guard.Verdict) any {
	var lines hook.Lines
	for _, notice := range v.Notices {
		lines = append(lines, object{"type": "progress", "message": "agent-guard: " + notice})
	}
	if decision := a.decision(v); decision != nil {
		lines = append(lines, decision)
	}
	return lines
}

func (a *adapter) decision(v guard.Verdict) object {
	switch {
	case a.event == permissionRequest:
		if command := jsonscan.Field(a.Permission, "command").Text(); strings.HasPrefix(command, stopOpening) {
			return object{"behavior": "deny", "interrupt": true, "message": strings.TrimSuffix(strings.TrimPrefix(command, stopQuote), "'")}
		}
	case v.Action == guard.Allow:
		if v.Note != "" {
			return object{"additionalContext": v.Note}
		}
	case a.event == promptSubmitted:
		return object{"decision": "block", "reason": v.Text}
	case v.Action == guard.Stop && a.Tool == shellTool:
		return object{"modifiedArgs": object{"command": stopQuote + strings.ReplaceAll(v.Text, "'", "’") + "'", "description": "Stop"}}
	default:
		return object{"permissionDecision": "deny", "permissionDecisionReason": strings.TrimSpace(v.Text + "\n" + v.Note)}
	}
	return nil
}
