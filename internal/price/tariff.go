package price

import (
	"slices"
	"strings"
	"time"

	"agent-guard/internal/guard"
)

// Tariff gives the core the prices: the user's own, and else the list's.
type Tariff struct{ Own Overrides }

// claudeFamilies is the names that start an agent in Claude Code, the dearest first.
var claudeFamilies = []string{"fable", "opus", "sonnet", "haiku"}

// Cost is the price of one request in US dollars, if the model has a price.
func (t Tariff) Cost(model string, usage guard.Usage, at time.Time) (usd float64, known bool) {
	price := t.Own.Find(model).Price(usage, at)
	return price.USD, price.Known
}

// Family is the name of a Claude model's family, and any other model's own.
func (Tariff) Family(model string) string {
	i := claudeFamily(model)
	if i < 0 {
		return model
	}
	name := claudeFamilies[i]
	return strings.ToUpper(name[:1]) + name[1:]
}

// Cheaper returns the Claude family below the model's, or "".
func (Tariff) Cheaper(model string) string {
	i := claudeFamily(model)
	if i < 0 || i+1 == len(claudeFamilies) {
		return ""
	}
	return claudeFamilies[i+1]
}

func claudeFamily(model string) int {
	model = strings.ToLower(model)
	return slices.IndexFunc(claudeFamilies, func(family string) bool {
		return strings.HasPrefix(model, family) || guard.IsClaude(model) && strings.Contains(model, family)
	})
}
