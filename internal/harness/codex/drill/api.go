package drill

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
)

// settling is how long an agent is given to end after its last response.
const settling = 500 * time.Millisecond

func route(api *drill.API, routes *http.ServeMux) {
	routes.Handle("POST /v1/responses", &server{API: api, ended: map[string]int{}})
}

// server speaks OpenAI's Responses API, as far as Codex needs it.
type server struct {
	*drill.API
	mu sync.Mutex
	// ended counts, for each thread, its agents that have had their last response.
	ended map[string]int
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	turn := gjson.Parse(r.Header.Get("X-Codex-Turn-Metadata"))
	input := gjson.GetBytes(body, "input").Array()
	thread := turn.Get("thread_id").Str
	source := turn.Get("thread_source").Str

	x := drill.Exchange{Model: gjson.GetBytes(body, "model").Str}
	x.Side = turn.Get("request_kind").Str != "turn" || source != "user" && source != "subagent"
	x.Session = turn.Get("session_id").Str
	if thread != x.Session {
		x.Agent = thread
	}
	x.Task, x.News = conversation(input)
	id := "drill" + s.ID(s.Answer(&x))

	if len(x.Reply.Calls) == 0 && !x.Side {
		s.awaitAgents(r.Context(), thread, input)
		defer s.countEnd(turn.Get("parent_thread_id").Str)
	}
	if x.Reply.Await(r.Context()) {
		s.respond(w, x.Reply, id)
	}
}

func (s *server) countEnd(parent string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended[parent]++
}

func (s *server) endedAgents(parent string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ended[parent]
}

// awaitAgents holds a final answer until the loop's agents are done, since `codex exec` would end without them.
func (s *server) awaitAgents(ctx context.Context, thread string, input []gjson.Result) {
	started := 0
	for _, item := range input {
		if strings.HasPrefix(item.Get("output").Str, `{"task_name"`) {
			started++
		}
	}
	if started == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, drill.LongestRun)
	defer cancel()
	for s.endedAgents(thread) < started && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	time.Sleep(settling)
}

// conversation returns the first prompt, without the client's own context, and all text after the model's last item.
func conversation(input []gjson.Result) (task, news string) {
	for _, item := range input {
		role := item.Get("role").Str
		kind := item.Get("type").Str
		if role == "assistant" || strings.HasSuffix(kind, "_call") {
			news = ""
			continue
		}
		said := strings.Join(append(wire.Texts(item.Get("content")), wire.Texts(item.Get("output"))...), "\n")
		news += said + "\n"
		switch {
		case task != "":
		case kind == "agent_message":
			task = item.Get("content.1.encrypted_content").Str
		case role == "user" && !strings.HasPrefix(said, "<"):
			task = said
		}
	}
	return task, news
}

func (s *server) respond(w http.ResponseWriter, reply drill.Reply, id string) {
	if plan := reply.Plan; plan != nil {
		reportWindow(w.Header(), "Primary", plan.FiveHour, 5*time.Hour, cmp.Or(plan.Reset, s.FiveHourReset()))
		reportWindow(w.Header(), "Secondary", plan.Weekly, 7*24*time.Hour, s.WeeklyReset())
	}
	if reply.LockedOut {
		cause := wire.Object{"type": "usage_limit_reached", "plan_type": "plus", "resets_at": s.FiveHourReset().Unix()}
		wire.Respond(w, http.StatusTooManyRequests, wire.Object{"error": cause})
		return
	}
	stream := wire.NewStream(w)
	output := func(item wire.Object) { stream.Event("response.output_item.done", wire.Object{"item": item}) }
	stream.Event("response.created", wire.Object{"response": wire.Object{"id": "resp_" + id}})
	if reply.Text != "" {
		content := []wire.Object{{"type": "output_text", "text": reply.Text}}
		output(wire.Object{"type": "message", "role": "assistant", "content": content})
	}
	for i, call := range reply.Calls {
		output(translateCall(call, fmt.Sprintf("call_%s_%d", id, i)))
	}
	u := reply.Usage
	stream.Event("response.completed", wire.Object{"response": wire.Object{"id": "resp_" + id, "usage": wire.Object{
		"input_tokens": u.Context(), "output_tokens": u.Output, "total_tokens": u.Tokens(),
		"input_tokens_details": wire.Object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
	}}})
}

func reportWindow(h http.Header, name string, percent float64, length time.Duration, resets time.Time) {
	h.Set("X-Codex-"+name+"-Used-Percent", strconv.FormatFloat(percent, 'f', -1, 64))
	h.Set("X-Codex-"+name+"-Window-Minutes", strconv.Itoa(int(length.Minutes())))
	h.Set("X-Codex-"+name+"-Reset-At", strconv.FormatInt(resets.Unix(), 10))
}
