package history

import (
	"time"

	"agent-guard/internal/guard"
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
	h.models = newCatalogue(prices)
	for _, s := range h.Spends {
		model := h.models.find(s.Model)
		if s.StatedUSD > 0 && !model.Own {
			s.USD = s.StatedUSD
			s.Priced = true
			continue
		}
		s.USD = s.costAs(model)
		s.Priced = model.Known()
		s.Guessed = model.Guess
	}
	h.applyBills(h.models)
}

// costAs is what the request would have cost on a model.
func (r *Request) costAs(model price.Model) float64 {
	return model.Price(r.Usage, time.UnixMilli(r.At)).USD
}

// Cost is a response's cost by class of token. The parts add up to its USD.
type Cost struct{ Input, Output, CacheWrite, CacheRead, Searches float64 }

// Uncached is what the part of the conversation cost that was not read from the cache.
func (c Cost) Uncached() float64 { return c.Input + c.CacheWrite }

// CostOf divides a response's cost in the proportions of its model's rates, whoever gave the sum.
func (h *History) CostOf(s Spend) Cost {
	model := h.models.find(s.Model)
	if !model.Known() {
		model = h.models.find(standIn)
	}
	rate := model.Rate(s.Context(), time.UnixMilli(s.At))
	input := rate.Cost(guard.Usage{Input: s.Input})
	output := rate.Cost(guard.Usage{Output: s.Output})
	write := rate.Cost(guard.Usage{CacheWrite: s.CacheWrite, CacheWriteHour: s.CacheWriteHour})
	read := rate.Cost(guard.Usage{CacheRead: s.CacheRead})
	searches := min(s.USD, rate.Cost(guard.Usage{Searches: s.Searches}))
	listed := input + output + write + read
	if listed == 0 {
		return Cost{Input: s.USD - searches, Searches: searches}
	}
	scale := (s.USD - searches) / listed
	return Cost{scale * input, scale * output, scale * write, scale * read, searches}
}
