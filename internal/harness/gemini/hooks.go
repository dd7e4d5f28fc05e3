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

// adapter translates one run of a hook.
type adapter struct {
	payload
	*state
	memo     *hook.Memo
	attended bool
	events   []*guard.Event

	// owner is the id of the loop in which the hook runs, and ticket that of the call that it gates.
	owner, ticket string
	// refusal and note are words that earlier hooks left for this one.
	refusal, note string
}

type payload struct {
	event, session, transcript, dir, prompt, tool string
	input, output, request                        []byte
}

func newAdapter() hook.Adapter { return &adapter{} }

// Parse implements hook.Adapter. A request's payload holds the whole conversation, so it is scanned and not decoded.
func (a *adapter) Parse(c *hook.Call) (bool, error) {
	texts := map[string]*string{
		"hook_event_name": &a.event, "session_id": &a.session, "transcript_path": &a.transcript, "cwd": &a.dir, "prompt": &a.prompt, "tool_name": &a.tool,
	}
	values := map[string]*[]byte{"tool_input": &a.input, "tool_response": &a.output, "llm_request": &a.request}
	s := jsonscan.New(c.Payload)
	for key := range s.Fields() {
		if text := texts[string(key)]; text != nil {
			*text = s.Text()
		} else if value := values[string(key)]; value != nil {
			*value = s.Raw()
		}
	}
	if s.Fault || a.session == "" || a.event == "" {
		return false, errors.New("it is not one of Gemini CLI's")
	}
	return true, nil
}

// Session implements hook.Adapter.
func (a *adapter) Session(*hook.Call) string { return a.session }

// Events implements hook.Adapter.
func (a *adapter) Events(c *hook.Call) []*guard.Event {
	*a = adapter{payload: a.payload, memo: c.Memo, state: loadState(c.Memo), attended: attended(c.Owner.PID)}
	defer a.save(c.Memo)
	if a.event == "SessionStart" {
		a.memo.Skip(a.transcript)
		*a.state = state{Loops: []*loop{{}}}
		a.add(a.main(), guard.Event{Kind: guard.SessionStart})
		return a.events
	}
	switch a.catchUp(); a.event {
	case "BeforeAgent":
		// A turn that was cancelled has reported no end.
		a.endAgents()
		a.main().Note = ""
		a.add(a.main(), guard.Event{Kind: guard.PromptGate, Text: a.prompt, Origin: a.origin()})
	case "BeforeModel":
		a.beforeModel()
	case "BeforeTool":
		a.beforeTool()
	case "AfterTool":
		a.afterTool()
	case "PreCompress":
		a.add(a.main(), guard.Event{Kind: guard.Compacted})
	case "AfterAgent":
		a.add(a.main(), guard.Event{Kind: guard.TurnEnd})
	case "SessionEnd":
		a.add(a.main(), guard.Event{Kind: guard.SessionEnd})
	}
	return a.events
}

func (a *adapter) add(l *loop, e guard.Event) {
	e.Loop, e.Attended = l.ID, a.attended
	translate(&e)
	a.events = append(a.events, &e)
}

func (a *adapter) beforeModel() {
	var opening string
	messages := jsonscan.Field(a.request, "messages")
	for range messages.Items() {
		opening = jsonscan.Field(messages.Raw(), "content").Text()
		break
	}
	l, model := a.requester(opening), jsonscan.Field(a.request, "model").Text()
	// The client gives an agent whose request was denied one more.
	if a.owner, a.refusal, l.Due = l.ID, l.Refusal, false; l.Refusal != "" {
		return
	}
	if l.ID != "" && !l.Gated {
		a.gateAgent(l, opening, model)
	}
	if l.Requesting {
		a.add(l, guard.Event{Kind: guard.Response})
	}
	// No hook follows a call that a person or a policy turned down.
	for _, c := range l.Running {
		a.add(l, guard.Event{Kind: guard.ToolResult, Ticket: c.Ticket, Failed: true})
	}
	l.Requesting, l.Running = true, nil
	a.add(l, guard.Event{Kind: guard.RequestGate, Model: model})
}

// gateAgent gates an agent at its first request. The client starts none of a response's calls until the hooks of
// all have answered, so a wait for a slot at the call would keep the very agents that hold the slots from running.
func (a *adapter) gateAgent(agent *loop, opening, model string) {
	starter := cmp.Or(a.starter(opening), &call{})
	agent.Gated, starter.Agent = true, agent.ID
	a.add(a.main(), guard.Event{Kind: guard.AgentGate, Ticket: "agent " + agent.ID, Call: starter.Ticket, Model: model})
	a.add(a.main(), guard.Event{Kind: guard.AgentStarted, Ticket: "agent " + agent.ID, Agent: agent.ID})
}

func (a *adapter) beforeTool() {
	if a.tool == answerTool {
		return
	}
	c := &call{Tool: digest(a.tool), Input: digest(a.input), Ticket: rand.Text()}
	if a.tool == agentTool {
		c.Prompt, a.Delegated = excerptOf(jsonscan.Field(a.input, "prompt").Text()), cmp.Or(a.Delegated, time.Now().Unix())
	}
	l := a.begin(c)
	a.owner, a.ticket = l.ID, c.Ticket
	a.add(l, guard.Event{Kind: guard.ToolGate, Ticket: c.Ticket, Tool: a.tool, Input: a.input, Dir: a.dir})
}

func (a *adapter) afterTool() {
	text := string(jsonscan.Field(a.output, "llmContent").Raw())
	l, c := a.finish(&call{Tool: digest(a.tool), Input: digest(a.input)}, strings.Contains(text, "Termination Reason: GOAL"))
	if c == nil {
		return
	}
	a.note, l.Note = l.Note, ""
	if agent := a.loop(c.Agent); agent != nil && agent.ID != "" {
		a.note = joined(agent.Refusal, a.note)
		a.endAgent(agent)
	}
	failed := jsonscan.Field(a.output, "error").Peek() == '{' || exitedBadly(a.tool, text)
	a.add(l, guard.Event{Kind: guard.ToolResult, Ticket: c.Ticket, Text: text, Failed: failed})
}
