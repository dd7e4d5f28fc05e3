// Package drill runs opencode against a scripted API.
package drill

import (
	"slices"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
	"agent-guard/internal/harness/opencode"
)

// Stage is opencode, with a provider that speaks Anthropic's Messages API.
var Stage = drill.Stage{
	Harness:     &opencode.Harness,
	Route:       route,
	Prepare:     prepare,
	Environ:     environ,
	Headless:    headless,
	Resume:      []string{"--continue"},
	Interactive: interactive,
	StopError:   "agent-guard: stopped",
	Plays: []string{
		"flat-fanout", "recursive-fanout", "refusal-storm", "same-search", "endless-work", "cache-rewrites",
		"ten-reviews", "test-driven",
	},
}

const model = "claude-sonnet-4-6"

// prepare lets agents start agents, which opencode does not by default.
func prepare(s *drill.Sandbox) error {
	return s.WriteJSON(".config/opencode/opencode.json", wire.Object{
		"$schema": "https://opencode.ai/config.json", "autoupdate": false, "share": "disabled", "snapshot": false,
		"model": "drill/" + model, "small_model": "drill/" + model, "enabled_providers": []string{"drill"},
		"subagent_depth": 5,
		"agent":          wire.Object{"general": wire.Object{"permission": wire.Object{"task": "allow"}}},
		"provider": wire.Object{"drill": wire.Object{
			"npm":     "@ai-sdk/anthropic",
			"options": wire.Object{"baseURL": s.API.URL + "/v1", "apiKey": drill.MadeUpKey},
			"models":  wire.Object{model: wire.Object{"limit": wire.Object{"context": 1_000_000, "output": 8000}}},
		}},
	})
}

func environ(*drill.Sandbox) []string {
	// At each start opencode tries to install the types for plugins.
	env := []string{"npm_config_offline=true"}
	for _, feature := range []string{
		"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE", "EXTERNAL_SKILLS",
	} {
		env = append(env, "OPENCODE_DISABLE_"+feature+"=1")
	}
	return env
}

func headless(prompt string, flags ...string) []string {
	return slices.Concat([]string{"run", "--title", "Drill"}, flags, []string{prompt})
}

func interactive(prompt string) []string { return []string{"--prompt", prompt} }
