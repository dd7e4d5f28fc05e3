package drill

import (
	"net/http"
	"strings"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
)

// compactionMark is in the prompt with which Claude Code asks for a summary. That request carries the loop's tools.
const compactionMark = "detailed summary of"

func route(api *drill.API, routes *http.ServeMux) { routes.Handle("POST /v1/messages", server{api}) }

// server speaks Anthropic's Messages API.
type server struct{ *drill.API }

func (s server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x, err := wire.ReadMessages(r)
	if err != nil {
		return
	}
	x.Session = r.Header.Get("X-Claude-Code-Session-Id")
	x.Agent = r.Header.Get("X-Claude-Code-Agent-Id")
	x.Side = x.Side || strings.Contains(x.News, compactionMark)
	wire.AnswerMessages(w, r, s.API, x, nil)
}
