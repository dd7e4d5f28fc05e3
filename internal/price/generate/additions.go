package main

import (
	"fmt"
	"maps"
	"slices"

	"agent-guard/internal/price/name"
)

// checked is when this file was last compared with the pinned harnesses.
const checked = "2027-01-02"

// newest is the models that the source lacks. A test compares those of Claude with what Claude Code charges.
var newest = map[string]period{
	"claude-fable-5-2":  claude(8, 40, 0.20),
	"claude-mythos-5":   claude(10, 50, 1),
	"claude-mythos-5-2": claude(8, 40, 0.20),
	"claude-opus-5-6":   claude(4, 20, 0.20),
	"claude-sonnet-5-6": claude(2, 10, 0.10),

	// These are as opencode lists them.
	"gpt-5.3-codex-spark":      plain(1.75, 14, 0.175),
	"gpt-6.1-terra":            gpt(1, 5, 0.05),
	"gpt-daybreak-blue-latest": gpt(4, 20, 0.40),
	"gpt-daybreak-red-latest":  {rate: rate{12.5, 75, 1.25, 15.625, 15.625}},

	// These are from third parties' copies of the vendors' pages.
	"gpt-6.2-astra":     gpt(8, 40, 0.40),
	"gpt-6.3-astra":     gpt(8, 40, 0.40),
	"gpt-6.2-sol":       gpt(2, 10, 0.10),
	"gemini-4-carbon":   plain(4, 20, 0.20),
	"gemini-4-hydrogen": plain(1.50, 7.50, 0.075),
}

// claude bills a cache write at a quarter more than input, or at twice as much for an hour.
func claude(input, output, cacheRead float64) period {
	return period{rate: rate{input, output, cacheRead, 1.25 * input, 2 * input}}
}

// gpt has the cache writes, the tier and the fast mode that the source gives every model from GPT-5.6 on.
func gpt(input, output, cacheRead float64) period {
	return period{
		rate:        rate{input, output, cacheRead, 1.25 * input, 1.25 * input},
		longContext: 272_000,
		longRate:    rate{2 * input, 1.5 * output, 2 * cacheRead, 2.5 * input, 2.5 * input},
		fast:        2,
	}
}

// plain bills a cache write as input.
func plain(input, output, cacheRead float64) period {
	return period{rate: rate{input, output, cacheRead, input, input}}
}

// fastModes is how many times as much Claude's fast mode costs, which the source does not say.
var fastModes = map[string]float64{
	"claude-opus-4-6": 6,
	"claude-opus-4-7": 6,
	"claude-opus-4-8": 2,
	"claude-opus-5":   2,
	"claude-opus-5-5": 2,
	"claude-opus-5-6": 2,
}

// familyAliases is the short names that stand for the latest model of a family in Claude Code.
var familyAliases = map[string]string{
	"haiku":    "claude-haiku",
	"sonnet":   "claude-sonnet",
	"opus":     "claude-opus",
	"opusplan": "claude-opus",
	"best":     "claude-opus",
	"fable":    "claude-fable",
}

// routedAliases is the names that a vendor bills as another model, by the day of each change.
var routedAliases = map[string][]struct{ since, model string }{
	"codex-auto-review":       {{"", "gpt-5.4"}, {"2026-07-30", "gpt-5.6-luna"}},
	"deep-research":           {{"", "gemini-3.1-pro"}},
	"deep-research-max":       {{"", "gemini-3.1-pro"}},
	"gemini-2.5-computer-use": {{"", "gemini-2.5-pro"}},
}

func (l list) addOurs() error {
	for id, p := range newest {
		if l[name.Parse(id)] != nil {
			return fmt.Errorf("the source has %s now: take it out of additions.go", id)
		}
		l[name.Parse(id)] = []period{p}
	}
	for id, factor := range fastModes {
		periods := l[name.Parse(id)]
		for i := range periods {
			periods[i].fast = factor
		}
	}
	for alias, family := range familyAliases {
		l.addAlias(alias, "", l.latestOf(family))
	}
	for alias, changes := range routedAliases {
		for _, change := range changes {
			l.addAlias(alias, change.since, name.Parse(change.model))
		}
	}
	return nil
}

func (l list) latestOf(family string) name.Name {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(l)), func(n name.Name) bool { return n.Family != family })
	return slices.MaxFunc(names, name.Compare)
}

// addAlias gives an alias a model's latest price from a day on, as a guess.
func (l list) addAlias(alias, since string, model name.Name) {
	p := l[model][len(l[model])-1]
	p.since = since
	p.guess = true
	l[name.Parse(alias)] = append(l[name.Parse(alias)], p)
}
