package history

import (
	"time"

	"agent-guard/internal/guard"
)

// FanOut is the agents of one response: what the guard would have expected them to cost, and what they did.
type FanOut struct {
	At          time.Time `json:"at"`
	Session     string    `json:"session"`
	Agents      int       `json:"agents"`
	ExpectedUSD float64   `json:"expected_usd"`
	USD         float64   `json:"estimated_usd"`
}

func (l *loop) firstModel() string {
	if len(l.requests) == 0 {
		return ""
	}
	return l.requests[0].Model
}

// plan tells the core of all the agents that a response called for, as a harness does before the first of them
// starts. The event must describe that agent's gate.
func (r *replayer) plan(agents []*loop) {
	gate := r.event
	r.event.Kind = guard.AgentsPlanned
	fanOut := FanOut{At: r.now, Session: gate.Session, Agents: len(agents)}
	for _, agent := range agents {
		r.event.Models = append(r.event.Models, agent.firstModel())
		for _, request := range agent.requests {
			fanOut.USD += request.USD
		}
	}
	fanOut.ExpectedUSD = r.decide().ExpectedUSD
	r.FanOuts = append(r.FanOuts, fanOut)
	r.event = gate
}
