package drill

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"

	"github.com/tidwall/gjson"
)

// sessionHeader tells one process's requests from another's. The client sends no id of its own, so each
// is started with this header set.
const sessionHeader = "X-Drill-Session"

func route(api *drill.API, routes *http.ServeMux) {
	routes.Handle("POST /v1beta/models/{call}", server{api})
}

// server speaks the Gemini API, as far as Gemini CLI needs it. An agent is known by its task.
type server struct{ *drill.API }

func (s server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	model, method, _ := strings.Cut(r.PathValue("call"), ":")
	if err != nil || !strings.HasSuffix(method, "enerateContent") {
		http.NotFound(w, r)
		return
	}
	tools := gjson.GetBytes(body, "tools.0.functionDeclarations")
	x := drill.Exchange{Model: model, Side: len(tools.Array()) == 0}
	x.Task, x.News = conversation(gjson.GetBytes(body, "contents").Array())
	x.Session = r.Header.Get(sessionHeader)
	if tools.Get(`#(name=="complete_task")`).Exists() {
		x.Agent = x.Task
	}
	serial := s.Answer(&x)
	if !x.Reply.Await(r.Context()) {
		return
	}
	if method == "generateContent" {
		wire.Respond(w, http.StatusOK, response(x, serial))
		return
	}
	wire.NewStream(w).Data(wire.JSON(response(x, serial)))
}

// conversation returns the first prompt, without the client's context, and all text after the model's last message.
func conversation(contents []gjson.Result) (task, news string) {
	for _, content := range contents {
		if content.Get("role").Str == "model" {
			news = ""
			continue
		}
		for _, part := range content.Get("parts").Array() {
			text := part.Get("text").Str
			if task == "" && !strings.HasPrefix(text, "<session_context>") {
				task = text
			}
			result := part.Get("functionResponse.response")
			news += text + result.Get("output").Str + result.Get("error").Str + "\n"
		}
	}
	return task, news
}

func response(x drill.Exchange, serial int) wire.Object {
	var parts []wire.Object
	if x.Reply.Text != "" {
		parts = append(parts, wire.Object{"text": x.Reply.Text})
	}
	for _, call := range x.Reply.Calls {
		parts = append(parts, wire.Object{"functionCall": translateCall(call)})
	}
	if x.Agent != "" && len(x.Reply.Calls) == 0 {
		args := wire.Object{"result": wire.Object{"response": x.Reply.Text}}
		parts = []wire.Object{{"functionCall": wire.Object{"name": "complete_task", "args": args}}}
	}
	u := x.Reply.Usage
	return wire.Object{
		"responseId": fmt.Sprint("drill", serial), "modelVersion": x.Model,
		"candidates": []wire.Object{{"content": wire.Object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": wire.Object{
			"promptTokenCount": u.Context(), "cachedContentTokenCount": u.CacheRead,
			"candidatesTokenCount": u.Output, "totalTokenCount": u.Tokens(),
		},
	}
}

func translateCall(call drill.Call) wire.Object {
	args := maps.Clone(call.Input)
	switch call.Tool {
	case "Agent":
		args = wire.Object{"agent_name": "generalist", "prompt": args["prompt"]}
	case "Edit":
		args["instruction"] = "Make the change."
	}
	names := map[string]string{
		"Bash": "run_shell_command", "Agent": "invoke_agent",
		"Read": "read_file", "Write": "write_file", "Edit": "replace",
	}
	return wire.Object{"name": cmp.Or(names[call.Tool], call.Tool), "args": args}
}
