package cli

import (
	"agent-guard/internal/drill"
	"agent-guard/internal/harness/codex"
)

func init() { harnesses, stages = append(harnesses, codex.Harness{}), append(stages, drill.Codex{}) }
