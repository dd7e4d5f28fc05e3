package codex

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/transport/hook"
)

// adapter translates one run of a hook.
type adapter struct {
	payload
	memo   *hook.Memo
	events []*guard.Event
	// loop is what is remembered of the loop in which the hook runs, and session of them all.
	loop    loopMemory
	session sessionMemory
}

type payload struct {
	Event           string          `json:"hook_event_name"`
	SessionID       string          `json:"session_id"`
	Transcript      string          `json:"transcript_path"`
	AgentTranscript string          `json:"agent_transcript_path"`
	Dir             string          `json:"cwd"`
	Agent           string          `json:"agent_id"`
	Model           string          `json:"model"`
	Prompt          string          `json:"prompt"`
	Trigger         string          `json:"trigger"`
	Source          string          `json:"source"`
	Tool            string          `json:"tool_name"`
	Call            string          `json:"tool_use_id"`
	Input           json.RawMessage `json:"tool_input"`
	Output          json.RawMessage `json:"tool_response"`
}

func newAdapter() hook.Adapter { return &adapter{} }

// Parse implements hook.Adapter.
func (a *adapter) Parse(call *hook.Call) (bool, error) {
	if json.Unmarshal(call.Payload, &a.payload) != nil || a.SessionID == "" {
		return false, errors.New("it is not one of Codex's")
	}
	return true, nil
}

// Session implements hook.Adapter.
func (a *adapter) Session(*hook.Call) string { return a.SessionID }

// Events implements hook.Adapter.
func (a *adapter) Events(call *hook.Call) []*guard.Event {
	*a = adapter{payload: a.payload, memo: call.Memo}
	a.recall()
	defer a.remember()
	switch {
	case a.Event == "SessionStart" && a.Source != "compact":
		a.begin()
	case a.Event == "SubagentStart":
		a.agentBegins()
	default:
		a.memo.Follow(cmp.Or(a.AgentTranscript, a.Transcript), nil, a.read)
		a.translate()
	}
	for _, e := range a.events {
		e.Attended = !a.session.Headless
		translate(e)
	}
	return a.events
}

// add reports an event of the hook's own loop.
func (a *adapter) add(e guard.Event) {
	e.Loop = a.Agent
	a.events = append(a.events, &e)
}

func (a *adapter) translate() {
	switch a.Event {
	case "UserPromptSubmit":
		// An agent's prompt is its task, which has passed a gate already.
		if a.Agent == "" {
			a.add(guard.Event{Kind: guard.PromptGate, Text: a.Prompt})
		}
	case "PreToolUse":
		a.beforeCall()
	case "PostToolUse":
		a.afterCall()
	case "PreCompact":
		a.add(guard.Event{Kind: guard.CompactGate, Automatic: a.Trigger == "auto"})
	case "PostCompact":
		a.add(guard.Event{Kind: guard.Compacted, Automatic: a.Trigger == "auto"})
	case "SubagentStop", "Stop", "Interrupt":
		a.endSilentAgents()
		a.endTurn(false)
	case "SessionEnd":
		a.release()
		a.add(guard.Event{Kind: guard.SessionEnd})
	}
}

// beforeCall reports a request only with its first call. Some tools, such as the one that polls a running
// command, have no hook, and a response that used only those must not pass for one without progress.
func (a *adapter) beforeCall() {
	a.abandonStart()
	if a.loop.Fresh {
		a.endSilentAgents()
		a.failUnanswered()
		a.add(guard.Event{Kind: guard.RequestGate, Model: a.Model})
	}
	// Without a transcript, as with --ephemeral, nothing tells where a response begins.
	a.add(guard.Event{Kind: guard.ToolGate, InferResponse: a.Transcript == "", Ticket: a.Call, Tool: a.Tool, Input: a.Input, Dir: a.Dir})
	if a.Tool != shellTool {
		a.loop.Open = append(a.loop.Open, a.Call)
	}
	if spawns(a.Tool) || resumes(a.Tool) {
		a.agentGate()
	}
	a.loop.Fresh = false
}

func (a *adapter) afterCall() {
	var output string
	if json.Unmarshal(a.Output, &output) != nil {
		output = string(a.Output)
	}
	if a.Call == a.loop.Starting {
		a.started(&a.loop, cmp.Or(text([]byte(output), "agent_id"), a.target()))
	}
	take(&a.loop.Open, a.Call)
	a.add(guard.Event{Kind: guard.ToolResult, Ticket: a.Call, Text: withoutHeader(output), Failed: take(&a.loop.Failed, a.Call)})
}

// failUnanswered ends the last response's calls that got no PostToolUse, which is all that a tool's error comes to.
func (a *adapter) failUnanswered() {
	for _, call := range a.loop.Open {
		a.add(guard.Event{Kind: guard.ToolResult, Ticket: call, Failed: true})
	}
	a.loop.Open, a.loop.Failed = nil, nil
}

func (a *adapter) endTurn(lockedOut bool) {
	a.release()
	a.abandonStart()
	end := guard.Event{Kind: guard.TurnEnd, Failed: lockedOut, LockedOut: lockedOut}
	if lockedOut {
		end.Windows = a.session.Windows
	}
	a.add(end)
	a.loop = loopMemory{}
}

// Answer implements hook.Adapter. Codex discards an answer that has a field which its event does not take.
func (a *adapter) Answer(call *hook.Call, v guard.Verdict) any {
	answer, specific := map[string]any{}, map[string]any{"hookEventName": a.Event}
	switch {
	case v.Action == guard.Allow:
	case a.Event == "PreToolUse":
		specific["permissionDecision"], specific["permissionDecisionReason"] = "deny", v.Text
	case a.Event == "UserPromptSubmit":
		answer["decision"], answer["reason"] = "block", v.Text
	case a.Event == "PreCompact":
		answer["continue"], answer["stopReason"] = false, v.Text
	}
	if v.Note != "" && (a.Event == "UserPromptSubmit" || strings.HasSuffix(a.Event, "ToolUse")) {
		specific["additionalContext"] = v.Note
	}
	if len(specific) > 1 {
		answer["hookSpecificOutput"] = specific
	}
	if len(v.Notices) > 0 && a.Event != "SessionEnd" {
		answer["systemMessage"] = "agent-guard: " + strings.Join(v.Notices, " ")
	}
	if v.Action == guard.Stop && a.loop.ReadStop && a.session.Headless {
		interrupt(call.Owner)
	}
	if len(answer) == 0 {
		return nil
	}
	return answer
}
