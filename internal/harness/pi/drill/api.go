package drill

import (
	"maps"
	"net/http"
	"strings"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
)

func route(api *drill.API, routes *http.ServeMux) {
	routes.HandleFunc("POST /v1/messages", func(w http.ResponseWriter, r *http.Request) {
		x, err := wire.ReadMessages(r)
		if err != nil {
			return
		}
		x.Session = r.Header.Get("X-Session-Affinity")
		wire.AnswerMessages(w, r, api, x, translateCall)
	})
}

// translateCall leaves a call that is already in pi's terms as it is.
func translateCall(call drill.Call) drill.Call {
	input := maps.Clone(call.Input)
	if path, found := input["file_path"]; found {
		input["path"] = path
	}
	if from, found := input["old_string"]; found {
		input["edits"] = []wire.Object{{"oldText": from, "newText": input["new_string"]}}
	}
	for _, key := range []string{"file_path", "old_string", "new_string", "description", "run_in_background"} {
		delete(input, key)
	}
	return drill.Call{Tool: strings.ToLower(call.Tool), Input: input}
}
