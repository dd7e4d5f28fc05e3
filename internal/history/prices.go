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

// priceSpends gives each response the user's own price, or else the harness's figure, or else its day's list price.
func (h *History) priceSpends(prices price.Overrides) {
	models := newCatalogue(prices)
	for _, s := range h.Spends {
		model := models.find(s.Model)
		if s.StatedUSD > 0 && !model.Own {
			s.USD = s.StatedUSD
			s.Priced = true
			continue
		}
		s.USD = s.costAs(model)
		s.Priced = model.Known()
		s.Guessed = model.Guess
	}
	h.applyBills(models)
}

// costAs is what the request would have cost on a model.
func (r *Request) costAs(model price.Model) float64 {
	return model.Price(r.Usage, time.UnixMilli(r.At)).USD
}
