package wire

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"agent-guard/internal/drill"
	"agent-guard/internal/guard"
)

// ReadMessages reads a request to Anthropic's Messages API. Its session and agent are left for the stage to fill in.
func ReadMessages(r *http.Request) (x drill.Exchange, err error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return x, err
	}
	fields := gjson.GetManyBytes(body, "model", "tools.0.name", "messages")
	x.Model = fields[0].Str
	x.Side = !fields[1].Exists()
	x.Task, x.News = conversation(fields[2].Array())
	return x, nil
}

// conversation returns the first prompt, without the client's reminders, and all text after the model's last message.
func conversation(messages []gjson.Result) (task, news string) {
	if len(messages) == 0 {
		return "", ""
	}
	for _, text := range Texts(messages[0].Get("content")) {
		// Kilo adds the time and the folder, to the prompt or in a block of their own.
		text, _, _ = strings.Cut(text, "<environment_details>")
		if start := strings.TrimSpace(text); start != "" && !strings.HasPrefix(start, "<system-reminder>") {
			task = text
		}
	}
	for i := len(messages) - 1; i >= 0 && messages[i].Get("role").Str != "assistant"; i-- {
		news = strings.Join(Texts(messages[i].Get("content")), "\n") + "\n" + news
	}
	return task, news
}

// StreamMessage sends an exchange's reply as Anthropic's Messages API does.
func StreamMessage(w http.ResponseWriter, x drill.Exchange, id string) {
	stream := NewStream(w)
	index := 0
	begin := func(start, delta Object) {
		stream.Event("content_block_start", Object{"index": index, "content_block": start})
		stream.Event("content_block_delta", Object{"index": index, "delta": delta})
	}
	block := func(start, delta Object) {
		begin(start, delta)
		stream.Event("content_block_stop", Object{"index": index})
		index++
	}
	usage := x.Reply.Usage
	stream.Event("message_start", Object{"message": Object{
		"id": "msg_drill" + id, "type": "message", "role": "assistant", "model": cmp.Or(x.Reply.Alias, x.Model),
		"content": []any{}, "stop_reason": nil, "usage": openingUsage(usage),
	}})
	if x.Reply.CutOff {
		begin(Object{"type": "text", "text": ""}, Object{"type": "text_delta", "text": "I will"})
		return
	}
	if x.Reply.Text != "" {
		block(Object{"type": "text", "text": ""}, Object{"type": "text_delta", "text": x.Reply.Text})
	}
	stop := "end_turn"
	for i, call := range x.Reply.Calls {
		callID := fmt.Sprintf("toolu_drill%s_%d", id, i)
		block(
			Object{"type": "tool_use", "id": callID, "name": call.Tool, "input": Object{}},
			Object{"type": "input_json_delta", "partial_json": JSON(call.Input)},
		)
		stop = "tool_use"
	}
	stream.Event("message_delta", Object{
		"delta": Object{"stop_reason": stop},
		"usage": Object{"output_tokens": usage.Output, "server_tool_use": Object{"web_search_requests": usage.Searches}},
	})
	stream.Event("message_stop", Object{})
}

// openingUsage has a placeholder for the output, as the real API's has.
func openingUsage(u guard.Usage) Object {
	speed := "standard"
	if u.Fast {
		speed = "fast"
	}
	return Object{
		"input_tokens": u.Input, "output_tokens": 1, "speed": speed,
		"cache_creation_input_tokens": u.CacheWrite, "cache_read_input_tokens": u.CacheRead,
		"cache_creation": Object{
			"ephemeral_5m_input_tokens": u.CacheWrite - u.CacheWriteHour,
			"ephemeral_1h_input_tokens": u.CacheWriteHour,
		},
	}
}
