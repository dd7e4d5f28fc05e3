package cli

import (
	"agent-guard/internal/drill"
	"agent-guard/internal/harness/opencode"
)

func init() {
	harnesses, stages = append(harnesses, opencode.Harness{}), append(stages, drill.Opencode{})
}
