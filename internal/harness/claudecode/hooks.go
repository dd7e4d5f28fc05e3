package claudecode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
	"agent-guard/internal/harness/hookjson"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
	"agent-guard/internal/transport/hook"
)

// adapter translates one run of a command hook, which guards Claude Code where mods do not run. Hooks tell of
// everything but responses, which come from the transcripts.
type adapter struct {
	hookjson.Payload
	// Error is what a call that failed has in place of an output.
	Error string `json:"error"`
}

func newAdapter() hook.Adapter { return &adapter{} }

// Parse implements hook.Adapter. It leaves a session to the mod where that runs, which has then marked its process.
func (a *adapter) Parse(call *hook.Call) (bool, error) {
	if os.Getenv("COPILOT_PROJECT_DIR") != "" {
		return false, fmt.Errorf("%w: Copilot CLI runs the hooks in a repository's .claude/settings.json; "+
			"use `agent-guard install copilot`", hook.ErrForeign)
	}
	if os.Getenv(config.ParentVariable) == call.Owner.Key() {
		return false, nil
	}
	if err := json.Unmarshal(call.Payload, a); err != nil || a.SessionID == "" {
		return false, errors.New("it is not one of Claude Code's")
	}
	return true, nil
}

// Session implements hook.Adapter.
func (a *adapter) Session(*hook.Call) string { return a.SessionID }

// Events implements hook.Adapter.
func (a *adapter) Events(call *hook.Call) []*guard.Event {
	events := append(a.newResponses(call.Memo), a.ownEvents()...)
	for _, e := range events {
		// The hook of an agent's start names that agent, and not the loop in which it happens.
		if e.Kind != guard.AgentStarted {
			e.Loop = a.Agent
		}
	}
	events = append(a.completedAgent(call.Memo), events...)
	attended := !isHeadless(os.Getenv("CLAUDE_CODE_ENTRYPOINT"))
	for _, e := range events {
		e.Attended = attended
		translate(e)
	}
	return events
}

// newResponses reports what the loop has spent since its last hook. What a session holds when it starts is not new.
func (a *adapter) newResponses(memo *hook.Memo) []*guard.Event {
	switch {
	case a.Event == "SessionStart" && (a.Source == "resume" || a.Source == "fork"):
		memo.Resume(a.Transcript)
		return nil
	case a.Event == "SessionStart" && a.Source != "compact":
		memo.Skip(a.Transcript)
		return nil
	case a.Agent != "":
		return readResponses(memo, agentTranscript(a.Transcript, a.Agent))
	}
	return readResponses(memo, a.Transcript)
}

// completedAgent reports the end of the agent whose result this hook brings, with any spend that is still unread.
// Its own last hook has said so already, unless that met a fault.
func (a *adapter) completedAgent(memo *hook.Memo) []*guard.Event {
	if !a.startsOneAgent() || jsonscan.Field(a.Output, "status").Text() != "completed" {
		return nil
	}
	agent := jsonscan.Field(a.Output, "agentId").Text()
	if agent == "" {
		return nil
	}
	events := readResponses(memo, agentTranscript(a.Transcript, agent))
	events = append(events, &guard.Event{Kind: guard.TurnEnd})
	for _, e := range events {
		e.Loop = agent
	}
	return events
}

func readResponses(memo *hook.Memo, path string) (events []*guard.Event) {
	r := &reader{Feed: &transcript.Feed{}}
	r.Path = path
	// The first release kept the id of the last response that it had counted here, and more of its lines may follow.
	counted, _, _ := strings.Cut(memo.Get("response "+r.Path), " ")
	read := func(line []byte) transcript.Fault {
		if counted != "" && bytes.Contains(line, []byte(`"`+counted+`"`)) {
			return 0
		}
		return r.read(line)
	}
	r.Follow(memo, &r.state, read, func(e *guard.Event) { events = append(events, e) })
	return events
}

// ownEvents returns what the payload itself tells.
func (a *adapter) ownEvents() []*guard.Event {
	switch a.Event {
	case "SessionStart":
		if a.Source == "compact" {
			// A hook cannot tell whether anybody asked for a compaction that has already happened.
			return []*guard.Event{{Kind: guard.Compacted}}
		}
		return []*guard.Event{{Kind: guard.SessionStart}}
	case "UserPromptSubmit":
		return []*guard.Event{{Kind: guard.PromptGate, Text: a.Prompt, Origin: originOfText(a.Prompt)}}
	case "PreToolUse":
		return a.beforeCall()
	case "PostToolUse", "PostToolUseFailure":
		return a.afterCall()
	case "SubagentStart":
		return []*guard.Event{{Kind: guard.AgentStarted, Agent: a.Agent}}
	case "SubagentStop", "Stop":
		return []*guard.Event{{Kind: guard.TurnEnd}}
	case "SessionEnd":
		return []*guard.Event{{Kind: guard.SessionEnd}}
	}
	return nil
}

// startsOneAgent is false for a workflow, whose agents are counted as they start.
func (a *adapter) startsOneAgent() bool { return a.Tool == "Agent" || a.Tool == "Task" }

func (a *adapter) agentTicket() string { return "agent " + a.Call }

func (a *adapter) beforeCall() []*guard.Event {
	gate := &guard.Event{Kind: guard.ToolGate, Ticket: a.Call, Tool: a.Tool, Input: a.Input, Dir: a.Dir}
	gate.InferResponse = true
	if !a.startsOneAgent() {
		return []*guard.Event{gate}
	}
	return []*guard.Event{gate, {Kind: guard.AgentGate, Ticket: a.agentTicket(), Call: a.Call}}
}

func (a *adapter) afterCall() []*guard.Event {
	failed := a.Event == "PostToolUseFailure"
	result := &guard.Event{Kind: guard.ToolResult, Ticket: a.Call, Text: a.Error + string(a.Output), Failed: failed}
	if !a.startsOneAgent() || a.Error == "" {
		return []*guard.Event{result}
	}
	// A start without an agent gives back its slot.
	return []*guard.Event{{Kind: guard.AgentStarted, Ticket: a.agentTicket()}, result}
}

// Answer implements hook.Adapter.
func (a *adapter) Answer(_ *hook.Call, v guard.Verdict) any {
	event := hookjson.Event{Name: a.Event, TakesNote: true}
	switch a.Event {
	case "PreToolUse":
		event.Halts = true
		event.DeniesCall = true
	case "UserPromptSubmit":
		event.Decision = "block"
	}
	return event.Answer(v)
}
