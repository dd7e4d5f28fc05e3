// Package hookjson is the format of Claude Code's command hooks, which other harnesses have taken up with differences.
package hookjson

import (
	"encoding/json"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/words"
)

// Payload is what a hook reads. Each event has only some of the fields.
type Payload struct {
	Event      string `json:"hook_event_name"`
	SessionID  string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Dir        string `json:"cwd"`
	// Agent is empty in the main loop.
	Agent  string `json:"agent_id"`
	Prompt string `json:"prompt"`
	// Source says why a session starts.
	Source string          `json:"source"`
	Tool   string          `json:"tool_name"`
	Call   string          `json:"tool_use_id"`
	Input  json.RawMessage `json:"tool_input"`
	Output json.RawMessage `json:"tool_response"`
}

// Event says what a harness accepts in the answer to one of its events. Some discard an answer that holds anything
// else, and go ahead.
type Event struct {
	Name string
	// Halts means that "continue": false ends the turn.
	Halts bool
	// DeniesCall means that "permissionDecision" keeps a tool from running.
	DeniesCall bool
	// Decision is the value of "decision" that holds the event back, if there is one.
	Decision string
	// TakesNote means that "additionalContext" reaches the model.
	TakesNote bool
	// Silent means that not even "systemMessage", which is for the person, is accepted.
	Silent bool
}

type answer struct {
	Continue      *bool    `json:"continue,omitempty"`
	Decision      string   `json:"decision,omitempty"`
	Specific      specific `json:"hookSpecificOutput,omitzero"`
	Reason        string   `json:"reason,omitempty"`
	StopReason    string   `json:"stopReason,omitempty"`
	SystemMessage string   `json:"systemMessage,omitempty"`
}

type specific struct {
	Note             string `json:"additionalContext,omitempty"`
	Event            string `json:"hookEventName"`
	Permission       string `json:"permissionDecision,omitempty"`
	PermissionReason string `json:"permissionDecisionReason,omitempty"`
}

// Answer returns the JSON value for a verdict, or nil if there is nothing to say.
func (e Event) Answer(v guard.Verdict) any {
	var a answer
	if v.Action != guard.Allow {
		a = e.holdBack(v)
	}
	if e.TakesNote {
		a.Specific.Note = v.Note
	}
	if a.Specific != (specific{}) {
		a.Specific.Event = e.Name
	}
	if len(v.Notices) > 0 && !e.Silent {
		a.SystemMessage = words.Prefix + strings.Join(v.Notices, " ")
	}
	if a == (answer{}) {
		return nil
	}
	return a
}

// holdBack ends the turn for a stop, and for any other verdict only if the event has no milder way.
func (e Event) holdBack(v guard.Verdict) (a answer) {
	hasMilderWay := e.DeniesCall || e.Decision != ""
	if e.Halts && (v.Action == guard.Stop || !hasMilderWay) {
		a.Continue = new(false)
		a.StopReason = v.Text
	} else if e.Decision != "" {
		a.Decision = e.Decision
		a.Reason = v.Text
	}
	if e.DeniesCall {
		a.Specific.Permission = "deny"
		a.Specific.PermissionReason = v.Text
	}
	return a
}
