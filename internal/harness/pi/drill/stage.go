// Package drill runs pi against a scripted API.
package drill

import (
	"slices"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
	"agent-guard/internal/harness/pi"
)

// Stage is pi, with its own provider for Anthropic's Messages API.
var Stage = drill.Stage{
	Harness:     &pi.Harness,
	Route:       route,
	Prepare:     prepare,
	Environ:     environ,
	Headless:    headless,
	Resume:      []string{"--continue"},
	Interactive: interactive,
	StopError:   "agent-guard: ",
	Plays: []string{
		"refusal-storm", "same-search", "edit-read-cycle", "process-chain", "endless-work", "cache-rewrites",
		"flat-windows", "test-driven", "paging", "screenshots", "plan-work",
	},
}

// prepare has pi name its session in each request, as it does for gateways.
func prepare(s *drill.Sandbox) error {
	// A script only claims a large context. pi would find its few words all too recent to compact.
	settings := wire.Object{"compaction": wire.Object{"keepRecentTokens": 1}}
	if err := s.WriteJSON(".pi/agent/settings.json", settings); err != nil {
		return err
	}
	provider := wire.Object{"baseUrl": s.API.URL, "compat": wire.Object{"sendSessionAffinityHeaders": true}}
	return s.WriteJSON(".pi/agent/models.json", wire.Object{"providers": wire.Object{"anthropic": provider}})
}

func environ(*drill.Sandbox) []string {
	return []string{"ANTHROPIC_API_KEY=" + drill.MadeUpKey, "PI_OFFLINE=1"}
}

func headless(prompt string, flags ...string) []string {
	return slices.Concat(flags, []string{"-p", prompt})
}

func interactive(prompt string) []string { return []string{prompt} }
