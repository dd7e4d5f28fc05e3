package price

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agent-guard/internal/guard"
	"agent-guard/internal/price/name"
)

func day(date string) time.Time {
	at, _ := time.Parse(time.DateOnly, date)
	return at
}

func TestEverySpellingFindsItsPrice(t *testing.T) {
	own := Overrides{"coder-7b": {Input: 1000}, "my-coder-7b": {Input: 2000}}
	const listed, guessed, unpriced = "listed", "guessed", "unpriced"
	for _, c := range []struct {
		id, basis string
		input     float64
	}{
		{"claude-opus-4-6", listed, 5},
		{"us.anthropic.claude-opus-5-5-v1:0", listed, 4},
		{"anthropic.claude-3-5-haiku-20241022-v1:0", listed, 0.8},
		{"claude-opus-5-5@20261001", listed, 4},
		{"Claude-Opus-5-5[1m]", listed, 4},
		{"anthropic/claude-opus-5.5", listed, 4},
		{"databricks-claude-4.5-sonnet", listed, 3},
		{"claude-opus-4-20250514", listed, 15},
		{"claude-opus-4.8-fast", listed, 10},
		{"gpt-5-2025-08-07", listed, 1.25},
		{"gpt-5.1-codex-mini", listed, 0.25},
		{"gpt-4o", listed, 2.5},
		{"gpt-4o-2024-05-13", listed, 5},
		{"models/gemini-2.5-flash-preview-09-2025", listed, 0.3},
		{"gemini-3.1-pro-preview", listed, 2},
		{"gemini-pro-latest", listed, 2},
		{"grok-4-fast", listed, 0.2},
		{"moonshotai/Kimi-K2.5", listed, 0.6},
		{"MiniMax-M2.7", listed, 0.3},
		{"My-Coder-7b", listed, 2000},

		{"opus", guessed, 4},
		{"sonnet[1m]", guessed, 2},
		{"haiku", guessed, 0.1},
		{"claude-opus-9", guessed, 5},
		{"claude-haiku-9", guessed, 1},
		{"claude-opus-4-6-thinking", guessed, 5},
		{"gemini-3.1-pro-preview-customtools", guessed, 2},
		{"gpt-9-astra-max", guessed, 10},
		{"gpt-9-nova", guessed, 5},
		{"codex-auto-review", guessed, 0.2},

		{"opus-local", unpriced, 0},
		{"gpt-oss:20b", unpriced, 0},
		{"openai/gpt-oss-120b", unpriced, 0},
		{"qwen3-coder:latest", unpriced, 0},
		{"qwen3.5-27b-claude-4.6-opus-distilled", unpriced, 0},
		{"kimi-k9", unpriced, 0},
		{"team-large", unpriced, 0},
		{"<synthetic>", unpriced, 0},
		{"", unpriced, 0},
	} {
		model := own.Find(c.id)
		basis := listed
		if model.Guess {
			basis = guessed
		} else if !model.Known() {
			basis = unpriced
		}
		input := 1000 * model.Price(guard.Usage{Input: 1000}, day(Date)).USD
		if basis != c.basis || math.Abs(input-c.input) > 1e-9 {
			t.Errorf("%q is %s at $%v, want %s at $%v", c.id, basis, input, c.basis, c.input)
		}
	}
}

func TestTiersModesWritesAndDates(t *testing.T) {
	mixed := guard.Usage{Input: 1000, Output: 2000, CacheWrite: 30_000, CacheWriteHour: 10_000, CacheRead: 100_000}
	for _, c := range []struct {
		id, date string
		usage    guard.Usage
		want     float64
	}{
		{"claude-opus-4-6", Date, mixed, 0.005 + 0.05 + 0.125 + 0.1 + 0.05},
		{"claude-haiku-5-5", Date, mixed, 5 * (0.0001 + 0.001 + 0.0025 + 0.002 + 0.001)},
		{"gpt-6.1-terra", Date, mixed, 0.001 + 0.01 + 0.0375 + 0.005},
		{"gemini-3.8-flash", Date, mixed, 0.0015 + 0.015 + 0.045 + 0.015},
		{"gpt-5.5", Date, guard.Usage{Input: 272_000, Output: 1000}, 1.36 + 0.03},
		{"gpt-5.5", Date, guard.Usage{Input: 272_000, CacheRead: 1, Output: 1000}, 2.72 + 0.000001 + 0.045},
		{"gpt-5.5", Date, guard.Usage{Output: 1000, Fast: true}, 0.075},
		{"claude-opus-5-6", Date, guard.Usage{Output: 1000, Searches: 2, Fast: true}, 0.04 + 0.02},
		{"claude-sonnet-5-6", Date, guard.Usage{Output: 1000, Fast: true}, 0.01},
		{"gpt-5.6-luna", "2026-07-29", guard.Usage{Output: 1e6}, 6},
		{"gpt-5.6-luna", "2026-07-30", guard.Usage{Output: 1e6}, 1.2},
		{"deepseek-v4-pro", Date, guard.Usage{Output: 1e6}, 3.96},
	} {
		if got := Listed(c.id).Price(c.usage, day(c.date)).USD; math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%s on %s, %+v: $%v, want $%v", c.id, c.date, c.usage, got, c.want)
		}
	}
}

func TestTheListIsInOrderAndNothingIsFree(t *testing.T) {
	inOrder := slices.IsSortedFunc(list, func(a, b period) int {
		if order := name.Compare(a.name(), b.name()); order != 0 {
			return order
		}
		return int(a.since - b.since)
	})
	if !inOrder {
		t.Error("the list is out of order")
	}
	for _, p := range list {
		for _, r := range []Rate{p.rateAt(0), p.rateAt(math.MaxInt64)} {
			if min(r.Input, r.Output, r.CacheRead, r.CacheWrite, r.CacheWriteHour) <= 0 {
				t.Errorf("%+v has a class of tokens with no price", p)
			}
		}
	}
}

func TestAnyIDIsPricedOrUnpriced(t *testing.T) {
	ids := rapid.StringMatching(`(claude|gpt|opus|fast|v|latest|preview|[0-9]{1,9}b?|[-./:@[]|.){0,8}`)
	rapid.Check(t, func(t *rapid.T) {
		model := Listed(ids.Draw(t, "id"))
		got := model.Price(guard.Usage{Input: 1}, time.Time{})
		if got.Known != (got.USD > 0) || model.Guess && !got.Known {
			t.Fatalf("%+v from %+v", got, model)
		}
	})
}
