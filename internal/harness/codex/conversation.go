package codex

import (
	"cmp"
	"encoding/json"
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// This file is the part of the reader that totals do not need: prompts, calls, results and compactions. For the hooks
// it gives only what they are not told, and no call's text.

// scriptTool is the one tool of code mode. It runs a script, which calls the others.
const scriptTool = "exec"

func (r *reader) readConversation(l line) {
	if r.state.BeganAt == 0 && l.isOutput() {
		r.state.BeganAt = r.state.At
		r.emit(transcript.Entry{Kind: transcript.Responding})
	}
	switch l.kind {
	case "function_call_output", "custom_tool_call_output":
		r.readOutput(l.payload)
	case "item_completed":
		r.readItem(field(l.payload, "item"))
	case "agent_message":
		r.readAgentMessage(l.payload)
	case "message":
		if l.startsGoal() {
			r.emitPrompt(goalCommand)
		}
	}
	if r.Purpose != transcript.ForReplay {
		return
	}
	switch l.kind {
	case "function_call", "custom_tool_call":
		r.readCall(l.payload)
	case "user_message":
		r.emitPrompt(text(l.payload, "message"))
	case "compacted":
		// A person can ask for a compaction only between turns.
		r.emit(transcript.Entry{Kind: transcript.Compacted, Automatic: r.state.MadeCall})
	}
}

// readAgentMessage reads a message from another loop. One without an author is the model's own text.
func (r *reader) readAgentMessage(message []byte) {
	if author := text(message, "author"); author != "" {
		content := author + string(field(message, "content"))
		r.emit(transcript.Entry{Kind: transcript.Prompted, Origin: guard.FromNotification, MidTurn: true, Text: content})
	}
}

// emitPrompt leaves out an agent's prompt, which is its task.
func (r *reader) emitPrompt(prompt string) {
	if r.Agent == "" {
		r.emit(transcript.Entry{Kind: transcript.Prompted, MidTurn: r.state.MadeCall, Text: prompt})
	}
}

// readCall reads a call as the model made it, and names it as a hook would. A script is held back: the calls that it
// makes may follow as items.
func (r *reader) readCall(payload []byte) {
	call := transcript.Call{ID: text(payload, "call_id"), Tool: text(payload, "name")}
	switch call.Tool {
	case scriptTool:
		call.Input = commandInput(text(payload, "input"))
		r.scripts = append(r.scripts, transcript.Entry{Kind: transcript.Called, At: r.state.At, Call: call})
		return
	case "exec_command":
		call.Tool = shellTool
		call.Input = commandInput(text([]byte(text(payload, "arguments")), "cmd"))
	case patchTool:
		call.Input = commandInput(text(payload, "input"))
	default:
		call.Input = []byte(text(payload, "arguments"))
	}
	r.emitCall(call)
}

func commandInput(command string) []byte {
	input, _ := json.Marshal(map[string]string{"command": command})
	return input
}

func (r *reader) emitCall(call transcript.Call) {
	r.state.MadeCall = true
	r.emit(transcript.Entry{Kind: transcript.Called, Call: call})
}

// readOutput reads what the model got back for a call. If that is a script which has shown no item, as none does in
// some versions, the script itself is the call.
func (r *reader) readOutput(payload []byte) {
	entry := transcript.Entry{Kind: transcript.Returned, Call: transcript.Call{ID: text(payload, "call_id")}}
	if i := slices.IndexFunc(r.scripts, func(s transcript.Entry) bool { return s.Call.ID == entry.Call.ID }); i >= 0 {
		r.state.MadeCall = true
		r.Emit(r.scripts[i])
		r.scripts = slices.Delete(r.scripts, i, i+1)
	}
	if r.Purpose == transcript.ForReplay {
		output := field(payload, "output")
		entry.Text = withoutHeader(cmp.Or(text(output), string(output)))
	}
	r.emit(entry)
}

// readItem reads a completed item. Only these tell whether a call failed.
func (r *reader) readItem(item []byte) {
	kind := text(item, "type")
	result := transcript.Entry{Kind: transcript.Returned, Failed: itemFailed(item)}
	result.Call.ID = text(item, "id")
	switch {
	case kind == "SubAgentActivity":
		agent := text(item, "agent_thread_id")
		r.emit(transcript.Entry{Kind: transcript.Spawned, Agent: agent, Call: result.Call, Text: text(item, "agent_path")})
	case r.Purpose != transcript.ForReplay:
		if result.Failed {
			r.emit(result)
		}
	case kind == "UserMessage":
		r.emitPrompt(text(lastOf(field(item, "content")), "text"))
	default:
		if call, output, isCall := callOf(kind, item); isCall {
			r.scripts = nil
			r.emitCall(call)
			result.Text = output
			r.emit(result)
		}
	}
}

// callOf returns the call that an item records, with its output.
func callOf(kind string, item []byte) (call transcript.Call, output string, isCall bool) {
	id := text(item, "id")
	switch kind {
	case "CommandExecution":
		input := commandInput(text(lastOf(field(item, "command"))))
		return transcript.Call{ID: id, Tool: shellTool, Input: input}, text(item, "aggregated_output"), true
	case "FileChange":
		return transcript.Call{ID: id, Tool: patchTool, Input: field(item, "changes")}, text(item, "stdout"), true
	case "McpToolCall":
		call = transcript.Call{ID: id, Tool: text(item, "tool"), Input: field(item, "arguments")}
		return call, string(field(item, "result")), true
	}
	return call, "", false
}

func lastOf(list []byte) (last []byte) {
	s := jsonscan.New(list)
	for range s.Items() {
		last = s.Raw()
	}
	return last
}
