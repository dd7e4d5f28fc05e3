package guard

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/words"
)

// Calling is the agents that a loop's latest response has called for. A harness brings only a few of them to the
// gate at a time.
type Calling struct {
	// Models has an entry for each, in order. The first Arrived of them have come to the gate.
	Models  []string `json:"models,omitempty"`
	Arrived int      `json:"arrived,omitempty"`
	// Overruled means that the person typed an answer to the question about them, so none of them starts.
	Overruled bool `json:"overruled,omitempty"`
	// Refused means that the fuse has counted this response.
	Refused bool `json:"refused,omitempty"`
}

func (c Calling) toCome() []string { return c.Models[min(c.Arrived, len(c.Models)):] }

// FanOut counts what has become of a loop's agents, until none is left.
type FanOut struct {
	Wanted   int64 `json:"wanted,omitempty"`
	Finished int64 `json:"finished,omitempty"`
	Refused  int64 `json:"refused,omitempty"`
	// Stopped is those that were made to end early.
	Stopped int64 `json:"stopped,omitempty"`
}

const (
	// responseTimeout bounds a wait for the end of the response that asked for an agent.
	responseTimeout = 5 * time.Minute
	// workflowQuiet is how long a workflow must bring no new agent for its present phase to be taken as whole.
	workflowQuiet = time.Second
	// workflowTimeout bounds the wait for that.
	workflowTimeout = 10 * time.Second
)

// agentsPlanned takes in all the agents that a response has called for, and wakes those that waited to hear of them.
func (d *decision) agentsPlanned() {
	d.loop.Calling.Models = d.event.Models
	d.verdict.Wake = len(d.session.Tickets) > 0
	d.verdict.ExpectedUSD = d.newWork().usd
	if d.event.HidesQueue && d.policy.Mode != Observe {
		d.foretellQueue()
	}
}

// foretellQueue tells the person how many of a response's agents will find no slot. Costly ones get a question.
func (d *decision) foretellQueue() {
	if d.isCostly() && d.approval() == nil {
		return
	}
	d.pool.Reap(d.policy, d.machine, d.now)
	wanted := int64(len(slices.DeleteFunc(slices.Clone(d.event.Models), d.policy.exempts)))
	place := d.placeInQueue()
	free := max(0, place.Limit-d.pool.takenBefore(place))
	if wanted <= free || place.Limit == 0 || d.session.lifted(AgentLimits, d.now) {
		return
	}
	const format = "%s will be queued, as the limit is %d at once. A queued one looks busy here, and sends nothing."
	d.notify(fmt.Sprintf(format, words.Count(wanted-free, "agent", "agents"), place.Limit))
}

// countArrival takes in an agent that comes to the gate for the first time.
func (d *decision) countArrival(t *Ticket) {
	d.loop.FanOut.Wanted++
	if t.Workflow {
		d.session.Task.SpawnedAt = d.now
		return
	}
	d.loop.Calling.Arrived++
	if d.loop.Calling.Overruled {
		t.Choice = Typed
	}
}

// gatheringLeft is how long the agent must still wait before it is judged, so that its fan-out is seen whole and a
// session's first plan reading has come.
func (d *decision) gatheringLeft(t *Ticket) time.Duration {
	if d.policy.Mode == Observe || t.Rule != "" {
		return 0
	}
	mayBeAsked := d.session.attended() && !d.lifted(AgentLimits) && !d.expectedByApproval()
	if t.Workflow && mayBeAsked && within(t.Since, d.now, workflowTimeout) {
		return workflowQuiet - d.now.Sub(d.session.Task.SpawnedAt).Abs()
	}
	awaitsReading := d.session.Billing == "" && !d.lacks().PlanWindows
	isResponding := d.loop.Requesting && within(t.Since, d.now, responseTimeout)
	awaitsOthers := mayBeAsked && !t.Workflow && d.loop.Calling.Models == nil
	if isResponding && (awaitsReading || awaitsOthers) {
		// The response's end wakes it, so it need look ever less often.
		return max(gatherTime, d.now.Sub(t.Since))
	}
	return 0
}

// eachWaiting calls visit for every agent that has not started, the event's included.
func (d *decision) eachWaiting(visit func(*Ticket)) {
	if d.event.Kind == AgentGate && d.session.Tickets[d.event.Ticket] == nil {
		visit(d.ticket())
	}
	d.session.eachWaiting(visit)
}

// eachWaiting calls visit for the agents that the gate holds, and for those that are still to come to it.
func (s *Session) eachWaiting(visit func(*Ticket)) {
	for _, t := range s.Tickets {
		if t.Kind == AgentGate {
			visit(t)
		}
	}
	for id, loop := range s.Loops {
		for _, model := range loop.Calling.toCome() {
			visit(&Ticket{Loop: id, Model: model, Switchable: true})
		}
	}
}

// waitingModels counts, for each model, the waiting agents that match.
func (d *decision) waitingModels(matches func(*Ticket) bool) map[string]int64 {
	models := map[string]int64{}
	d.eachWaiting(func(t *Ticket) {
		if matches(t) {
			models[t.Model]++
		}
	})
	return models
}

// agentsAtGate is how many agents the counting rules judge together. For a person that is the whole fan-out, so that
// they are asked before any of it starts.
func (d *decision) agentsAtGate() (n int64) {
	if d.event.Kind != AgentGate || !d.session.attended() || d.ticket().Queued {
		return 1
	}
	d.eachWaiting(func(t *Ticket) {
		if !t.Queued && !d.policy.exempts(t.Model) {
			n++
		}
	})
	return max(n, 1)
}

func (s *Session) liveAgents() (live []*Loop) {
	for _, id := range s.agents() {
		if !s.Loops[id].Ended {
			live = append(live, s.Loops[id])
		}
	}
	return live
}

// hasAgents reports whether any agent runs or waits whose parent matches.
func (s *Session) hasAgents(matches func(parent string) bool) (has bool) {
	s.eachWaiting(func(t *Ticket) { has = has || matches(t.Loop) })
	for _, start := range s.Starting {
		has = has || matches(start.Parent)
	}
	for id, loop := range s.Loops {
		has = has || id != mainLoop && !loop.Ended && matches(loop.Parent)
	}
	return has
}

// countEnd takes in the end of the event's agent.
func (d *decision) countEnd() {
	agent := d.loop
	parent := d.session.Loops[agent.Parent]
	if agent.Ended {
		return
	}
	d.learnAgentCost(agent)
	switch {
	case parent == nil || parent.FanOut.Wanted == 0:
	case agent.Stop != nil || agent.WoundDown:
		parent.FanOut.Stopped++
	case !d.event.Failed:
		parent.FanOut.Finished++
	}
}

// closeFanOut tells the loop and the person how much of a fan-out was done, once it is over, if the guard cut it short.
func (d *decision) closeFanOut() {
	f := d.loop.FanOut
	if f.Wanted == 0 || d.session.hasAgents(func(parent string) bool { return parent == d.event.Loop }) {
		return
	}
	d.loop.FanOut = FanOut{}
	if f.Wanted < 2 || f.Refused+f.Stopped == 0 || d.policy.Mode == Observe {
		return
	}
	d.notify(f.describe())
	d.loop.Notes = append(d.loop.Notes, words.Prefix+f.describe()+" Do not report this work as complete.")
}

func (f FanOut) describe() string {
	switch f.Wanted {
	case f.Refused:
		return fmt.Sprintf("none of the %d agents was started.", f.Wanted)
	case f.Stopped:
		return fmt.Sprintf("each of the %d agents was made to end early.", f.Wanted)
	}
	var causes []string
	if f.Refused > 0 {
		causes = append(causes, words.Count(f.Refused, "was", "were")+" not started")
	}
	if f.Stopped > 0 {
		causes = append(causes, words.Count(f.Stopped, "was", "were")+" made to end early")
	}
	return fmt.Sprintf("%d of %d agents ran to the end: %s.", f.Finished, f.Wanted, strings.Join(causes, ", and "))
}
