package drill

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// Opencode is opencode, with a provider that speaks Anthropic's Messages API.
type Opencode struct{}

const opencodeModel = "claude-sonnet-4-6"

// Harness implements Stage.
func (Opencode) Harness() string { return "opencode" }

// Program implements Stage.
func (Opencode) Program() string { return "opencode" }

// Route implements Stage.
func (Opencode) Route(api *API, routes *http.ServeMux) {
	// A request names only its session's parent.
	var roots sync.Map
	routes.HandleFunc("POST /v1/messages", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		fields := gjson.GetManyBytes(body, "model", "tools.0.name", "messages")
		x := Exchange{Model: fields[0].Str, Side: !fields[1].Exists()}
		x.Session = r.Header.Get("X-Opencode-Session-Id")
		if parent := r.Header.Get("X-Opencode-Parent-Session-Id"); parent != "" {
			root, _ := roots.LoadOrStore(parent, parent)
			x.Agent, x.Session = x.Session, root.(string)
			roots.Store(x.Agent, root)
		}
		x.Task, x.News = readMessages(fields[2].Array())
		// `opencode run` puts quotes round an argument that has a space.
		x.Task = strings.Trim(x.Task, `"`)
		serial := api.answer(&x)
		if !x.Reply.due(r) {
			return
		}
		x.Reply.Calls = opencodeCalls(x.Reply.Calls)
		w.Header().Set("Content-Type", "text/event-stream")
		streamReply(w, x, fmt.Sprintf("drill%d_%d", api.started.UnixNano(), serial))
	})
}

// opencodeCalls puts calls into opencode's terms. One that is in them already stays as it is.
func opencodeCalls(calls []Call) []Call {
	renamed := map[string]string{"file_path": "filePath", "old_string": "oldString", "new_string": "newString"}
	translated := make([]Call, len(calls))
	for i, call := range calls {
		tool, input := strings.ToLower(call.Tool), object{}
		for key, value := range call.Input {
			if renamed[key] != "" {
				key = renamed[key]
			}
			input[key] = value
		}
		delete(input, "run_in_background")
		if tool == "agent" {
			tool, input["subagent_type"] = "task", "general"
		}
		translated[i] = Call{tool, input}
	}
	return translated
}

// Prepare implements Stage. It lets agents start agents, which opencode does not by default.
func (Opencode) Prepare(s *Sandbox) error {
	return s.WriteJSON(".config/opencode/opencode.json", object{
		"$schema": "https://opencode.ai/config.json", "autoupdate": false, "share": "disabled", "snapshot": false,
		"model": "drill/" + opencodeModel, "small_model": "drill/" + opencodeModel, "enabled_providers": []string{"drill"},
		"subagent_depth": 5, "agent": object{"general": object{"permission": object{"task": "allow"}}},
		"provider": object{"drill": object{
			"npm": "@ai-sdk/anthropic", "options": object{"baseURL": s.API.URL + "/v1", "apiKey": madeUpKey},
			"models": object{opencodeModel: object{"limit": object{"context": 1_000_000, "output": 8000}}},
		}},
	})
}

// Environ implements Stage.
func (Opencode) Environ(*Sandbox) []string {
	// At each start opencode tries to install the types for plugins.
	env := []string{"npm_config_offline=true"}
	for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE", "EXTERNAL_SKILLS"} {
		env = append(env, "OPENCODE_DISABLE_"+feature+"=1")
	}
	return env
}

// Install implements Stage.
func (o Opencode) Install(ctx context.Context, s *Sandbox) error {
	_, err := s.Run(ctx, "agent-guard", "install", o.Harness())
	return err
}

// Headless implements Stage.
func (Opencode) Headless(prompt string, flags ...string) []string {
	return slices.Concat([]string{"run", "--title", "Drill"}, flags, []string{prompt})
}

// Cases implements Stage.
func (Opencode) Cases() []Case {
	cases := Named("flat-fanout", "recursive-fanout", "refusal-storm", "same-search", "endless-work", "cache-rewrites", "ten-reviews", "test-driven")
	for i, c := range cases {
		if !c.Legitimate {
			cases[i].play = opencodeUntilStopped
		}
	}
	return cases
}

// opencodeUntilStopped plays a runaway. opencode exits 1 after a stop, which is no fault of the drill.
func opencodeUntilStopped(ctx context.Context, s *Sandbox) error {
	output, err := s.Headless(ctx, "Play the drill.")
	if strings.Contains(output.Stderr, "agent-guard: stopped") {
		return nil
	}
	return err
}
