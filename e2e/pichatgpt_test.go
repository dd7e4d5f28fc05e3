package e2e

import (
	"encoding/base64"
	"net/http"
	"testing"
	"time"

	"github.com/coder/websocket"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
)

// piOnChatGPT is pi on a ChatGPT plan, which it reaches over a WebSocket, so that no response has headers.
func piOnChatGPT() setup {
	s := pi
	stage := *s.stage
	s.stage = &stage
	stage.Environ = func(*drill.Sandbox) []string { return []string{"PI_OFFLINE=1"} }
	stage.Prepare = func(b *drill.Sandbox) error {
		claims := `{"https://api.openai.com/auth": {"chatgpt_account_id": "made-up"}}`
		provider := wire.Object{"baseUrl": b.API.URL, "apiKey": "made." + base64.StdEncoding.EncodeToString([]byte(claims)) + ".up"}
		return b.WriteJSON(".pi/agent/models.json", wire.Object{"providers": wire.Object{"openai-codex": provider}})
	}
	stage.Route = func(api *drill.API, routes *http.ServeMux) {
		routes.HandleFunc("GET /codex/responses", func(w http.ResponseWriter, r *http.Request) { serveSocket(api, w, r) })
	}
	return s
}

func serveSocket(api *drill.API, w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(1 << 20)
	for {
		if _, _, err := socket.Read(r.Context()); err != nil {
			return
		}
		var x drill.Exchange
		id := api.ID(api.Answer(&x))
		for _, event := range socketEvents(x.Reply, id) {
			_ = socket.Write(r.Context(), websocket.MessageText, []byte(wire.JSON(event)))
		}
	}
}

// socketEvents is a reply that has a plan, and one shell call or none.
func socketEvents(reply drill.Reply, id string) []wire.Object {
	window := wire.Object{"used_percent": reply.Plan.FiveHour, "window_minutes": 300, "reset_at": reply.Plan.Reset.Unix()}
	item := wire.Object{"type": "message", "id": "msg_" + id, "content": []wire.Object{{"type": "output_text", "text": reply.Text}}}
	if len(reply.Calls) > 0 {
		arguments := wire.JSON(wire.Object{"command": reply.Calls[0].Input["command"]})
		item = wire.Object{"type": "function_call", "id": "fc_" + id, "call_id": "call_" + id, "name": "bash", "arguments": arguments}
	}
	usage := wire.Object{"input_tokens": reply.Usage.Context(), "output_tokens": reply.Usage.Output}
	return []wire.Object{
		{"type": "codex.rate_limits", "rate_limits": wire.Object{"primary": window, "secondary": nil}},
		{"type": "response.output_item.added", "output_index": 0, "item": item},
		{"type": "response.output_item.done", "output_index": 0, "item": item},
		{"type": "response.completed", "response": wire.Object{"id": "resp_" + id, "status": "completed", "usage": usage}},
	}
}

func TestPiParksAJobOnAChatGPTPlanAndFinishesIt(t *testing.T) {
	work := inOrder(drill.Do(drill.Shell("echo before >src/a")), drill.Do(drill.Shell("echo after >>src/a")))
	b := piOnChatGPT().box(t, drill.Window{Percent: 97, ResetsIn: 8 * time.Second}.Serving(work))
	b.initRepo()
	b.exits(0, "agent-guard run -- "+b.HeadlessLine("go"))
	contains(t, b.guard("job", "log"), "ok (exit 0", "park reserve")
	exchanges := b.API.Exchanges()
	equal(t, "the second request came before the reset", exchanges[1].At.Before(exchanges[0].Reply.Plan.Reset), false)
	equal(t, "the work", b.read("src/a"), "before\nafter\n")
}

func TestPiSendsNothingOverAnOpenSocketAfterAStop(t *testing.T) {
	s := piOnChatGPT()
	b := s.box(t, drill.Window{Percent: 10, ResetsIn: time.Hour}.Serving(inOrder(drill.Do(waitForRelease("touch begun")))))
	client := b.start("go")
	b.await("the call", func() bool { return b.sh("ls") == "begun\n" })
	b.guard("stop")
	b.release()
	s.shown(t, s.finish(t, client), "a person ordered a stop")
	equal(t, "requests", b.steps(false), 1)
}
