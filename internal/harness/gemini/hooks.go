package gemini

import (
	"cmp"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonscan"
	"agent-guard/internal/transport/hook"
)

// adapter translates one run of a hook. Hooks tell of prompts, requests and calls, but not in which loop: see match.go.
// Responses come from the transcripts.
type adapter struct {
	payload
	attended bool
	// asksAt is, at a prompt, the tools whose calls may carry a question from then on.
	asksAt []string

	*session
	memo   *hook.Memo
	digest digester
	events []*guard.Event

	// loopID is the loop in which the hook runs, and ticket that of the call that it gates.
	loopID, ticket string
	// refusal and note are words that earlier hooks left for this one.
	refusal, note string

	watch watch
}

type payload struct {
	event, sessionID, transcript, dir, prompt, tool string
	// These are JSON.
	input, output, request []byte
}

func newAdapter() hook.Adapter { return &adapter{} }

// Parse implements hook.Adapter. A request's payload holds the whole conversation, so it is scanned and not decoded.
func (a *adapter) Parse(c *hook.Call) (bool, error) {
	s := jsonscan.New(c.Payload)
	for key := range s.Fields() {
		a.readField(s, string(key))
	}
	if s.Fault || a.sessionID == "" || a.event == "" {
		return false, errors.New("it is not one of Gemini CLI's")
	}
	a.attended = attended(c.Owner.PID)
	if a.event == "BeforeAgent" {
		a.asksAt = a.toolsToAskAt(c.Owner.PID)
	}
	return true, nil
}

func (p *payload) readField(s *jsonscan.Scanner, key string) {
	switch key {
	case "hook_event_name":
		p.event = s.Text()
	case "session_id":
		p.sessionID = s.Text()
	case "transcript_path":
		p.transcript = s.Text()
	case "cwd":
		p.dir = s.Text()
	case "prompt":
		p.prompt = s.Text()
	case "tool_name":
		p.tool = s.Text()
	case "tool_input":
		p.input = s.Raw()
	case "tool_response":
		p.output = s.Raw()
	case "llm_request":
		p.request = s.Raw()
	}
}

// Session implements hook.Adapter.
func (a *adapter) Session(*hook.Call) string { return a.sessionID }

// Events implements hook.Adapter.
func (a *adapter) Events(c *hook.Call) []*guard.Event {
	*a = adapter{
		payload:  a.payload,
		attended: a.attended,
		asksAt:   a.asksAt,
		session:  loadSession(c),
		memo:     c.Memo,
		digest:   digester{c.Fingerprint},
	}
	if a.event == "SessionStart" {
		a.memo.Skip(a.transcript)
		a.session = newSession()
	} else {
		a.catchUp()
	}
	a.addOwnEvents()
	a.save(c)
	a.watch.since = max(a.SentAt, a.main().RespondedAt)
	c.Meanwhile = func(*hook.Memo) []*guard.Event { return a.endCancelledTurn(c) }
	return a.events
}

// add reports an event of a loop.
func (a *adapter) add(l *loop, e guard.Event) {
	e.Loop = l.ID
	e.Attended = a.attended
	translate(&e)
	a.events = append(a.events, &e)
}

// addOwnEvents reports what the payload itself tells. To the client, an "agent" is a turn of the main loop.
func (a *adapter) addOwnEvents() {
	switch a.event {
	case "SessionStart":
		a.add(a.main(), guard.Event{Kind: guard.SessionStart})
	case "BeforeAgent":
		a.beforeTurn()
	case "BeforeModel":
		a.beforeRequest()
	case "BeforeTool":
		a.beforeCall()
	case "AfterTool":
		a.afterCall()
	case "PreCompress":
		a.add(a.main(), guard.Event{Kind: guard.Compacted})
	case "AfterAgent":
		a.add(a.main(), guard.Event{Kind: guard.TurnEnd})
	case "SessionEnd":
		a.add(a.main(), guard.Event{Kind: guard.SessionEnd})
	}
}

func (a *adapter) beforeTurn() {
	// A turn that was cancelled has reported no end.
	a.endAgents()
	a.main().Note = ""
	prompt := guard.Event{Kind: guard.PromptGate, Text: a.prompt}
	typedAt := a.lastTypedAt()
	if a.isReopening(typedAt) {
		prompt.Origin = guard.FromContinuation
	}
	if prompt.Origin != guard.FromContinuation {
		a.AsksAt = a.asksAt
	}
	a.Prompted = true
	a.SentAt = time.Now().UnixMilli()
	a.TypedAt = typedAt
	a.add(a.main(), prompt)
}

// firstMessage returns the text with which the request's conversation begins.
func (a *adapter) firstMessage() string {
	messages := jsonscan.Field(a.request, "messages")
	for range messages.Items() {
		return jsonscan.Field(messages.Raw(), "content").Text()
	}
	return ""
}

func (a *adapter) beforeRequest() {
	task := a.firstMessage()
	model := jsonscan.Field(a.request, "model").Text()
	l := a.requester(a.digest.of(task))
	a.loopID = l.ID
	l.MessageWaits = false
	if !l.isAgent() {
		a.Model = model
	}
	if l.Refusal != "" {
		// The client gives an agent whose request was denied one more.
		a.refusal = l.Refusal
		return
	}
	if l.isAgent() && !l.Gated {
		a.gateAgent(l, task, model)
	}
	if l.Requesting {
		// The last request has left no response, so it failed.
		a.add(l, guard.Event{Kind: guard.Response})
	}
	// No hook follows a call that a person or a policy turned down.
	for _, c := range l.Running {
		a.add(l, guard.Event{Kind: guard.ToolResult, Ticket: c.Ticket, Failed: true})
	}
	l.Running = nil
	l.Requesting = true
	a.add(l, guard.Event{Kind: guard.RequestGate, Model: model})
}

// gateAgent gates an agent at its first request. The client starts none of a response's calls until the hooks of
// all have answered, so a wait for a slot at the call would keep the very agents that hold the slots from running.
func (a *adapter) gateAgent(agent *loop, task, model string) {
	agent.Gated = true
	gate := guard.Event{Kind: guard.AgentGate, Ticket: "agent " + agent.ID, Model: model}
	if c := a.callThatStarted(func(prompt *excerpt) bool { return a.digest.contains(task, prompt) }); c != nil {
		c.Agent = agent.ID
		gate.Call = c.Ticket
	}
	a.add(a.main(), gate)
	a.add(a.main(), guard.Event{Kind: guard.AgentStarted, Ticket: gate.Ticket, Agent: agent.ID})
}

func (a *adapter) beforeCall() {
	if a.tool == answerTool {
		return
	}
	c := a.digest.call(a.tool, a.input)
	c.Ticket = rand.Text()
	if a.tool == agentTool {
		c.Prompt = a.digest.excerpt(jsonscan.Field(a.input, "prompt").Text())
		a.DelegatedAt = cmp.Or(a.DelegatedAt, time.Now().Unix())
	}
	l := a.beginCall(c)
	a.loopID = l.ID
	a.ticket = c.Ticket
	if a.tool == agentTool {
		a.planAgents(c)
	}
	gate := guard.Event{Kind: guard.ToolGate, Ticket: c.Ticket, Tool: a.tool, Input: a.input, Dir: a.dir}
	gate.Can.Ask = a.canAsk()
	a.add(l, gate)
}

func (a *adapter) afterCall() {
	output := string(jsonscan.Field(a.output, "llmContent").Raw())
	reachedGoal := strings.Contains(output, "Termination Reason: GOAL")
	l, c := a.endCall(a.digest.call(a.tool, a.input), reachedGoal)
	if c == nil {
		return
	}
	a.note = l.Note
	l.Note = ""
	if agent := a.loopOf(c.Agent); agent != nil && agent.isAgent() {
		a.note = joinLines(agent.Refusal, a.note)
		a.endAgent(agent)
	}
	failed := jsonscan.Field(a.output, "error").Peek() == '{' || exitedBadly(a.tool, output)
	a.add(l, guard.Event{Kind: guard.ToolResult, Ticket: c.Ticket, Text: output, Failed: failed, Ran: true})
}
