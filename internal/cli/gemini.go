package cli

import (
	"agent-guard/internal/drill"
	"agent-guard/internal/harness/gemini"
)

func init() { harnesses, stages = append(harnesses, gemini.Harness{}), append(stages, drill.Gemini{}) }
