package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agent-guard/internal/price"
	"agent-guard/internal/words"
)

// highestPrice bounds a price, in dollars per million tokens.
const highestPrice = 1e6

// readPrices reads a file's prices table. A model whose prices are not valid is left out, and named as a problem.
func (l *Layer) readPrices(table any) {
	models, ok := table.(map[string]any)
	if !ok {
		l.problem(`prices must be tables, such as [prices."my-model"]`)
	}
	l.Prices = price.Overrides{}
	for _, model := range slices.Sorted(maps.Keys(models)) {
		fields, _ := models[model].(map[string]any)
		rate, err := readRate(l.withoutStrays("prices."+model, fields))
		if err != nil {
			l.problem("the price of %.80q is ignored: %v", model, err)
			continue
		}
		l.Prices[strings.ToLower(model)] = rate
	}
}

// readRate reads one model's prices. Cache tokens that it gives no price for cost as much as input.
func readRate(fields map[string]any) (price.Rate, error) {
	given := map[string]float64{}
	for key, value := range fields {
		key = strings.ToLower(key)
		if !slices.Contains([]string{"input", "output", "cache_read", "cache_write", "cache_write_1h"}, key) {
			return price.Rate{}, fmt.Errorf("%.40q is none of input, output, cache_read, cache_write and cache_write_1h", key)
		}
		n, ok := words.ParseDollars(AsText(value))
		if !ok || n > highestPrice {
			return price.Rate{}, fmt.Errorf("%s is not a number of dollars per million tokens", key)
		}
		given[key] = n
	}
	input, hasInput := given["input"]
	output, hasOutput := given["output"]
	if !hasInput || !hasOutput {
		return price.Rate{}, errors.New("it needs both input and output")
	}
	givenOr := func(key string, fallback float64) float64 {
		if n, ok := given[key]; ok {
			return n
		}
		return fallback
	}
	write := givenOr("cache_write", input)
	return price.Rate{
		Input:          input,
		Output:         output,
		CacheRead:      givenOr("cache_read", input),
		CacheWrite:     write,
		CacheWriteHour: givenOr("cache_write_1h", write),
	}, nil
}
