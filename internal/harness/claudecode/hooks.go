package claudecode

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
	"agent-guard/internal/transport/hook"
)

// Hooks guards Claude Code through command hooks, where mods do not run.
type Hooks struct{ payload payload }

type payload struct {
	Event      string          `json:"hook_event_name"`
	Session    string          `json:"session_id"`
	Transcript string          `json:"transcript_path"`
	Dir        string          `json:"cwd"`
	Agent      string          `json:"agent_id"`
	Prompt     string          `json:"prompt"`
	Trigger    string          `json:"trigger"`
	Source     string          `json:"source"`
	Tool       string          `json:"tool_name"`
	Call       string          `json:"tool_use_id"`
	Input      json.RawMessage `json:"tool_input"`
	Output     json.RawMessage `json:"tool_response"`
	Error      string          `json:"error"`
}

func newAdapter() hook.Adapter { return &Hooks{} }

// Parse implements hook.Adapter. It leaves a session to the mod where that runs, which has then marked its process.
func (h *Hooks) Parse(call *hook.Call) (bool, error) {
	if os.Getenv("COPILOT_PROJECT_DIR") != "" {
		return false, fmt.Errorf("%w: Copilot CLI runs the hooks in a repository's .claude/settings.json; use `agent-guard install copilot`", hook.ErrForeign)
	} else if os.Getenv(config.ParentVariable) == call.Owner.Process.Key() {
		return false, nil
	}
	if json.Unmarshal(call.Payload, &h.payload) != nil || h.payload.Session == "" {
		return false, errors.New("it is not one of Claude Code's")
	}
	return true, nil
}

// Session implements hook.Adapter.
func (h *Hooks) Session(*hook.Call) string { return h.payload.Session }

// Events implements hook.Adapter.
func (h *Hooks) Events(call *hook.Call) []*guard.Event {
	p := h.payload
	var events []*guard.Event
	add := func(e guard.Event) {
		e.Loop, e.Attended = cmp.Or(e.Loop, p.Agent), !strings.HasPrefix(os.Getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk")
		if e.Kind == guard.AgentStarted {
			e.Loop = ""
		}
		translate(&e)
		events = append(events, &e)
	}
	if p.Event == "SessionStart" {
		call.Memo.Skip(p.Transcript)
	} else if p.Agent == "" {
		follow(call.Memo, p.Transcript, add)
	} else {
		follow(call.Memo, filepath.Join(strings.TrimSuffix(p.Transcript, ".jsonl"), "subagents", "agent-"+filepath.Base(p.Agent)+".jsonl"), add)
	}
	starts := slices.Contains([]string{"Agent", "Task"}, p.Tool)
	switch p.Event {
	case "SessionStart":
		// A hook cannot tell whether anybody asked for a compaction that has already happened.
		add(guard.Event{Kind: map[bool]guard.Kind{true: guard.Compacted, false: guard.SessionStart}[p.Source == "compact"]})
	case "UserPromptSubmit":
		add(guard.Event{Kind: guard.PromptGate, Text: p.Prompt, Origin: map[bool]guard.Origin{true: "task-notification", false: "sdk"}[strings.HasPrefix(p.Prompt, "<task-notification>")]})
	case "PreToolUse":
		if add(guard.Event{Kind: guard.ToolGate, InferResponse: true, Ticket: p.Call, Tool: p.Tool, Input: p.Input, Dir: p.Dir}); starts {
			add(guard.Event{Kind: guard.AgentGate, Ticket: "agent " + p.Call, Call: p.Call})
		}
	case "PostToolUse", "PostToolUseFailure":
		if starts && p.Error != "" {
			add(guard.Event{Kind: guard.AgentStarted, Ticket: "agent " + p.Call})
		}
		add(guard.Event{Kind: guard.ToolResult, Ticket: p.Call, Text: p.Error + string(p.Output), Failed: p.Event != "PostToolUse"})
	case "SubagentStart":
		add(guard.Event{Kind: guard.AgentStarted, Agent: p.Agent})
	case "SubagentStop", "Stop":
		add(guard.Event{Kind: guard.TurnEnd})
	case "SessionEnd":
		add(guard.Event{Kind: guard.SessionEnd})
	}
	return events
}

// follow reports the responses that a transcript has gained. A response's later lines only add to its output.
func follow(memo *hook.Memo, path string, add func(guard.Event)) {
	var l line
	memo.Follow(path, nil, func(text []byte) {
		if l.parse(text, false) != 0 || !l.hasUsage || l.local || l.isError || l.wrapped {
			return
		}
		var id string
		var output int64
		_, _ = fmt.Sscan(memo.Get("response "+path), &id, &output)
		e := guard.Event{Kind: guard.Response, Model: string(l.model), Usage: new(l.usage)}
		if e.Continues = id == string(l.id); e.Continues {
			e.Usage = &guard.Usage{Output: max(0, l.usage.Output-output)}
		}
		memo.Set("response "+path, fmt.Sprint(string(l.id), " ", l.usage.Output))
		if e.Usage.Tokens() > 0 {
			add(e)
		}
	})
}

// Answer implements hook.Adapter.
func (h *Hooks) Answer(_ *hook.Call, v guard.Verdict) any {
	answer, specific := map[string]any{}, map[string]any{"hookEventName": h.payload.Event}
	switch v.Action {
	case guard.Stop:
		answer["continue"], answer["stopReason"] = false, v.Text
		fallthrough
	case guard.Refuse:
		specific["permissionDecision"], specific["permissionDecisionReason"] = "deny", v.Text
	case guard.Drop:
		answer["decision"], answer["reason"] = "block", v.Text
	}
	if v.Note != "" {
		specific["additionalContext"] = v.Note
	}
	if len(specific) > 1 {
		answer["hookSpecificOutput"] = specific
	}
	if len(v.Notices) > 0 {
		answer["systemMessage"] = "agent-guard: " + strings.Join(v.Notices, " ")
	}
	if len(answer) == 0 {
		return nil
	}
	return answer
}
