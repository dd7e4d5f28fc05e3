package copilot

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/guard"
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
	// denials is what hasDenials says, in the hooks that look: those that begin a session or a turn.
	denials *bool
	// detached means that the hook's agent outlives the main loop's turn.
	detached bool
	// stop is what the hook's loop has been told of its stop, this hook included.
	stop  stopGiven
	watch watch
	seen  seen
	// begun is when the hook read its payload.
	begun time.Time
}

type payload struct {
	// SessionID is the root session's only where there is no Agent.
	SessionID string `json:"sessionId"`
	Agent     string `json:"agentId"`
	// Parent is the loop that started Agent: another agent, or the root session.
	Parent string `json:"parentAgentId"`
	// At is when the hook was called, in Unix milliseconds.
	At         int64           `json:"timestamp"`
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
	a.begun = time.Now()
	a.event = call.Args[0]
	if a.event == permissionRequest {
		return false, nil
	}
	a.attended = attended(call.Owner.PID)
	if a.attended && a.Agent == "" && (a.event == sessionStart || a.event == promptSubmitted) {
		a.denials = new(hasDenials(call.Owner.PID, a.Dir))
	}
	return true, nil
}

// Events implements hook.Adapter.
func (a *adapter) Events(call *hook.Call) []*guard.Event {
	events := a.follow(call.Memo)
	call.Early = a.awaitsTranscript()
	if call.Early {
		return a.complete(events)
	}
	call.Lacks.Dialog = !a.mayAsk()
	if a.event == sessionStart {
		events = slices.Insert(events, 0, &guard.Event{Kind: guard.SessionStart})
	}
	if a.isGarbledCall() {
		events = append(events, a.toolGate())
	}
	if own := a.ownEvent(); own != nil {
		own.Loop = a.Agent
		events = append(events, own)
	}
	a.reviewStop()
	a.reviewQuestion()
	events = a.withStarts(events)
	if a.event == beforeTool {
		events[len(events)-1].Can.Ask = true
	}
	// Only the transcript tells that a background agent has failed, or a dialog has closed, which may end a wait.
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
		return a.toolGate()
	case a.event == afterTool || a.event == afterFailure:
		return &guard.Event{
			Kind: guard.ToolResult, Ticket: a.callTicket(), Text: a.Error + a.Result.Text,
			Failed: a.event == afterFailure, Ran: true,
		}
	case a.event == agentStop || a.event == turnStop && inMainLoop:
		return &guard.Event{Kind: guard.TurnEnd}
	case a.event == sessionEnd && inMainLoop:
		return &guard.Event{Kind: guard.SessionEnd}
	}
	return nil
}

func (a *adapter) toolGate() *guard.Event {
	return &guard.Event{
		Kind: guard.ToolGate, Loop: a.Agent, Ticket: a.callTicket(), Tool: a.Tool, Input: a.Args, Dir: a.Dir,
		InferResponse: !a.followsRefusedCall(),
	}
}

// isGarbledCall reports whether the hook tells of a call whose arguments were not JSON, as when the response was cut
// short. Such a call has had no hook before.
func (a *adapter) isGarbledCall() bool {
	return a.event == afterFailure && string(a.Args) == "{}" && strings.Contains(a.Error, "JSON")
}

// promptOrigin tells the reason with which an agentStop hook blocked a turn's end, which arrives like any prompt. That
// is possible only in a process that runs a single prompt.
func (a *adapter) promptOrigin() guard.Origin {
	if !a.runsOnePrompt() {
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

// runsOnePrompt reports whether the process ends with its turn, and has no other session.
func (a *adapter) runsOnePrompt() bool { return !a.attended && !hasFlag(a.call.Owner.PID, serverFlags) }

func (a *adapter) complete(events []*guard.Event) []*guard.Event {
	for _, e := range events {
		e.Attended = a.attended
		translate(e)
	}
	return events
}

// Remember implements hook.Rememberer.
func (a *adapter) Remember(_ *hook.Call, v guard.Verdict) {
	a.forgetRefusedStart(v)
	a.rememberRefusal(v)
	a.rememberStop(v)
	a.rememberQuestion(v)
}

// callTicket is the same before and after a call, which has no id.
func (a *adapter) callTicket() string { return a.digest(a.Tool + "\x00" + string(a.Args)) }

// digest is keyed, and may go into a memo.
func (a *adapter) digest(text string) string { return a.call.Fingerprint(a.checksum(text)) }

// checksum has no key, so it must never go into a memo as it is.
func (a *adapter) checksum(text string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(a.root+text)))
}
