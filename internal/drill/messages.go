package drill

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// compactionMark is in the prompt with which Claude Code asks for a summary. That request carries the loop's tools.
const compactionMark = "detailed summary of"

// serveMessages speaks Anthropic's Messages API, as far as Claude Code needs it.
func (a *API) serveMessages(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	fields := gjson.GetManyBytes(body, "model", "tools.0.name", "messages")
	x := Exchange{Model: fields[0].Str}
	x.Session, x.Agent = r.Header.Get("X-Claude-Code-Session-Id"), r.Header.Get("X-Claude-Code-Agent-Id")
	x.Task, x.News = readMessages(fields[2].Array())
	x.Side = !fields[1].Exists() || strings.Contains(x.News, compactionMark)
	serial := a.answer(&x)

	if !x.Reply.due(r) {
		return
	}
	w.Header().Set("Request-Id", fmt.Sprintf("req_drill%d_%d", a.started.UnixNano(), serial))
	a.reportPlan(w.Header(), x.Reply)
	if x.Reply.LockedOut {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = io.WriteString(w, `{"type":"error","error":{"type":"rate_limit_error","message":"The plan window is spent."}}`)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	streamReply(w, x, fmt.Sprintf("drill%d_%d", a.started.UnixNano(), serial))
}

// readMessages returns the first prompt, without the client's reminders, and all text after the model's last message.
func readMessages(messages []gjson.Result) (task, news string) {
	if len(messages) == 0 {
		return "", ""
	}
	for _, text := range texts(messages[0].Get("content")) {
		if !strings.HasPrefix(text, "<system-reminder>") {
			task = text
		}
	}
	for i := len(messages) - 1; i >= 0 && messages[i].Get("role").Str != "assistant"; i-- {
		news = strings.Join(texts(messages[i].Get("content")), "\n") + "\n" + news
	}
	return task, news
}

func texts(content gjson.Result) []string {
	if content.Type == gjson.String {
		return []string{content.Str}
	}
	var all []string
	for _, block := range content.Array() {
		all = append(all, texts(block.Get("text"))...)
		all = append(all, texts(block.Get("content"))...)
	}
	return all
}

func (a *API) reportPlan(h http.Header, reply Reply) {
	if reply.Plan == nil {
		return
	}
	const prefix = "Anthropic-Ratelimit-Unified-"
	window := func(name string, percent float64, resetsIn time.Duration) {
		h.Set(prefix+name+"-Utilization", strconv.FormatFloat(percent/100, 'f', 4, 64))
		h.Set(prefix+name+"-Reset", strconv.FormatInt(a.started.Add(resetsIn).Unix(), 10))
	}
	window("5h", reply.Plan.FiveHour, 2*time.Hour)
	window("7d", reply.Plan.Weekly, 72*time.Hour)
	h.Set(prefix+"Status", "allowed")
	if reply.LockedOut {
		h.Set(prefix+"Status", "rejected")
		h.Set(prefix+"Representative-Claim", "five_hour")
		h.Set(prefix+"Reset", h.Get(prefix+"5h-Reset"))
	}
}

func streamReply(w io.Writer, x Exchange, id string) {
	send := func(kind string, event object) {
		event["type"] = kind
		data, _ := json.Marshal(event)
		_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, data)
	}
	index := 0
	block := func(start, delta object) {
		send("content_block_start", object{"index": index, "content_block": start})
		send("content_block_delta", object{"index": index, "delta": delta})
		send("content_block_stop", object{"index": index})
		index++
	}
	u := x.Reply.Usage
	speed := map[bool]string{true: "fast", false: "standard"}[u.Fast]
	send("message_start", object{"message": object{
		"id": "msg_" + id, "type": "message", "role": "assistant", "model": x.Model, "content": []any{}, "stop_reason": nil,
		"usage": object{
			"input_tokens": u.Input, "output_tokens": 1, "speed": speed,
			"cache_creation_input_tokens": u.CacheWrite, "cache_read_input_tokens": u.CacheRead,
			"cache_creation": object{
				"ephemeral_5m_input_tokens": u.CacheWrite - u.CacheWriteHour, "ephemeral_1h_input_tokens": u.CacheWriteHour,
			},
		},
	}})
	if x.Reply.Text != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": x.Reply.Text})
	}
	stop := "end_turn"
	for i, call := range x.Reply.Calls {
		input, _ := json.Marshal(call.Input)
		block(object{"type": "tool_use", "id": fmt.Sprintf("toolu_%s_%d", id, i), "name": call.Tool, "input": object{}},
			object{"type": "input_json_delta", "partial_json": string(input)})
		stop = "tool_use"
	}
	send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{
		"output_tokens": u.Output, "server_tool_use": object{"web_search_requests": u.Searches},
	}})
	send("message_stop", object{})
}
