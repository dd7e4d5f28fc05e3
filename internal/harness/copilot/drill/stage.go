// Package drill runs GitHub Copilot CLI against a scripted API.
package drill

import (
	"slices"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
	"agent-guard/internal/harness/copilot"
)

// Stage is GitHub Copilot CLI, which unpacks 235 MB on its first run.
var Stage = drill.Stage{
	Harness:       &copilot.Harness,
	Route:         route,
	Prepare:       prepare,
	Environ:       environ,
	CacheVariable: "COPILOT_PKG_CACHE_HOME",
	Headless:      headless,
	Resume:        []string{"--continue"},
	Interactive:   interactive,
	Plays: []string{
		"flat-fanout", "recursive-fanout", "six-sessions-race", "refusal-storm", "same-search",
		"ten-reviews", "test-driven", "debugger",
	},
}

func prepare(s *drill.Sandbox) error {
	return s.WriteJSON(".copilot/config.json", wire.Object{"trustedFolders": []string{s.Work}})
}

// environ makes the window large, so that no case is compacted.
func environ(s *drill.Sandbox) []string {
	return []string{
		"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false",
		"COPILOT_MODEL=claude-sonnet-4.6", "COPILOT_PROVIDER_MAX_PROMPT_TOKENS=1000000",
		"COPILOT_PROVIDER_BASE_URL=" + s.API.URL + "/v1", "COPILOT_PROVIDER_API_KEY=" + drill.MadeUpKey,
	}
}

func headless(prompt string, flags ...string) []string {
	return slices.Concat([]string{"--allow-all-tools"}, flags, []string{"-p", prompt})
}

func interactive(prompt string) []string { return []string{"--allow-all-tools", "-i", prompt} }
