package history

import (
	"time"

	"agent-guard/internal/price"
)

// catalogue finds each model's price once.
type catalogue struct {
	prices price.Overrides
	found  map[string]price.Model
}

func newCatalogue(prices price.Overrides) catalogue {
	return catalogue{prices, map[string]price.Model{}}
}

func (c catalogue) find(id string) price.Model {
	model, found := c.found[id]
	if !found {
		model = c.prices.Find(id)
		c.found[id] = model
	}
	return model
}

// priceSpends gives each response the price of its own day.
func (h *History) priceSpends(prices price.Overrides) {
	models := newCatalogue(prices)
	for _, s := range h.Spends {
		model := models.find(s.Model)
		s.USD = model.Price(s.Usage, time.UnixMilli(s.At)).USD
		s.Priced = model.Known()
		s.Guessed = model.Guess
	}
}
