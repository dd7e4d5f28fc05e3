// Package drill has the parts of a stage that opencode and its forks share.
package drill

import (
	"maps"
	"slices"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
	"agent-guard/internal/harness/opencodebase"
)

// StopError is on the standard error of a run that the guard has stopped.
const StopError = "agent-guard: stopped"

// Plays names the cases that can be played.
var Plays = []string{
	"flat-fanout", "recursive-fanout", "refusal-storm", "same-search", "endless-work", "cache-rewrites",
	"ten-reviews", "test-driven",
}

const model = "claude-sonnet-4-6"

// Prepare writes a provider that speaks Anthropic's Messages API, and any further settings. It lets agents start
// agents, which opencode does not by default.
func Prepare(s *drill.Sandbox, further wire.Object) error {
	settings := wire.Object{
		"autoupdate": false, "share": "disabled", "snapshot": false,
		"model": "drill/" + model, "small_model": "drill/" + model, "enabled_providers": []string{"drill"},
		"subagent_depth": 5,
		"agent":          wire.Object{"general": wire.Object{"permission": wire.Object{"task": "allow"}}},
		"provider": wire.Object{"drill": wire.Object{
			"npm":     "@ai-sdk/anthropic",
			"options": wire.Object{"baseURL": s.API.URL + "/v1", "apiKey": drill.MadeUpKey},
			"models":  wire.Object{model: wire.Object{"limit": wire.Object{"context": 1_000_000, "output": 8000}}},
		}},
	}
	maps.Copy(settings, further)
	name := s.Stage.Harness.Name
	return s.WriteJSON(".config/"+name+"/"+name+".json", settings)
}

// Environ keeps the program offline.
func Environ(s *drill.Sandbox) []string {
	program := opencodebase.Program{Name: s.Stage.Harness.Name}
	// At each start opencode tries to install the types for plugins.
	env := []string{"npm_config_offline=true"}
	for _, feature := range []string{
		"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE", "EXTERNAL_SKILLS",
	} {
		env = append(env, program.Variable("DISABLE_"+feature)+"=1")
	}
	return env
}

// Headless returns the arguments that run one prompt without a person.
func Headless(prompt string, flags ...string) []string {
	return slices.Concat([]string{"run", "--title", "Drill"}, flags, []string{prompt})
}

// Interactive returns the arguments that open the terminal interface on a prompt.
func Interactive(prompt string) []string { return []string{"--prompt", prompt} }
