package price

import (
	"math"
	"testing"

	"agent-guard/internal/guard"
)

func TestCost(t *testing.T) {
	usage := guard.Usage{Input: 1000, Output: 2000, CacheWrite: 30_000, CacheWriteHour: 10_000, CacheRead: 100_000}
	const opus4, opus55 = 0.005 + 0.05 + 0.125 + 0.1 + 0.05, 0.004 + 0.04 + 0.1 + 0.08 + 0.02
	own := Overrides{"coder": {Input: 1000}, "my-coder": {Input: 2000}}
	for model, want := range map[string]float64{
		"claude-opus-4-6":                   opus4,
		"us.anthropic.claude-opus-5-5-v1:0": opus55,
		"claude-opus-5-5@20261001":          opus55,
		"Claude-Opus-5-5[1m]":               opus55,
		"anthropic/claude-opus-5.5":         opus55,
		"claude-opus-9":                     opus4,
		"claude-haiku-5-5":                  5 * (0.0001 + 0.001 + 0.0025 + 0.002 + 0.001),
		"gpt-6.1-terra":                     0.001 + 0.01 + 0.03 + 0.005,
		"My-Coder-7b":                       2,
		"opus-local":                        -1,
		"<synthetic>":                       -1,
		"":                                  -1,
	} {
		rate, known := own.Rate(model)
		if got := rate.Cost(usage); known != (want >= 0) || known && math.Abs(got-want) > 1e-9 {
			t.Errorf("%s: %v (known: %v), want %v", model, got, known, want)
		}
	}
}
