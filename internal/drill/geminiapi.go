package drill

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// geminiSessionHeader tells one process's requests from another's. The client sends no id of its own, so each
// is started with this header set.
const geminiSessionHeader = "X-Drill-Session"

// serveGemini speaks the Gemini API, as far as Gemini CLI needs it. An agent is known by its task.
func (a *API) serveGemini(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	model, method, _ := strings.Cut(r.PathValue("call"), ":")
	if err != nil || !strings.HasSuffix(method, "enerateContent") {
		http.NotFound(w, r)
		return
	}
	tools := gjson.GetBytes(body, "tools.0.functionDeclarations")
	x := Exchange{Model: model, Side: len(tools.Array()) == 0}
	x.Task, x.News = geminiContents(gjson.GetBytes(body, "contents").Array())
	if x.Session = r.Header.Get(geminiSessionHeader); tools.Get(`#(name=="complete_task")`).Exists() {
		x.Agent = x.Task
	}
	serial := a.answer(&x)
	if !x.Reply.due(r) {
		return
	}
	data, _ := json.Marshal(geminiResponse(x, serial))
	if method == "generateContent" {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(data)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
}

// geminiContents returns the first prompt, without the client's context, and all text after the model's last message.
func geminiContents(contents []gjson.Result) (task, news string) {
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
			news += text + part.Get("functionResponse.response.output").Str + part.Get("functionResponse.response.error").Str + "\n"
		}
	}
	return task, news
}

func geminiResponse(x Exchange, serial int) object {
	var parts []object
	if x.Reply.Text != "" {
		parts = append(parts, object{"text": x.Reply.Text})
	}
	for _, call := range x.Reply.Calls {
		parts = append(parts, object{"functionCall": geminiCall(call)})
	}
	if x.Agent != "" && len(x.Reply.Calls) == 0 {
		parts = []object{{"functionCall": object{"name": "complete_task", "args": object{"result": object{"response": x.Reply.Text}}}}}
	}
	u := x.Reply.Usage
	return object{
		"responseId": fmt.Sprint("drill", serial), "modelVersion": x.Model,
		"candidates": []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": u.Context(), "cachedContentTokenCount": u.CacheRead, "candidatesTokenCount": u.Output, "totalTokenCount": u.Tokens(),
		},
	}
}

func geminiCall(call Call) object {
	args := maps.Clone(call.Input)
	switch call.Tool {
	case "Agent":
		args = object{"agent_name": "generalist", "prompt": args["prompt"]}
	case "Edit":
		args["instruction"] = "Make the change."
	}
	names := map[string]string{"Bash": "run_shell_command", "Agent": "invoke_agent", "Read": "read_file", "Write": "write_file", "Edit": "replace"}
	return object{"name": cmp.Or(names[call.Tool], call.Tool), "args": args}
}
