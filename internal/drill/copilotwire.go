package drill

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// copilotCallID begins the id of each scripted call. Copilot makes up calls of its own to deliver an agent's result.
const copilotCallID = "call_drill"

// copilotServe speaks OpenAI's Chat Completions API, as far as Copilot needs it.
func (a *API) copilotServe(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	fields := gjson.GetManyBytes(body, "model", "tools.0", "messages", "stream")
	x := Exchange{Model: fields[0].Str, Side: !fields[1].Exists()}
	x.Request = copilotRequest(fields[2].Array(), r.Header.Get("X-Interaction-Type") == "conversation-subagent")
	id := fmt.Sprintf("%d_%d", a.started.UnixNano(), a.answer(&x))
	if !x.Reply.due(r) {
		return
	}
	if x.Reply.LockedOut {
		http.Error(w, `{"error":{"message":"The request is refused."}}`, http.StatusBadRequest)
		return
	}
	message, finish := copilotMessage(x.Reply, id)
	u := x.Reply.Usage
	choice := object{"index": 0, "finish_reason": finish}
	response := object{"id": "chatcmpl-" + id, "model": x.Model, "choices": []any{choice}, "usage": object{
		"prompt_tokens": u.Context(), "completion_tokens": u.Output, "total_tokens": u.Tokens(),
		"prompt_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
	}}
	if !fields[3].Bool() {
		response["object"], choice["message"] = "chat.completion", message
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(response)
		return
	}
	response["object"], choice["delta"] = "chat.completion.chunk", message
	chunk, _ := json.Marshal(response)
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", chunk)
}

// copilotRequest finds the session in the system prompt. An agent has no id here, and is known by its first prompt, which is dated.
func copilotRequest(messages []gjson.Result, agent bool) (r Request) {
	for _, message := range messages {
		text := strings.Join(texts(message.Get("content")), "\n")
		switch message.Get("role").Str {
		case "system":
			_, folder, _ := strings.Cut(text, "session-state/")
			r.Session, _, _ = strings.Cut(folder, "\n")
		case "assistant":
			if call := message.Get("tool_calls.0.id"); !call.Exists() || strings.HasPrefix(call.Str, copilotCallID) {
				r.News = ""
			}
		default:
			if r.News += text + "\n"; r.Task != "" {
				continue
			}
			if agent {
				r.Agent = fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(text)))
			}
			r.Task = text
			if _, prompt, dated := strings.Cut(text, "</current_datetime>\n\n"); dated {
				r.Task = prompt
			}
		}
	}
	return r
}

func copilotMessage(reply Reply, id string) (message object, finish string) {
	message = object{"role": "assistant", "content": reply.Text}
	if len(reply.Calls) == 0 {
		return message, "stop"
	}
	calls := make([]any, len(reply.Calls))
	for i, call := range reply.Calls {
		name, input := copilotCall(call)
		arguments, _ := json.Marshal(input)
		calls[i] = object{
			"index": i, "id": fmt.Sprintf("%s%s_%d", copilotCallID, id, i), "type": "function",
			"function": object{"name": name, "arguments": string(arguments)},
		}
	}
	message["tool_calls"] = calls
	return message, "tool_calls"
}

// copilotCall translates a call. One that Claude Code does not have is taken to be in Copilot's terms.
func copilotCall(call Call) (name string, input object) {
	in := call.Input
	mode := func(background string) string {
		if in["run_in_background"] == true {
			return background
		}
		return "sync"
	}
	switch call.Tool {
	case "Bash":
		return "bash", object{"command": in["command"], "description": in["description"], "mode": mode("async")}
	case "Agent":
		return "task", object{"name": "agent", "description": in["description"], "prompt": in["prompt"], "agent_type": in["subagent_type"], "mode": mode("background")}
	case "Read":
		return "view", object{"path": in["file_path"]}
	case "Write":
		return "create", object{"path": in["file_path"], "file_text": in["content"]}
	case "Edit":
		return "edit", object{"path": in["file_path"], "old_str": in["old_string"], "new_str": in["new_string"]}
	}
	return call.Tool, in
}
