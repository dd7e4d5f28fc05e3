package drill

import (
	"cmp"
	"net/http"
	"strings"
	"sync"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
)

// Route serves the model API.
func Route(api *drill.API, routes *http.ServeMux) {
	routes.Handle("POST /v1/messages", &server{API: api})
}

// server speaks Anthropic's Messages API.
type server struct {
	*drill.API
	// roots has the root of each agent's session, since a request names only its parent.
	roots sync.Map
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x, err := wire.ReadMessages(r)
	if err != nil {
		return
	}
	x.Session = r.Header.Get("X-Session-Id")
	if parent := r.Header.Get("X-Parent-Session-Id"); parent != "" {
		root, _ := s.roots.LoadOrStore(parent, parent)
		x.Agent = x.Session
		x.Session = root.(string)
		s.roots.Store(x.Agent, root)
	}
	// `run` puts quotes round an argument that has a space.
	x.Task = strings.Trim(strings.TrimSpace(x.Task), `"`)
	id := s.ID(s.Answer(&x))
	if !x.Reply.Await(r.Context()) {
		return
	}
	calls := make([]drill.Call, len(x.Reply.Calls))
	for i, call := range x.Reply.Calls {
		calls[i] = translateCall(call)
	}
	x.Reply.Calls = calls
	wire.StreamMessage(w, x, id)
}

// translateCall leaves a call that is already in opencode's terms as it is.
func translateCall(call drill.Call) drill.Call {
	renamed := map[string]string{"file_path": "filePath", "old_string": "oldString", "new_string": "newString"}
	translated := drill.Call{Tool: strings.ToLower(call.Tool), Input: wire.Object{}}
	for key, value := range call.Input {
		translated.Input[cmp.Or(renamed[key], key)] = value
	}
	delete(translated.Input, "run_in_background")
	if translated.Tool == "agent" {
		translated.Tool = "task"
		translated.Input["subagent_type"] = "general"
	}
	return translated
}
