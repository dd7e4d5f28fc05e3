// Package price estimates what a model request costs at list prices.
package price

import (
	"slices"
	"strings"
	"unicode"

	"agent-guard/internal/guard"
)

// Rate is a model's price in US dollars per million tokens.
type Rate struct {
	Input          float64 `json:"input" toml:"input"`
	Output         float64 `json:"output" toml:"output"`
	CacheRead      float64 `json:"cache_read" toml:"cache_read"`
	CacheWrite     float64 `json:"cache_write" toml:"cache_write"`
	CacheWriteHour float64 `json:"cache_write_1h" toml:"cache_write_1h"`

	// A request with more than longContext tokens costs longFactor times as much.
	longContext int64
	longFactor  float64
	// fastFactor multiplies the cost of a request in fast mode.
	fastFactor float64
}

// searchUSD is the price of one web search.
const searchUSD = 0.01

// fast multiplies the whole rate for a request in fast mode.
func (r Rate) fast(factor float64) Rate {
	r.fastFactor = factor
	return r
}

// above multiplies the whole rate for a request that carries more than context tokens.
func (r Rate) above(context int64, factor float64) Rate {
	r.longContext = context
	r.longFactor = factor
	return r
}

// Cost is the price of one request in US dollars.
func (r Rate) Cost(u guard.Usage) float64 {
	hour := min(u.CacheWriteHour, u.CacheWrite)
	micro := r.Input*float64(u.Input) + r.Output*float64(u.Output) + r.CacheRead*float64(u.CacheRead) +
		r.CacheWrite*float64(u.CacheWrite-hour) + r.CacheWriteHour*float64(hour)
	if r.longContext > 0 && u.Context() > r.longContext {
		micro *= r.longFactor
	}
	if u.Fast {
		micro *= max(1, r.fastFactor)
	}
	return micro/1e6 + searchUSD*float64(u.Searches)
}

// Overrides holds the user's own rates, keyed by a lower-case part of a model's id.
type Overrides map[string]Rate

// Own returns the user's rate for a model. The longest key that matches wins.
func (o Overrides) Own(model string) (Rate, bool) {
	model = strings.ToLower(model)
	best := ""
	for key := range o {
		// Of two keys of one length the first in order wins, so that the map's order does not matter.
		better := len(key) > len(best) || len(key) == len(best) && key < best
		if better && strings.Contains(model, key) {
			best = key
		}
	}
	rate, ok := o[best]
	return rate, ok
}

// Rate returns the user's rate for a model, or else its list price.
func (o Overrides) Rate(model string) (Rate, bool) {
	if rate, ok := o.Own(model); ok {
		return rate, true
	}
	return Listed(model)
}

// Listed returns a model's list price. An unlisted version of a known family
// takes that family's highest price; any other model is unpriced.
func Listed(model string) (Rate, bool) {
	family, version := identify(model)
	var highest Rate
	for _, entry := range list {
		if entry.family != family {
			continue
		}
		if entry.version == version {
			return entry.rate, true
		}
		if entry.rate.higherThan(highest) {
			highest = entry.rate
		}
	}
	return highest, family != ""
}

func (r Rate) higherThan(other Rate) bool {
	return r.Input > other.Input || r.Input == other.Input && r.CacheRead > other.CacheRead
}

// identify reads the family and version from any spelling of a model's id:
// claude-opus-4-6, us.anthropic.claude-opus-4-6-v1:0, claude-opus-4-6@20260101, gpt-6.3-astra.
func identify(model string) (family, version string) {
	model, _, _ = strings.Cut(strings.ToLower(model), "[")
	model = model[strings.LastIndexByte(model, '/')+1:]
	model, _, _ = strings.Cut(model, ":")
	words := strings.FieldsFunc(model, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	var numbers []string
	for _, word := range words {
		if vendor, known := vendors[word]; known && slices.Contains(words, vendor) {
			family = word
		} else if isVersionPart(word) {
			numbers = append(numbers, word)
		}
	}
	return family, strings.TrimSuffix(strings.Join(numbers, "."), ".0")
}

// isVersionPart reports whether a word is one or two digits. A longer number is a date.
func isVersionPart(word string) bool { return len(word) <= 2 && strings.Trim(word, "0123456789") == "" }
