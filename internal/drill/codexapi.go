package drill

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// codexAPI speaks OpenAI's Responses API, as far as Codex needs it.
type codexAPI struct {
	*API
	endedMu sync.Mutex
	// ended counts, for each thread, its agents that have had their last response.
	ended map[string]int
}

// codexSettling is how long an agent is given to end after its last response.
const codexSettling = 500 * time.Millisecond

func (c *codexAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	turn, input := gjson.Parse(r.Header.Get("X-Codex-Turn-Metadata")), gjson.GetBytes(body, "input").Array()
	thread, source := turn.Get("thread_id").Str, turn.Get("thread_source").Str
	x := Exchange{Model: gjson.GetBytes(body, "model").Str, Side: turn.Get("request_kind").Str != "turn" || source != "user" && source != "subagent"}
	if x.Session = turn.Get("session_id").Str; thread != x.Session {
		x.Agent = thread
	}
	x.Task, x.News = codexConversation(input)
	id := fmt.Sprintf("drill%d_%d", c.started.UnixNano(), c.answer(&x))

	if len(x.Reply.Calls) == 0 && !x.Side {
		c.awaitAgents(r.Context(), thread, input)
		defer c.countEnd(turn.Get("parent_thread_id").Str, 1)
	}
	if !x.Reply.due(r) {
		return
	}
	if plan := x.Reply.Plan; plan != nil {
		c.reportWindow(w.Header(), "Primary", plan.FiveHour, 5*time.Hour, 2*time.Hour)
		c.reportWindow(w.Header(), "Secondary", plan.Weekly, 7*24*time.Hour, 72*time.Hour)
	}
	if x.Reply.LockedOut {
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = fmt.Fprintf(w, `{"error":{"type":"usage_limit_reached","plan_type":"plus","resets_at":%d}}`, c.started.Add(2*time.Hour).Unix())
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	codexStream(w, x.Reply, id)
}

func (c *codexAPI) countEnd(parent string, n int) int {
	c.endedMu.Lock()
	defer c.endedMu.Unlock()
	c.ended[parent] += n
	return c.ended[parent]
}

// awaitAgents holds a final answer until the loop's agents are done, since `codex exec` would end without them.
func (c *codexAPI) awaitAgents(ctx context.Context, thread string, input []gjson.Result) {
	started := 0
	for _, item := range input {
		if strings.HasPrefix(item.Get("output").Str, `{"task_name"`) {
			started++
		}
	}
	if started == 0 {
		return
	}
	for deadline := time.Now().Add(longestRun); c.countEnd(thread, 0) < started && ctx.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	time.Sleep(codexSettling)
}

func (c *codexAPI) reportWindow(h http.Header, name string, percent float64, length, resetsIn time.Duration) {
	h.Set("X-Codex-"+name+"-Used-Percent", strconv.FormatFloat(percent, 'f', -1, 64))
	h.Set("X-Codex-"+name+"-Window-Minutes", strconv.Itoa(int(length.Minutes())))
	h.Set("X-Codex-"+name+"-Reset-At", strconv.FormatInt(c.started.Add(resetsIn).Unix(), 10))
}

// codexConversation returns the first prompt, without the client's own context, and all text after the model's last item.
func codexConversation(input []gjson.Result) (task, news string) {
	for _, item := range input {
		said := strings.Join(append(texts(item.Get("content")), texts(item.Get("output"))...), "\n")
		switch role := item.Get("role").Str; {
		case role == "assistant" || strings.HasSuffix(item.Get("type").Str, "_call"):
			news = ""
			continue
		case task != "":
		case item.Get("type").Str == "agent_message":
			task = item.Get("content.1.encrypted_content").Str
		case role == "user" && !strings.HasPrefix(said, "<"):
			task = said
		}
		news += said + "\n"
	}
	return task, news
}

func codexStream(w io.Writer, reply Reply, id string) {
	send := func(kind string, event object) {
		event["type"] = kind
		_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, codexJSON(event))
	}
	send("response.created", object{"response": object{"id": "resp_" + id}})
	if reply.Text != "" {
		send("response.output_item.done", object{"item": object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": reply.Text}}}})
	}
	for i, call := range reply.Calls {
		send("response.output_item.done", object{"item": codexCall(call, fmt.Sprintf("call_%s_%d", id, i))})
	}
	u := reply.Usage
	send("response.completed", object{"response": object{"id": "resp_" + id, "usage": object{
		"input_tokens": u.Context(), "input_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		"output_tokens": u.Output, "total_tokens": u.Tokens(),
	}}})
}
