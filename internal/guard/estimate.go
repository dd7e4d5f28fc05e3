package guard

import (
	"maps"
	"slices"
	"time"
)

// Tariff is the price list, as far as the core needs it to price work that has not happened yet.
type Tariff interface {
	// Cost is the price of one request in US dollars, if the model has a price.
	Cost(model string, usage Usage, at time.Time) (usd float64, known bool)
	// Family is the name by which people call a model, such as Opus.
	Family(model string) string
	// Cheaper returns the name under which an agent can be started on the next cheaper family, or "".
	Cheaper(model string) string
}

// AgentCosts is what the latest agents on one family of models cost, in US dollars.
type AgentCosts struct {
	USD  []float64 `json:"usd"`
	Seen time.Time `json:"seen"`
}

const (
	agentCostsKept = 20
	familiesKept   = 16
	// fewestSamples is how many agents must have ended for the typical one to count no longer. A few scouts
	// say little about the work that follows them.
	fewestSamples = 5
	// typicalRequests of typicalRequest make the median agent of published histories: see docs/rules.md.
	typicalRequests = 12
)

var typicalRequest = Usage{Input: 25, Output: 170, CacheWrite: 5300, CacheRead: 35_000}

// learnAgentCost remembers what an agent cost that has done its work to the end.
func (d *decision) learnAgentCost(agent *Loop) {
	if agent.USD == 0 || agent.Stop != nil || agent.WoundDown || agent.Teammate {
		return
	}
	family := d.policy.Tariff.Family(agent.Model)
	if d.pool.AgentCosts[family] == nil {
		if len(d.pool.AgentCosts) >= familiesKept {
			deleteOldest(d.pool.AgentCosts, func(c *AgentCosts) time.Time { return c.Seen })
		}
		put(&d.pool.AgentCosts, family, &AgentCosts{})
	}
	costs := d.pool.AgentCosts[family]
	costs.USD = appendLatest(costs.USD, agent.USD, agentCostsKept)
	costs.Seen = d.now
}

// agentUSD is what one more agent on a model is expected to cost: what the latest did, and no less than the
// session's running ones have cost already.
func (d *decision) agentUSD(model string) (usd float64, known bool) {
	tariff := d.policy.Tariff
	family := tariff.Family(model)
	var samples []float64
	if costs := d.pool.AgentCosts[family]; costs != nil {
		samples = slices.Clone(costs.USD)
	}
	if request, priced := tariff.Cost(model, typicalRequest, d.now); priced {
		for len(samples) < fewestSamples {
			samples = append(samples, typicalRequests*request)
		}
	}
	var running []float64
	for _, agent := range d.session.liveAgents() {
		if agent.USD > 0 && tariff.Family(agent.Model) == family {
			running = append(running, agent.USD)
		}
	}
	return max(mean(samples), mean(running)), len(samples)+len(running) > 0
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / max(1, float64(len(values)))
}

// work is some agents that have not started, and what they are expected to cost.
type work struct {
	// models counts the agents on each model.
	models map[string]int64
	agents int64
	usd    float64
	// unpriced means that usd leaves some out.
	unpriced bool
}

func (w work) modelNames() []string { return slices.Sorted(maps.Keys(w.models)) }

// newWork is the agents that wait at the gate, or that a response has called for, and that nobody has approved yet.
func (d *decision) newWork() work {
	return d.priceWork(d.waitingModels(func(t *Ticket) bool { return !t.Approved }), d.approvedModel())
}

// priceWork prices agents by model, with those that it would make cheaper on the model instead, if one is given.
func (d *decision) priceWork(models map[string]int64, instead string) work {
	w := work{models: map[string]int64{}}
	for model, n := range models {
		w.models[d.cheaperOf(model, instead)] += n
		w.agents += n
	}
	for _, model := range w.modelNames() {
		each, known := d.agentUSD(model)
		w.usd += each * float64(w.models[model])
		w.unpriced = w.unpriced || !known
	}
	return w
}

// cheaperOf returns instead if that is further down the model's line of cheaper ones, and else the model.
func (d *decision) cheaperOf(model, instead string) string {
	for next := model; next != "" && instead != ""; {
		next = d.policy.Tariff.Cheaper(next)
		if next == instead {
			return instead
		}
	}
	return model
}

// remainingUSD is what the session's agents, running or waiting, are expected to cost from now on.
func (d *decision) remainingUSD() (usd float64, priced bool) {
	waiting := d.priceWork(d.waitingModels(func(*Ticket) bool { return true }), d.approvedModel())
	usd = waiting.usd
	for _, agent := range d.session.liveAgents() {
		expected, _ := d.agentUSD(agent.Model)
		usd += max(0, expected-agent.USD)
	}
	return usd, !waiting.unpriced
}
