package history

import (
	"fmt"
	"testing"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
)

// adviceOf gives each piece as its change, its saving, its share and whether it is of a plan.
func adviceOf(h *History, thrift harness.Thrift) (lines []string) {
	for _, a := range h.Advice([]*harness.Harness{{Name: "h", Thrift: thrift}}) {
		lines = append(lines, fmt.Sprintf("%s: $%.3f, %.0f%%, plan %t", a.Change, a.USD, 100*a.Share, a.OnPlan))
	}
	return lines
}

var everySetting = harness.Thrift{
	CompactAt: func(tokens int64) string { return fmt.Sprint(tokens) },
	AgentsOn:  func(family string) string { return family },
}

// steady adds requests that read a context from the cache, a second apart.
func (l *Log) steady(after time.Duration, requests int, context int64) {
	for i := range requests {
		l.spend(after+time.Duration(i+1)*time.Second, anOpus, guard.Usage{CacheRead: context})
	}
}

// The comments give costs at anOpus's prices. A restart pays $0.16 for the summary's output, 5 × ($0.014 + $0.004) to
// read again and $0.35 for the new cache: $0.60, and the summary's input.

func TestCompactingEarlierPaysForItself(t *testing.T) {
	conversation := func(requests int) *Log {
		log := logOf("h", "s")
		log.spend(0, anOpus, guard.Usage{CacheWrite: 100_000})                               // $0.50
		log.spend(time.Second, anOpus, guard.Usage{CacheRead: 100_000, CacheWrite: 370_000}) // $1.87
		log.steady(time.Second, requests, 470_000)                                           // $0.094 each
		log.steady(time.Hour, 10, 50_000)                                                    // $0.01 each
		return log
	}
	// Each of 100 requests reads 400k fewer, for $0.08 less. After the real compaction nothing more is saved.
	// $8 - $0.60 of $11.87. Every limit saves the same, so the largest is advised.
	log := conversation(100)
	expect(t, "advice", adviceOf(historyOf(log), everySetting), "[Compact at 300k tokens: $7.400, 62%, plan false]")
	expect(t, "with no setting", adviceOf(historyOf(log), harness.Thrift{}), "[]")
	expect(t, "with $4.20 to save", adviceOf(historyOf(conversation(60)), everySetting), "[]")
	log.Billing = guard.OnPlan
	expect(t, "on a plan", adviceOf(historyOf(log), everySetting), "[Compact at 300k tokens: $7.400, 62%, plan true]")
	other := logOf("h", "other")
	other.pay(0, 250)
	expect(t, "with under 3% to save", adviceOf(historyOf(log, other), everySetting), "[]")
}

func TestACompactionAtTheEndIsALoss(t *testing.T) {
	log := logOf("h", "s")
	log.spend(0, anOpus, guard.Usage{CacheWrite: 149_000})
	log.spend(time.Second, anOpus, guard.Usage{CacheRead: 149_000, CacheWrite: 2000})
	h := historyOf(log)
	expect(t, "saved", fmt.Sprintf("%.3f", savedBy(compactingAt(150_000), h.appendPriced(nil, h.Spends)).usd), "-0.600")
}

func TestAFreshStartIsForALongBreak(t *testing.T) {
	resumed := func(rest time.Duration) *History {
		log := logOf("h", "s")
		log.spend(0, anOpus, guard.Usage{CacheWrite: 870_000})    // $4.35
		log.spend(rest, anOpus, guard.Usage{CacheWrite: 870_000}) // $4.35
		log.steady(rest, 10, 870_000)                             // $0.174 each
		return historyOf(log)
	}
	// The summary reads a warm cache for $0.174. $4.35 - $0.174 - $0.60 + 10 × $0.16 of $10.44.
	expect(t, "after two hours", adviceOf(resumed(2*time.Hour), harness.Thrift{}),
		"[Start afresh after a long break: $5.176, 50%, plan false]")
	expect(t, "after ten minutes", adviceOf(resumed(10*time.Minute), harness.Thrift{}), "[]")
}

func TestAllAgentsMoveToTheCheaperModel(t *testing.T) {
	main, agents := logOf("h", "s"), logOf("h", "s")
	agents.Agent = "a"
	main.pay(0, 5)
	// Sonnet now costs half as much as Opus, so with a quarter more tokens it saves 3/8 of this $80.
	agents.spend(0, "claude-opus-4-6", guard.Usage{Output: 3_200_000})
	// These $15 stay, though a later Sonnet costs less.
	agents.spend(0, "claude-sonnet-4-6", guard.Usage{Output: 1_000_000})
	expect(t, "advice", adviceOf(historyOf(main, agents), everySetting), "[Run agents on Sonnet: $30.000, 30%, plan false]")

	agents.spend(0, "claude-haiku-4-5", guard.Usage{Output: 4_000_000})
	expect(t, "with $20 of Haiku, which would double", adviceOf(historyOf(main, agents), everySetting),
		"[Run agents on Sonnet: $10.000, 8%, plan false]")
}
