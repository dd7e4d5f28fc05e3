package history

import (
	"slices"
	"strings"

	"agent-guard/internal/words"
)

// Causes splits one cost in four ways. The parts of each way add up to all of it, in dollars and in tokens.
type Causes struct {
	Class struct {
		CacheRead  Part `json:"cache_read"`
		CacheWrite Part `json:"cache_write"`
		Output     Part `json:"output"`
		Input      Part `json:"input"`
		Searches   Part `json:"web_searches"`
	} `json:"class"`
	// Context is by the size of the conversation that a request carried, the smallest first.
	Context []Band `json:"context"`
	Loop    struct {
		Main   Part `json:"main"`
		Agents Part `json:"agents"`
		// Harness is what a harness asks for itself, such as reviews and compactions, where it keeps that apart.
		Harness Part `json:"harness"`
	} `json:"loop"`
	// Cache has, of a rewrite, only what was not read from the cache. Its output is part of the rest.
	Cache struct {
		ColdResumes   Part `json:"cold_resumes"`
		OtherRewrites Part `json:"other_rewrites"`
		Rest          Part `json:"rest"`
	} `json:"cache"`
}

// Part is a share of a cost. A class of tokens has no count of requests.
type Part struct {
	USD      float64 `json:"estimated_usd"`
	Tokens   int64   `json:"tokens"`
	Requests int64   `json:"requests,omitempty"`
}

func (p *Part) add(usd float64, tokens, requests int64) {
	p.USD += usd
	p.Tokens += tokens
	p.Requests += requests
}

// Band is the requests whose context was above one size and at most another. The last band has no UpTo.
type Band struct {
	Above int64 `json:"above_tokens"`
	UpTo  int64 `json:"up_to_tokens,omitempty"`
	Part
}

// LongContext is the size above which a conversation is called long.
const LongContext = 200_000

// bandEdges is where one band ends and the next begins.
var bandEdges = []int64{50_000, 100_000, LongContext, 400_000}

// Long is the requests that carried more than LongContext.
func (c Causes) Long() (long Part) {
	for _, band := range c.Context {
		if band.Above >= LongContext {
			long.add(band.USD, band.Tokens, band.Requests)
		}
	}
	return long
}

// Way is one of the four splits, with the words in which it is shown.
type Way struct {
	Name  string
	Parts []NamedPart
}

// NamedPart is a part of a Way.
type NamedPart struct {
	Name string
	Part
}

// Ways returns the splits, each with all its parts.
func (c Causes) Ways() []Way {
	var bands []NamedPart
	for _, band := range c.Context {
		bands = append(bands, NamedPart{band.name(), band.Part})
	}
	return []Way{
		{"Tokens", []NamedPart{
			{"cache reads", c.Class.CacheRead}, {"cache writes", c.Class.CacheWrite}, {"output", c.Class.Output},
			{"input", c.Class.Input}, {"web searches", c.Class.Searches},
		}},
		{"Context", bands},
		{"Loops", []NamedPart{{"main loops", c.Loop.Main}, {"agents", c.Loop.Agents}, {"side requests", c.Loop.Harness}}},
		{"Cache", []NamedPart{
			{"cold resumes", c.Cache.ColdResumes}, {"other rewrites", c.Cache.OtherRewrites}, {"the rest", c.Cache.Rest},
		}},
	}
}

func (b Band) name() string {
	if b.UpTo == 0 {
		return "over " + words.Tokens(b.Above)
	}
	return strings.TrimSuffix(words.Tokens(b.Above), "k") + "-" + words.Tokens(b.UpTo)
}

// Causes splits the cost of some of the history's spends.
func (h *History) Causes(spends []Spend) Causes {
	c := Causes{Context: make([]Band, len(bandEdges)+1)}
	for i, edge := range bandEdges {
		c.Context[i].UpTo = edge
		c.Context[i+1].Above = edge
	}
	for _, s := range spends {
		cost := h.CostOf(s)
		c.addClasses(s, cost)
		c.addCache(s, cost)
		band, _ := slices.BinarySearch(bandEdges, s.Context())
		c.Context[band].add(s.USD, s.Tokens(), s.count())
		c.loopOf(s).add(s.USD, s.Tokens(), s.count())
	}
	return c
}

// count is how many requests a response stands for.
func (r *Request) count() int64 {
	if r.Extra {
		return 0
	}
	return 1
}

func (c *Causes) addClasses(s Spend, cost Cost) {
	c.Class.CacheRead.add(cost.CacheRead, s.CacheRead, 0)
	c.Class.CacheWrite.add(cost.CacheWrite, s.CacheWrite, 0)
	c.Class.Output.add(cost.Output, s.Output, 0)
	c.Class.Input.add(cost.Input, s.Input, 0)
	c.Class.Searches.add(cost.Searches, 0, 0)
}

func (c *Causes) addCache(s Spend, cost Cost) {
	if s.Rewrite == NoRewrite {
		c.Cache.Rest.add(s.USD, s.Tokens(), s.count())
		return
	}
	part := &c.Cache.OtherRewrites
	if s.Rewrite == ColdResume {
		part = &c.Cache.ColdResumes
	}
	part.add(cost.Uncached(), s.Input+s.CacheWrite, 1)
	c.Cache.Rest.add(s.USD-cost.Uncached(), s.CacheRead+s.Output, 0)
}

func (c *Causes) loopOf(s Spend) *Part {
	switch {
	case s.Log.Helper:
		return &c.Loop.Harness
	case s.InAgent():
		return &c.Loop.Agents
	}
	return &c.Loop.Main
}
