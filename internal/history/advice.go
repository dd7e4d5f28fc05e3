package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"agent-guard/internal/harness"
	"agent-guard/internal/price"
	"agent-guard/internal/words"
)

// Advice is one change in one harness, with what it would have saved by itself. Savings overlap, so they have no sum.
type Advice struct {
	Kind    string `json:"kind"`
	Harness string `json:"harness"`
	Change  string `json:"change"`
	// USD is what is left of the saving once the change is paid for. Share is its part of the harness's cost.
	USD   float64 `json:"estimated_usd"`
	Share float64 `json:"share"`
	// OnPlan means that a plan covered most of that cost, so that no money would have been saved.
	OnPlan bool `json:"on_plan"`
	// How is the setting or the habit, with what is to be typed in backquotes.
	How     string `json:"how"`
	Assumes string `json:"assumes"`
}

const (
	// Advice must save at least leastUSD and leastShare.
	leastUSD   = 5.0
	leastShare = 0.03
	mostAdvice = 4
	// nearlyBest is the part of the best saving for which a later compaction is preferred, as each one loses detail.
	nearlyBest = 0.8
)

// compactionLimits is the sizes at which compacting is tried, the largest first. Claude Code's own default lies
// below 400k, so advice to compact there would raise it.
var compactionLimits = [...]int64{300_000, 250_000, 200_000, 150_000}

// trial is what each change would have done to one harness's history.
type trial struct {
	usd, planUSD float64
	compacting   [len(compactionLimits)]saving
	afresh       saving
	// agentUSD is what agents cost, by model.
	agentUSD map[string]float64
}

// Advice returns the changes that would have saved most, the largest saving first.
func (h *History) Advice(harnesses []*harness.Harness) []Advice {
	trials := map[string]*trial{}
	for _, source := range harnesses {
		trials[source.Name] = &trial{agentUSD: map[string]float64{}}
	}
	h.try(trials)
	advice := []Advice{}
	for _, source := range harnesses {
		t := trials[source.Name]
		for _, a := range []Advice{t.compactEarlier(source), t.startAfresh(source), h.cheaperAgents(source, t)} {
			if a.USD >= max(leastUSD, leastShare*t.usd) {
				a.Harness, a.Share, a.OnPlan = source.Name, a.USD/t.usd, 2*t.planUSD > t.usd
				advice = append(advice, a)
			}
		}
	}
	slices.SortStableFunc(advice, func(a, b Advice) int { return cmp.Compare(b.USD, a.USD) })
	return advice[:min(len(advice), mostAdvice)]
}

func (h *History) try(trials map[string]*trial) {
	onPlan := map[string]bool{}
	var conversation []pricedSpend
	for spends := range h.Conversations() {
		conversation = h.appendPriced(conversation[:0], spends)
		log := conversation[0].Log
		t := trials[log.Harness]
		for i, limit := range compactionLimits {
			t.compacting[i].add(savedBy(compactingAt(limit), conversation))
		}
		if log.Agent == "" {
			t.afresh.add(savedBy(startingAfresh, conversation))
			onPlan[log.Session] = h.onPlan(log)
		}
	}
	for _, s := range h.Spends {
		t := trials[s.Log.Harness]
		t.usd += s.USD
		if onPlan[s.Log.Session] {
			t.planUSD += s.USD
		}
		if s.InAgent() {
			t.agentUSD[s.Model] += s.USD
		}
	}
}

// restartsAssume says what so many compactions or fresh starts pay for.
func restartsAssume(times int, one string) string {
	return fmt.Sprintf("Assumes %s with a summary of %s tokens, a new cache of %s and %d requests to read things "+
		"again, and that the work goes on as it did.", words.Count(times, one, one+"s, each"),
		words.Tokens(summaryTokens), words.Tokens(contextAfterCompaction), rereadRequests)
}

func (t *trial) compactEarlier(source *harness.Harness) Advice {
	best := slices.MaxFunc(t.compacting[:], func(a, b saving) int { return cmp.Compare(a.usd, b.usd) })
	if source.Thrift.CompactAt == nil || best.usd <= 0 {
		return Advice{}
	}
	i := slices.IndexFunc(t.compacting[:], func(s saving) bool { return s.usd >= nearlyBest*best.usd })
	return Advice{
		Kind:    "compact-earlier",
		Change:  "Compact at " + words.Tokens(compactionLimits[i]) + " tokens",
		USD:     t.compacting[i].usd,
		How:     source.Thrift.CompactAt(compactionLimits[i]),
		Assumes: restartsAssume(t.compacting[i].times, "compaction"),
	}
}

func (t *trial) startAfresh(source *harness.Harness) Advice {
	begin := "begin a new session"
	if command := source.Thrift.FreshStart; command != "" {
		begin = "type `" + command + "`"
	}
	return Advice{
		Kind:   "fresh-start",
		Change: "Start afresh after a long break",
		USD:    t.afresh.usd,
		How: fmt.Sprintf("Before you leave a conversation of over %s tokens for an hour or more, have it write "+
			"a summary to a file. On your return, %s and name that file.", words.Tokens(worthLeaving), begin),
		Assumes: restartsAssume(t.afresh.times, "fresh start"),
	}
}

// cheaperAgents moves all agents to the family below the model on which they spent most.
func (h *History) cheaperAgents(source *harness.Harness, t *trial) Advice {
	if source.Thrift.AgentsOn == nil || len(t.agentUSD) == 0 {
		return Advice{}
	}
	costliest := slices.MaxFunc(slices.Sorted(maps.Keys(t.agentUSD)), func(a, b string) int {
		return cmp.Compare(t.agentUSD[a], t.agentUSD[b])
	})
	family := price.Tariff{}.Cheaper(costliest)
	if family == "" {
		return Advice{}
	}
	familyOf := map[string]string{}
	for model := range t.agentUSD {
		familyOf[model] = price.Tariff{}.Family(model)
	}
	var saved saving
	for _, s := range h.Spends {
		if s.InAgent() && s.Log.Harness == source.Name {
			saved.add(h.savedOn(family, familyOf[s.Model], s))
		}
	}
	name := price.Tariff{}.Family(family)
	return Advice{
		Kind:   "cheaper-agents",
		Change: "Run agents on " + name,
		USD:    saved.usd,
		How:    source.Thrift.AgentsOn(family),
		Assumes: fmt.Sprintf("Assumes that %s does the work of %s as well, with %.0f%% more tokens, "+
			"and that the models' prices compare as they do today.",
			name, words.Count(saved.times, "request", "requests"), 100*(cheaperEffort-1)),
	}
}
