// Package price estimates what a model request costs at list prices.
//
// The list, in list.go, is written by `make prices`. It is constant data in order of name, so it costs nothing at a
// process's start.
package price

import (
	"strings"
	"time"

	"agent-guard/internal/guard"
)

// Rate is a model's price in US dollars per million tokens.
type Rate struct {
	Input          float64 `json:"input" toml:"input"`
	Output         float64 `json:"output" toml:"output"`
	CacheRead      float64 `json:"cache_read" toml:"cache_read"`
	CacheWrite     float64 `json:"cache_write" toml:"cache_write"`
	CacheWriteHour float64 `json:"cache_write_1h" toml:"cache_write_1h"`
}

// searchUSD is the price of one web search.
const searchUSD = 0.01

// Cost is the price in US dollars of any number of requests at this one rate.
func (r Rate) Cost(u guard.Usage) float64 { return r.tokensCost(u) + searchUSD*float64(u.Searches) }

func (r Rate) tokensCost(u guard.Usage) float64 {
	hour := min(u.CacheWriteHour, u.CacheWrite)
	micro := r.Input*float64(u.Input) + r.Output*float64(u.Output) + r.CacheRead*float64(u.CacheRead) +
		r.CacheWrite*float64(u.CacheWrite-hour) + r.CacheWriteHour*float64(hour)
	return micro / 1e6
}

// period is what a model costs from one day on.
type period struct {
	family, version, snapshot string
	// since is in Unix seconds, and 0 for a model's first period.
	since int64
	rate  Rate
	// A request that carries more than longContext tokens is billed at longRate, all of it. 0 means no such tier.
	longContext int64
	longRate    Rate
	// fast multiplies the price of tokens in fast mode, unless it is 0.
	fast float64
	// guess marks an alias, behind which the vendor may put any model.
	guess bool
}

func (p *period) rateAt(context int64) Rate {
	if p.longContext > 0 && context > p.longContext {
		return p.longRate
	}
	return p.rate
}

// Model is what is known of one model's price. Its zero value is a model that has none.
type Model struct {
	// Own means that the user set the price, and Guess that it is a related model's.
	Own, Guess bool

	// periods is in order of time.
	periods []period
	// alwaysFast means that the model's id names its fast mode.
	alwaysFast bool
}

// Known reports whether the model has a price.
func (m Model) Known() bool { return len(m.periods) > 0 }

func (m Model) periodAt(at time.Time) *period {
	i := len(m.periods) - 1
	for i > 0 && m.periods[i].since > at.Unix() {
		i--
	}
	return &m.periods[i]
}

// Rate is the model's rate at a time, for a request at normal speed that carries this many tokens.
func (m Model) Rate(context int64, at time.Time) Rate {
	if !m.Known() {
		return Rate{}
	}
	return m.periodAt(at).rateAt(context)
}

// Price is what one request cost at a time.
func (m Model) Price(u guard.Usage, at time.Time) guard.Price {
	if !m.Known() {
		return guard.Price{}
	}
	p := m.periodAt(at)
	usd := p.rateAt(u.Context()).tokensCost(u)
	if p.fast > 0 && (u.Fast || m.alwaysFast) {
		usd *= p.fast
	}
	return guard.Price{USD: usd + searchUSD*float64(u.Searches), Known: true, Own: m.Own}
}

// Overrides holds the user's own rates, keyed by a lower-case part of a model's id.
type Overrides map[string]Rate

// Find returns the user's price for a model, or else the list's. Of the user's keys that match, the longest wins.
func (o Overrides) Find(id string) Model {
	id = strings.ToLower(id)
	best := ""
	for key := range o {
		// Of two keys of one length the first in order wins, so that the map's order does not matter.
		better := len(key) > len(best) || len(key) == len(best) && key < best
		if better && strings.Contains(id, key) {
			best = key
		}
	}
	if rate, ok := o[best]; ok {
		return Model{Own: true, periods: []period{{rate: rate}}}
	}
	return Listed(id)
}
