// Package drill runs opencode against a scripted API.
package drill

import (
	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
	"agent-guard/internal/harness/opencode"
	base "agent-guard/internal/harness/opencodebase/drill"
)

// Stage is opencode, with a provider that speaks Anthropic's Messages API.
var Stage = drill.Stage{
	Harness:     &opencode.Harness,
	Route:       base.Route,
	Prepare:     prepare,
	Environ:     base.Environ,
	Headless:    base.Headless,
	Resume:      []string{"--continue"},
	Interactive: base.Interactive,
	StopError:   base.StopError,
	Plays:       base.Plays,
}

func prepare(s *drill.Sandbox) error {
	return base.Prepare(s, wire.Object{"$schema": "https://opencode.ai/config.json"})
}
