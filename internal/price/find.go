package price

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"agent-guard/internal/price/name"
)

// Listed returns the list's price for a model, whose id may be in any provider's spelling.
//
// A model that is not listed takes a related model's price as a guess, but only if its vendor alone serves it: one
// with open weights may be running on the user's own machine.
func Listed(id string) Model {
	n := name.Parse(id)
	// A tag, as in qwen3-coder:latest, marks a local or a free model.
	if !n.Proprietary() && strings.Contains(id, ":") {
		return Model{}
	}
	if m := exact(n); m.Known() || !n.Proprietary() {
		return m
	}
	family, isFast := strings.CutSuffix(n.Family, "-fast")
	n.Family = family
	m := exact(n)
	if !m.Known() {
		m = related(n)
		m.Guess = m.Known()
	}
	m.alwaysFast = isFast
	return m
}

// exact finds a snapshot's own price, or else that of its version.
func exact(n name.Name) Model {
	periods := periodsOf(n)
	if len(periods) == 0 {
		n.Snapshot = ""
		periods = periodsOf(n)
	}
	return Model{periods: periods, Guess: len(periods) > 0 && periods[0].guess}
}

func (p *period) name() name.Name {
	return name.Name{Family: p.family, Version: p.version, Snapshot: p.snapshot}
}

func periodsOf(n name.Name) []period {
	return between(func(p *period) int { return name.Compare(p.name(), n) })
}

// between returns the stretch of the list for which compare gives 0.
func between(compare func(*period) int) []period {
	from := sort.Search(len(list), func(i int) bool { return compare(&list[i]) >= 0 })
	to := sort.Search(len(list), func(i int) bool { return compare(&list[i]) > 0 })
	return list[from:to]
}

// related tries the model's family, and then that family without its last word, and so on: gpt-7-sol-max is priced
// as gpt-7-sol, or else as the latest of the gpt-sol family.
func related(n name.Name) Model {
	for {
		if m := exact(n); m.Known() {
			return m
		}
		if m := dearestRecent(n.Family); m.Known() {
			return m
		}
		last := strings.LastIndexByte(n.Family, '-')
		if last < 0 {
			return Model{}
		}
		n.Family = n.Family[:last]
	}
}

// recentVersions is how many of a family's latest versions a guess is taken from. Older ones cost several times more.
const recentVersions = 3

// dearestRecent errs on the high side, so that a budget is not passed on a guess.
func dearestRecent(family string) Model {
	var versions []string
	for _, p := range between(func(p *period) int { return cmp.Compare(p.family, family) }) {
		if p.version != "" && p.snapshot == "" {
			versions = append(versions, p.version)
		}
	}
	versions = slices.Compact(versions)
	var dearest Model
	var highest float64
	for _, version := range versions[max(0, len(versions)-recentVersions):] {
		periods := periodsOf(name.Name{Family: family, Version: version})
		latest := periods[len(periods)-1].rate
		if sum := latest.Input + latest.Output + latest.CacheRead; sum >= highest {
			highest = sum
			dearest = Model{periods: periods}
		}
	}
	return dearest
}
