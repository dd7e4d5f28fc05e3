package codex

import (
	"cmp"
	"encoding/json"
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// turn is where a reader stands in a turn.
type turn struct {
	// responding means that a response has begun, at that place among the steps, and its usage is still to come.
	responding bool
	begins     int
	// worked means that the turn has made a call, so that a compaction in it was not asked for.
	worked bool
	open   []string
}

// responseSteps puts a request before the calls of its response, which the transcript gives first.
func (r *reader) responseSteps(place int32) {
	r.beginResponse()
	request := transcript.Step{Kind: guard.RequestGate, At: r.at, Request: place}
	if r.turn.begins < len(r.Steps) {
		request.At = r.Steps[r.turn.begins].At
	}
	r.Steps = append(slices.Insert(r.Steps, r.turn.begins, request), transcript.Step{Kind: guard.Response, At: r.at, Request: place})
	r.turn.responding = false
}

func (r *reader) beginResponse() {
	if !r.turn.responding {
		r.turn.responding, r.turn.begins = true, len(r.Steps)
	}
}

// step adds the steps of a line that is no count of tokens.
func (r *reader) step(l line) {
	if l.isOutput() {
		r.beginResponse()
	}
	switch l.kind {
	case "function_call", "custom_tool_call":
		r.directCall(l.payload)
	case "function_call_output", "custom_tool_call_output":
		output := field(l.payload, "output")
		r.result(text(l.payload, "call_id"), withoutHeader(cmp.Or(text(output), string(output))), false)
	case "item_completed":
		r.item(field(l.payload, "item"))
	case "user_message":
		r.prompt(text(l.payload, "message"))
	case "agent_message":
		if author := text(l.payload, "author"); author != "" {
			r.Gate(transcript.Step{Kind: guard.PromptGate, At: r.at, MidTurn: true},
				guard.Event{Origin: guard.FromNotification, Text: author + string(field(l.payload, "content"))})
		}
	case "compacted":
		r.Steps = append(r.Steps, transcript.Step{Kind: guard.Compacted, At: r.at, Automatic: r.turn.worked})
	case "task_complete", "turn_aborted":
		r.Steps, r.turn = append(r.Steps, transcript.Step{Kind: guard.TurnEnd, At: r.at}), turn{}
	}
}

// directCall leaves out the scripts of code mode, whose calls come as items.
func (r *reader) directCall(call []byte) {
	id, arguments := text(call, "call_id"), []byte(text(call, "arguments"))
	switch name := text(call, "name"); name {
	case "exec":
	case "exec_command":
		r.call(id, shellTool, commandInput(text(arguments, "cmd")))
	case patchTool:
		r.call(id, name, commandInput(text(call, "input")))
	default:
		r.call(id, name, arguments)
	}
}

func commandInput(command string) []byte {
	input, _ := json.Marshal(map[string]string{"command": command})
	return input
}

func (r *reader) item(item []byte) {
	id := text(item, "id")
	switch text(item, "type") {
	case "UserMessage":
		r.prompt(text(lastOf(field(item, "content")), "text"))
	case "CommandExecution":
		r.call(id, shellTool, commandInput(text(lastOf(field(item, "command")))))
		r.result(id, text(item, "aggregated_output"), itemFailed(item))
	case "FileChange":
		r.call(id, patchTool, field(item, "changes"))
		r.result(id, text(item, "stdout"), itemFailed(item))
	case "McpToolCall":
		r.call(id, text(item, "tool"), field(item, "arguments"))
		r.result(id, string(field(item, "result")), itemFailed(item))
	}
}

func lastOf(list []byte) (last []byte) {
	s := jsonscan.New(list)
	for range s.Items() {
		last = s.Raw()
	}
	return last
}

func (r *reader) prompt(prompt string) {
	if r.Agent == "" {
		r.Gate(transcript.Step{Kind: guard.PromptGate, At: r.at, MidTurn: r.turn.worked}, guard.Event{Attended: !r.Unattended, Text: prompt})
	}
}

func (r *reader) call(id, tool string, input []byte) {
	if !slices.Contains(r.turn.open, id) {
		r.turn.open, r.turn.worked = append(r.turn.open, id), true
		r.Gate(transcript.Step{Kind: guard.ToolGate, At: r.at, Ticket: id}, guard.Event{Tool: tool, Input: input})
	}
}

func (r *reader) result(id, output string, failed bool) {
	if take(&r.turn.open, id) {
		r.Gate(transcript.Step{Kind: guard.ToolResult, At: r.at, Ticket: id, Failed: failed}, guard.Event{Text: output})
	}
}
