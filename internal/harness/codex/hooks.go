package codex

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"sync/atomic"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/hookjson"
	"agent-guard/internal/transport/hook"
)

// adapter translates one run of a hook. Hooks tell of prompts, calls and compactions. Responses, plan windows, exit
// codes and the ends of failed turns come from the transcripts: see follow.go.
type adapter struct {
	payload
	memory
	// loop is the one in which the hook runs.
	loop   *loop
	events []*guard.Event
	// inGoal means that Codex will begin another turn of the main loop by itself.
	inGoal bool
	// parting is the loop's Parting, which outlives the end of its turn here.
	parting []string
	// fanOut is the models of the agents that the call's response starts, where a person may be asked about them.
	fanOut []string
	// lifeline keeps a pause going. It is never closed, and must outlive any collection of garbage.
	lifeline      io.Closer
	openQuestions atomic.Int32
}

type payload struct {
	hookjson.Payload
	// AgentTranscript is set at an agent's end, where Transcript is its parent's.
	AgentTranscript string `json:"agent_transcript_path"`
	Model           string `json:"model"`
	Turn            string `json:"turn_id"`
	Permissions     string `json:"permission_mode"`
	// Trigger says who began a compaction.
	Trigger string `json:"trigger"`
}

func newAdapter() hook.Adapter { return &adapter{} }

// Parse implements hook.Adapter.
func (a *adapter) Parse(call *hook.Call) (bool, error) {
	if err := json.Unmarshal(call.Payload, &a.payload); err != nil || a.SessionID == "" {
		return false, errors.New("it is not one of Codex's")
	}
	call.Lacks.Dialog = !a.canAsk(call)
	if !call.Lacks.Dialog && a.Event == "PreToolUse" && spawns(a.Tool) {
		a.fanOut = a.awaitFanOut(call)
	}
	return true, nil
}

// Session implements hook.Adapter.
func (a *adapter) Session(*hook.Call) string { return a.SessionID }

// Events implements hook.Adapter.
func (a *adapter) Events(call *hook.Call) []*guard.Event {
	a.memory = loadMemory(call)
	a.loop = a.loopOf(a.Agent)
	a.events = nil
	a.parting = a.loop.Parting
	switch {
	case a.Event == "SessionStart" && a.Source != "compact":
		a.beginSession()
	case a.Event == "SubagentStart":
		a.beginAgent()
	default:
		a.follow(a.loop, cmp.Or(a.AgentTranscript, a.Transcript))
		a.addOwnEvents()
	}
	a.save()
	for _, e := range a.events {
		e.Attended = !a.session.Headless
		translate(e)
		e.Can = guard.Abilities{Hold: call.InDaemon || a.pausesByDialog(call), Close: true}
	}
	return a.events
}

// add reports an event of a loop.
func (a *adapter) add(l *loop, e guard.Event) {
	e.Loop = l.id
	a.events = append(a.events, &e)
}

// beginSession opens a session. Of what its transcript holds already, all that counts is who runs it now.
func (a *adapter) beginSession() {
	about := a.passOver(a.Transcript)
	*a.loop = loop{id: a.Agent}
	a.session = session{Headless: a.Transcript == "" || about.Unattended}
	a.add(a.loop, guard.Event{Kind: guard.SessionStart})
}

// addOwnEvents reports what the payload itself tells.
func (a *adapter) addOwnEvents() {
	switch a.Event {
	case "UserPromptSubmit":
		// An agent's prompt is its task, which has passed a gate already.
		if a.Agent == "" {
			a.add(a.loop, guard.Event{Kind: guard.PromptGate, Text: a.Prompt, Model: a.Model})
		}
	case "PreToolUse":
		a.beforeCall()
	case "PostToolUse":
		a.afterCall()
	case "PreCompact":
		a.add(a.loop, guard.Event{Kind: guard.CompactGate, Automatic: a.Trigger == "auto"})
	case "PostCompact":
		a.add(a.loop, guard.Event{Kind: guard.Compacted, Automatic: a.Trigger == "auto"})
	case "SubagentStop", "Stop", "Interrupt":
		a.endSilentAgents()
		a.endTurn(a.loop, false)
		// A goal's next turn has no hook of its own.
		if a.Event == "Stop" && a.inGoal {
			a.add(a.loop, guard.Event{Kind: guard.PromptGate, Text: goalContinuation, Model: a.Model})
		}
	case "SessionEnd":
		a.releaseResponse(a.loop)
		a.add(a.loop, guard.Event{Kind: guard.SessionEnd})
	}
}

// beforeCall reports a request only with its first call. Some tools, such as the one that polls a running
// command, have no hook, and a response that used only those must not pass for one without progress.
func (a *adapter) beforeCall() {
	l := a.loop
	a.abandonStart(l)
	if l.UnreportedRequest {
		l.UnreportedRequest = false
		a.endSilentAgents()
		a.failOpenCalls()
		a.add(l, guard.Event{Kind: guard.RequestGate, Model: a.Model})
	}
	gate := guard.Event{Kind: guard.ToolGate, Ticket: a.Call, Tool: a.Tool, Input: a.Input, Dir: a.Dir}
	// Without a transcript, as with --ephemeral, nothing tells where a response begins.
	gate.InferResponse = a.Transcript == ""
	a.add(l, gate)
	if a.Tool != shellTool {
		l.Open.add(a.Call)
	}
	if spawns(a.Tool) || resumes(a.Tool) {
		a.gateAgent()
	}
}

func (a *adapter) afterCall() {
	l := a.loop
	var output string
	if err := json.Unmarshal(a.Output, &output); err != nil {
		output = string(a.Output)
	}
	if a.Call == l.Starting {
		a.agentStarted(l, cmp.Or(text([]byte(output), "agent_id"), a.resumedAgent()))
	}
	failed := l.Failed.has(a.Call)
	a.add(l, guard.Event{Kind: guard.ToolResult, Ticket: a.Call, Text: withoutHeader(output), Failed: failed})
	l.Open.remove(a.Call)
	l.Failed.remove(a.Call)
}

// failOpenCalls ends the last response's calls that got no PostToolUse, which is the only sign of a tool's error.
func (a *adapter) failOpenCalls() {
	for _, call := range a.loop.Open {
		a.add(a.loop, guard.Event{Kind: guard.ToolResult, Ticket: call, Failed: true})
	}
	a.loop.Open = nil
	a.loop.Failed = nil
}

func (a *adapter) endTurn(l *loop, lockedOut bool) {
	a.releaseResponse(l)
	a.abandonStart(l)
	end := guard.Event{Kind: guard.TurnEnd, Failed: lockedOut, LockedOut: lockedOut}
	if lockedOut {
		end.Windows = a.session.Windows
	}
	a.add(l, end)
	a.session.Running.remove(l.id)
	*l = loop{id: l.id}
}
