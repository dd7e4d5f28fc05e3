package copilot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"strings"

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

// adapter translates one run of a hook.
type adapter struct {
	payload
	event, root string
	// start is the ticket of the agent that this call asks for.
	start string
}

type payload struct {
	// SessionID is the root session's only where there is no Agent.
	SessionID  string          `json:"sessionId"`
	Agent      string          `json:"agentId"`
	Parent     string          `json:"parentAgentId"`
	Transcript string          `json:"transcriptPath"`
	Dir        string          `json:"cwd"`
	Source     string          `json:"source"`
	Prompt     string          `json:"prompt"`
	Tool       string          `json:"toolName"`
	Args       json.RawMessage `json:"toolArgs"`
	Permission json.RawMessage `json:"toolInput"`
	Error      string          `json:"error"`
	Result     struct {
		Text string `json:"textResultForLlm"`
	} `json:"toolResult"`
}

func newAdapter() hook.Adapter { return &adapter{} }

// Parse implements hook.Adapter.
func (a *adapter) Parse(call *hook.Call) (bool, error) {
	if len(call.Args) != 1 || json.Unmarshal(call.Payload, &a.payload) != nil || a.SessionID == "" {
		return false, errors.New("it is not one of Copilot's")
	}
	a.event = call.Args[0]
	return a.event != permissionRequest, nil
}

// Session implements hook.Adapter. Only an agent's start tells its root session, which is kept for its other hooks.
func (a *adapter) Session(call *hook.Call) string {
	a.root = a.SessionID
	if a.Agent == "" {
		return a.root
	}
	memo := call.ProcessMemo()
	a.root = cmp.Or(memo.Get("root "+a.Agent), memo.Get("root "+a.Parent), a.Parent, a.SessionID)
	if a.Transcript != "" {
		a.root = filepath.Base(filepath.Dir(a.Transcript))
	}
	memo.Set("root "+a.Agent, a.root)
	return a.root
}

// Events implements hook.Adapter.
func (a *adapter) Events(call *hook.Call) []*guard.Event {
	events := a.follow(call.Memo)
	own := func(e guard.Event) {
		e.Loop = a.Agent
		events = append(events, &e)
	}
	switch a.event {
	case sessionStart:
		events = append([]*guard.Event{{Kind: guard.SessionStart}}, events...)
	case promptSubmitted:
		if a.Agent == "" {
			own(guard.Event{Kind: guard.PromptGate, Text: a.Prompt})
		}
	case beforeTool:
		own(guard.Event{Kind: guard.ToolGate, InferResponse: true, Ticket: a.callTicket(), Tool: a.Tool, Input: a.Args, Dir: a.Dir})
	case afterTool, afterFailure:
		own(guard.Event{Kind: guard.ToolResult, Ticket: a.callTicket(), Text: a.Error + a.Result.Text, Failed: a.event == afterFailure})
	case agentStop:
		own(guard.Event{Kind: guard.TurnEnd})
	case turnStop:
		if a.Agent == "" {
			own(guard.Event{Kind: guard.TurnEnd})
		}
	case sessionEnd:
		if a.Agent == "" {
			own(guard.Event{Kind: guard.SessionEnd})
		}
	}
	events = a.withStarts(call, events)
	// Only the transcript tells that a background agent has failed, and so freed the slot that this hook waits for.
	call.Meanwhile = func(memo *hook.Memo) []*guard.Event { return complete(call, a.follow(memo)) }
	return complete(call, events)
}

func complete(call *hook.Call, events []*guard.Event) []*guard.Event {
	watched := attended(call.Owner.PID)
	for _, e := range events {
		e.Attended = watched
		translate(e)
	}
	return events
}

// callTicket is the same before and after a call, which has no id.
func (a *adapter) callTicket() string { return a.checksum(a.Tool, string(a.Args)) }

func (a *adapter) checksum(parts ...string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(a.root+strings.Join(parts, "\x00"))))
}

// follow reports what the session's transcript has gained. It holds every loop, and is written late: the end
// of a process is therefore read when the session is resumed.
func (a *adapter) follow(memo *hook.Memo) (events []*guard.Event) {
	path := filepath.Join(sessionsDir(), filepath.Base(a.root), transcriptName)
	if a.event == sessionStart && a.Source == "resume" && !memo.Follows(path) {
		memo.Skip(path)
	}
	memo.Follow(path, nil, func(text []byte) {
		if l, fault := parseLine(text); fault == 0 {
			if e := l.report(); e != nil {
				events = append(events, e)
			}
		}
	})
	return events
}
