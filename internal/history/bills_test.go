package history

import (
	"fmt"
	"testing"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
)

func TestBillsSetTheRateAndCountNothingTwice(t *testing.T) {
	// At list prices, a million tokens of output cost $20 on this Opus and $5 on this Haiku.
	const opus, haiku = "claude-opus-5-5", "claude-haiku-4-5"
	bill := func(model string, millions int64, usd float64) transcript.Bill {
		return transcript.Bill{Model: model, At: 1, Usage: guard.Usage{Output: millions * 1e6}, USD: usd}
	}
	type bills = []transcript.Bill
	for name, c := range map[string]struct {
		bills bills
		// answered has a model for each response. The bills come after the second.
		answered []string
		want     string
	}{
		"a discount":                  {bills{bill(opus, 2, 20)}, []string{opus, opus}, "[10 10]"},
		"a fork's inherited spend":    {bills{bill(opus, 9, 180)}, []string{opus}, "[20]"},
		"a run that is still going":   {bills{bill(opus, 2, 20)}, []string{"big", "big", "big"}, "[10 10 10]"},
		"an alias and a title":        {bills{bill(haiku, 1, 5), bill(opus, 2, 40)}, []string{"big", "big"}, "[20 20]"},
		"a listed model in its place": {bills{bill(opus, 1, 20)}, []string{"kimi-k3"}, "[15]"},
		"a local model and a title":   {bills{bill(haiku, 1, 5), bill("own", 1, 0)}, []string{"own"}, "[0]"},
		"a model that no bill covers": {bills{bill(haiku, 1, 5), bill(opus, 2, 40)}, []string{opus, opus, "own"}, "[20 20 0]"},
	} {
		log := &Log{About: transcript.About{Bills: c.bills}}
		h := &History{logs: []*Log{log}}
		for i, model := range c.answered {
			spend := transcript.Spend{Model: model, Usage: guard.Usage{Output: 1e6}}
			h.Spends = append(h.Spends, Spend{&Request{Spend: spend, At: int64(i)}, log})
		}
		h.priceSpends(nil)
		var costs []float64
		for _, s := range h.Spends {
			costs = append(costs, s.USD)
		}
		if got := fmt.Sprint(costs); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
