// Package drill runs Kilo against a scripted API.
package drill

import (
	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
	"agent-guard/internal/harness/kilo"
	base "agent-guard/internal/harness/opencodebase/drill"
)

// Stage is Kilo, with a provider that speaks Anthropic's Messages API.
var Stage = drill.Stage{
	Harness:     &kilo.Harness,
	Route:       base.Route,
	Prepare:     prepare,
	Environ:     environ,
	Headless:    base.Headless,
	Resume:      []string{"--continue"},
	Interactive: base.Interactive,
	StopError:   base.StopError,
	Plays:       base.Plays,
}

// prepare permits shell commands, about most of which Kilo would ask.
func prepare(s *drill.Sandbox) error {
	return base.Prepare(s, wire.Object{
		"$schema": "https://app.kilo.ai/config.json", "permission": wire.Object{"bash": "allow"},
	})
}

// environ also turns off what Kilo would send to its makers.
func environ(s *drill.Sandbox) []string {
	return append(base.Environ(s), "KILO_TELEMETRY_LEVEL=off", "KILO_DISABLE_SESSION_INGEST=1", "KILO_DISABLE_PRESENCE=1")
}
