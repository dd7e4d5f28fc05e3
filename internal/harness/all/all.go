// Package all is the one list of the harnesses that are built in.
package all

import (
	"strings"

	"agent-guard/internal/drill"
	"agent-guard/internal/harness"
	claudecode "agent-guard/internal/harness/claudecode/drill"
	codex "agent-guard/internal/harness/codex/drill"
	copilot "agent-guard/internal/harness/copilot/drill"
	gemini "agent-guard/internal/harness/gemini/drill"
	kilo "agent-guard/internal/harness/kilo/drill"
	opencode "agent-guard/internal/harness/opencode/drill"
	pi "agent-guard/internal/harness/pi/drill"
)

// Stages has each harness, with the stage on which drills and tests run it. Commands show them in this order.
var Stages = []*drill.Stage{
	&claudecode.Stage,
	&codex.Stage,
	&gemini.Stage,
	&opencode.Stage,
	&kilo.Stage,
	&copilot.Stage,
	&pi.Stage,
}

// Harnesses returns the harnesses of the list.
func Harnesses() []*harness.Harness {
	harnesses := make([]*harness.Harness, len(Stages))
	for i, stage := range Stages {
		harnesses[i] = stage.Harness
	}
	return harnesses
}

// Named returns the harness that has this name, or whose program has it. It returns nil if there is none.
func Named(name string) *harness.Harness {
	if stage := Stage(name); stage != nil {
		return stage.Harness
	}
	return nil
}

// Stage returns the stage of the harness that Named would return, or nil.
func Stage(name string) *drill.Stage {
	for _, stage := range Stages {
		if strings.EqualFold(stage.Harness.Name, name) || strings.EqualFold(stage.Program(), name) {
			return stage
		}
	}
	return nil
}
