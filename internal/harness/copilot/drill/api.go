package drill

import (
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"strings"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"

	"github.com/tidwall/gjson"
)

// callPrefix begins the id of each scripted call. Copilot makes up calls of its own to deliver an agent's result.
const callPrefix = "call_drill"

func route(api *drill.API, routes *http.ServeMux) {
	routes.Handle("POST /v1/chat/completions", server{api})
}

// server speaks OpenAI's Chat Completions API, as far as Copilot needs it.
type server struct{ *drill.API }

func (s server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	fields := gjson.GetManyBytes(body, "model", "tools.0", "messages", "stream")
	x := drill.Exchange{Model: fields[0].Str, Side: !fields[1].Exists()}
	x.Request = readRequest(fields[2].Array(), r.Header.Get("X-Interaction-Type") == "conversation-subagent")
	id := s.ID(s.Answer(&x))
	if !x.Reply.Await(r.Context()) {
		return
	}
	if x.Reply.LockedOut {
		wire.Respond(w, http.StatusBadRequest, wire.Object{"error": wire.Object{"message": "The request is refused."}})
		return
	}
	respond(w, x, id, fields[3].Bool())
}

func respond(w http.ResponseWriter, x drill.Exchange, id string, streamed bool) {
	message, finish := replyMessage(x.Reply, id)
	u := x.Reply.Usage
	choice := wire.Object{"index": 0, "finish_reason": finish}
	response := wire.Object{"id": "chatcmpl-" + id, "model": x.Model, "choices": []any{choice}, "usage": wire.Object{
		"prompt_tokens": u.Context(), "completion_tokens": u.Output, "total_tokens": u.Tokens(),
		"prompt_tokens_details": wire.Object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
	}}
	if !streamed {
		response["object"] = "chat.completion"
		choice["message"] = message
		wire.Respond(w, http.StatusOK, response)
		return
	}
	response["object"] = "chat.completion.chunk"
	choice["delta"] = message
	stream := wire.NewStream(w)
	stream.Data(wire.JSON(response))
	stream.Data("[DONE]")
}

// readRequest finds the session in the system prompt. An agent has no id here, and is known by its first
// prompt, which is dated.
func readRequest(messages []gjson.Result, agent bool) (r drill.Request) {
	for _, message := range messages {
		text := strings.Join(wire.Texts(message.Get("content")), "\n")
		switch message.Get("role").Str {
		case "system":
			_, folder, _ := strings.Cut(text, "session-state/")
			r.Session, _, _ = strings.Cut(folder, "\n")
		case "assistant":
			if call := message.Get("tool_calls.0.id"); !call.Exists() || strings.HasPrefix(call.Str, callPrefix) {
				r.News = ""
			}
		default:
			r.News += text + "\n"
			if r.Task != "" {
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

func replyMessage(reply drill.Reply, id string) (message wire.Object, finish string) {
	message = wire.Object{"role": "assistant", "content": reply.Text}
	if len(reply.Calls) == 0 {
		return message, "stop"
	}
	calls := make([]any, len(reply.Calls))
	for i, call := range reply.Calls {
		name, input := translateCall(call)
		calls[i] = wire.Object{
			"index": i, "id": fmt.Sprintf("%s%s_%d", callPrefix, id, i), "type": "function",
			"function": wire.Object{"name": name, "arguments": wire.JSON(input)},
		}
	}
	message["tool_calls"] = calls
	return message, "tool_calls"
}

// translateCall takes a call that Claude Code does not have to be in Copilot's terms.
func translateCall(call drill.Call) (name string, input wire.Object) {
	in := call.Input
	mode := func(background string) string {
		if in["run_in_background"] == true {
			return background
		}
		return "sync"
	}
	switch call.Tool {
	case "Bash":
		return "bash", wire.Object{"command": in["command"], "description": in["description"], "mode": mode("async")}
	case "Agent":
		return "task", wire.Object{
			"name": "agent", "description": in["description"], "prompt": in["prompt"],
			"agent_type": in["subagent_type"], "mode": mode("background"),
		}
	case "Read":
		return "view", wire.Object{"path": in["file_path"]}
	case "Write":
		return "create", wire.Object{"path": in["file_path"], "file_text": in["content"]}
	case "Edit":
		return "edit", wire.Object{"path": in["file_path"], "old_str": in["old_string"], "new_str": in["new_string"]}
	}
	return call.Tool, in
}
