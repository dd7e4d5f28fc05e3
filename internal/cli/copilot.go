package cli

import (
	"agent-guard/internal/drill"
	"agent-guard/internal/harness/copilot"
)

func init() {
	harnesses, stages = append(harnesses, copilot.Harness{}), append(stages, drill.Copilot{})
}
