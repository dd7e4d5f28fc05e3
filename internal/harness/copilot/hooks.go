package copilot

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/transport/hook"
)

// The events, by Copilot's names.
const (
	sessionStart      = "sessionStart"
	sessionEnd        = "sessionEnd"
	promptSubmitted   = "userPromptSubmitted"
	beforeTool        = "preToolUse"
	permissionRequest = "permissionRequest"
	afterTool         = "postToolUse"
	afterFailure      = "postToolUseFailure"
	agentStart        = "subagentStart"
	agentStop         = "subagentStop"
	turnStop          = "agentStop"
)

// adapter translates one run of a hook. Hooks tell of prompts and calls. Responses, compactions and the ends of agents
// that fail come from the transcript.
type adapter struct {
	payload
	call     *hook.Call
	event    string
	attended bool
	// root is the id of the root session.
	root string
	// startTicket is the ticket of the agent that this hook's call asks for, if it does.
	startTicket string
}

type payload struct {
	// SessionID is the root session's only where there is no Agent.
	SessionID string `json:"sessionId"`
	Agent     string `json:"agentId"`
	// Parent is the loop that started Agent: another agent, or the root session.
	Parent     string          `json:"parentAgentId"`
	Transcript string          `json:"transcriptPath"`
	Dir        string          `json:"cwd"`
	Prompt     string          `json:"prompt"`
	Tool       string          `json:"toolName"`
	Args       json.RawMessage `json:"toolArgs"`
	// Permission is the arguments of the call that asks for permission.
	Permission json.RawMessage `json:"toolInput"`
	Error      string          `json:"error"`
	Result     struct {
		Text string `json:"textResultForLlm"`
	} `json:"toolResult"`
}

func newAdapter() hook.Adapter { return &adapter{} }

// Parse implements hook.Adapter. A request for permission is answered from its payload alone.
func (a *adapter) Parse(call *hook.Call) (bool, error) {
	err := json.Unmarshal(call.Payload, &a.payload)
	if err != nil || len(call.Args) != 1 || a.SessionID == "" {
		return false, errors.New("it is not one of Copilot's")
	}
	a.call = call
	a.event = call.Args[0]
	if a.event == permissionRequest {
		return false, nil
	}
	a.attended = attended(call.Owner.PID)
	return true, nil
}

// Events implements hook.Adapter.
func (a *adapter) Events(call *hook.Call) []*guard.Event {
	var events []*guard.Event
	if a.event == sessionStart {
		events = append(events, &guard.Event{Kind: guard.SessionStart})
	}
	events = append(events, a.follow(call.Memo)...)
	if own := a.ownEvent(); own != nil {
		own.Loop = a.Agent
		events = append(events, own)
	}
	events = a.withStarts(events)
	// Only the transcript tells that a background agent has failed, and so freed the slot that this hook waits for.
	call.Meanwhile = func(memo *hook.Memo) []*guard.Event { return a.complete(a.follow(memo)) }
	return a.complete(events)
}

// ownEvent returns what the payload itself tells, or nil. An agent has hooks for its prompt and its turn, too.
func (a *adapter) ownEvent() *guard.Event {
	inMainLoop := a.Agent == ""
	switch {
	case a.event == promptSubmitted && inMainLoop:
		return &guard.Event{Kind: guard.PromptGate, Text: a.Prompt, Origin: a.promptOrigin()}
	case a.event == beforeTool:
		gate := &guard.Event{Kind: guard.ToolGate, Ticket: a.callTicket(), Tool: a.Tool, Input: a.Args, Dir: a.Dir}
		gate.InferResponse = true
		return gate
	case a.event == afterTool || a.event == afterFailure:
		output := a.Error + a.Result.Text
		return &guard.Event{Kind: guard.ToolResult, Ticket: a.callTicket(), Text: output, Failed: a.event == afterFailure}
	case a.event == agentStop || a.event == turnStop && inMainLoop:
		return &guard.Event{Kind: guard.TurnEnd}
	case a.event == sessionEnd && inMainLoop:
		return &guard.Event{Kind: guard.SessionEnd}
	}
	return nil
}

// promptOrigin tells the reason with which an agentStop hook blocked a turn's end, which arrives like any prompt. That
// is possible only in a process that runs a single prompt.
func (a *adapter) promptOrigin() guard.Origin {
	serves := func(arg string) bool { return arg == "--acp" || arg == "--server" || arg == "--headless" }
	if a.attended || slices.ContainsFunc(proc.Args(a.call.Owner.PID), serves) {
		return ""
	}
	memo := a.call.ProcessMemo()
	var prompted bool
	memo.Load("prompted", &prompted)
	if prompted {
		return guard.FromContinuation
	}
	memo.Store("prompted", true)
	return ""
}

func (a *adapter) complete(events []*guard.Event) []*guard.Event {
	for _, e := range events {
		e.Attended = a.attended
		translate(e)
	}
	return events
}

// callTicket is the same before and after a call, which has no id. The engine stores only a ticket's keyed digest.
func (a *adapter) callTicket() string { return a.checksum(a.Tool + "\x00" + string(a.Args)) }

// checksum has no key, so it must never go into a memo as it is.
func (a *adapter) checksum(text string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(a.root+text)))
}

// follow reports what the session's transcript has gained. It holds every loop, and is written late: the end
// of a process is therefore read when the session is resumed.
func (a *adapter) follow(memo *hook.Memo) (events []*guard.Event) {
	r := reader{&transcript.Feed{}}
	r.Path = filepath.Join(sessionsDir(), filepath.Base(a.root), transcriptName)
	// This passes over what a session spent before the guard came. In a new session it marks the start of a file that
	// may appear only after the last hook, so that a resume still counts it.
	if a.event == sessionStart && !memo.Follows(r.Path) {
		memo.Skip(r.Path)
	}
	report := func(e *guard.Event) { events = append(events, e) }
	r.Take = func(entry *transcript.Entry) {
		switch {
		case entry.Kind == transcript.Compacted:
			report(&guard.Event{Kind: guard.Compacted, Loop: entry.Loop, Automatic: entry.Automatic, Context: entry.Context})
		case entry.Kind == transcript.TurnEnded && entry.Failed && entry.Loop != "":
			report(&guard.Event{Kind: guard.TurnEnd, Loop: entry.Loop})
		}
	}
	r.Follow(memo, nil, r.read, report)
	return events
}
