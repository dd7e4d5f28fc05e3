package guard

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Share is the part of a machine's pool that other machines need: counts and times, and no session's id.
// Each machine writes only its own, so one that was cut off rejoins by writing it again.
type Share struct {
	Running     int64   `json:"running,omitempty"`
	Queue       []Slot  `json:"queue,omitempty"`
	Starts      Moments `json:"starts,omitempty"`
	Wakes       Moments `json:"wakes,omitempty"`
	AgentTokens Series  `json:"agent_tokens,omitempty"`
	AgentUSD    Series  `json:"agent_usd,omitempty"`
	Daily       Series  `json:"daily,omitempty"`
	// Plans has one for each harness: machines that share a pool share their accounts.
	Plans map[string]*Plan `json:"plans,omitempty"`
}

// Peer is a machine, as it last showed itself.
type Peer struct {
	Name string    `json:"name"`
	Seen time.Time `json:"seen"`
	// Stop is the last that a person ordered there.
	Stop Order `json:"stop,omitzero"`
	Share
}

// Peer returns this machine as others should see it.
func (p *Pool) Peer(name string, now time.Time) Peer {
	s := Share{
		Running: p.runningHere(), Starts: slices.Clone(p.Starts), Wakes: slices.Clone(p.Wakes),
		AgentTokens: slices.Clone(p.AgentTokens), AgentUSD: slices.Clone(p.AgentUSD), Daily: slices.Clone(p.Daily),
	}
	for _, waiter := range p.Queue {
		s.Queue = append(s.Queue, Slot{Seen: waiter.Seen, Since: waiter.Since, Attended: waiter.Attended, Limit: waiter.Limit})
	}
	for _, plan := range p.Plans {
		s.addPlan(plan)
	}
	return Peer{name, now, p.LastStop, s}
}

// addPlan keeps the latest reading of each of a harness's windows.
func (s *Share) addPlan(plan *Plan) {
	if s.Plans[plan.Harness] == nil {
		put(&s.Plans, plan.Harness, &Plan{Harness: plan.Harness})
	}
	sum := s.Plans[plan.Harness]
	sum.Shares.TotalUSD += plan.Shares.TotalUSD
	if plan.Seen.After(sum.Seen) {
		sum.Seen = plan.Seen
	}
	for _, r := range plan.Readings {
		sum.Readings = withLatest(sum.Readings, &Reading{r.Window, r.At, slices.Clone(r.Trail)})
	}
}

func withLatest(readings []*Reading, r *Reading) []*Reading {
	i := slices.IndexFunc(readings, func(known *Reading) bool { return known.Kind == r.Kind })
	if i < 0 {
		return append(readings, r)
	} else if r.At.After(readings[i].At) {
		readings[i] = r
	}
	return readings
}

// Shift moves every time of the machine's own clock, to or from the clock that all machines share.
func (p *Peer) Shift(by time.Duration) {
	shift := func(times ...*time.Time) {
		for _, t := range times {
			if !t.IsZero() {
				*t = t.Add(by)
			}
		}
	}
	shift(&p.Seen, &p.Stop.At)
	for i := range p.Queue {
		shift(&p.Queue[i].Seen, &p.Queue[i].Since)
	}
	for _, moments := range []Moments{p.Starts, p.Wakes} {
		for i := range moments {
			moments[i] += by.Milliseconds()
		}
	}
	for _, series := range []Series{p.AgentTokens, p.AgentUSD, p.Daily} {
		for i := range series {
			series[i][0] += by.Round(time.Second).Seconds()
		}
	}
	for _, plan := range p.Plans {
		shift(&plan.Seen)
		for _, r := range plan.Readings {
			shift(&r.At)
			for i := range r.Trail {
				r.Trail[i][1] += by.Round(time.Second).Seconds()
			}
		}
	}
}

// Gather takes in the other machines. A machine that has been silent for the time-out holds no slot.
func (p *Pool) Gather(policy *Policy, peers []Peer, now time.Time) {
	sum := Share{}
	for _, peer := range peers {
		if within(peer.Seen, now, policy.PeerTTL) {
			sum.Running += peer.Running
		}
		sum.Queue = append(sum.Queue, slices.DeleteFunc(slices.Clone(peer.Queue), func(s Slot) bool { return !within(s.Seen, now, queueSilence) })...)
		sum.Starts, sum.Wakes = append(sum.Starts, peer.Starts.recent(now, policy.Window)...), append(sum.Wakes, peer.Wakes.recent(now, policy.Window)...)
		sum.AgentTokens.add(now, policy.Window, peer.AgentTokens.sum(now, policy.Window))
		sum.AgentUSD.add(now, policy.Window, peer.AgentUSD.sum(now, policy.Window))
		sum.Daily.add(now, day, peer.Daily.sum(now, day))
		for _, plan := range peer.Plans {
			sum.addPlan(plan)
		}
		p.hear(peer.Stop, now)
	}
	p.Elsewhere, p.Alone = sum, ""
}

// stopsHeard is how many of other machines' stops are remembered.
const stopsHeard = 64

// hear carries out another machine's stop once, and its withdrawal only if the stop was carried out.
func (p *Pool) hear(o Order, now time.Time) {
	if heard := p.Heard[o.Serial]; o.Verb == StopVerb && heard == "" || o.Verb == ResumeVerb && heard == StopVerb {
		p.pass(o, now)
		if put(&p.Heard, o.Serial, o.Verb); len(p.Heard) > stopsHeard {
			delete(p.Heard, slices.Min(slices.Collect(maps.Keys(p.Heard))))
		}
	}
}

// Part leaves the machine to its own limits, for a reason that its sessions are told.
func (p *Pool) Part(reason string) { p.Elsewhere, p.Alone = Share{}, reason }

// tellIfAlone tells a session when the other machines have gone out of reach, and when they are back.
func (d *decision) tellIfAlone() {
	alone := d.pool.Alone != ""
	if alone == d.session.Alone || !d.Source.Lacks.Awaits(d.Kind) && d.Kind != Tick && d.Kind != SessionStart {
		return
	}
	if d.session.Alone = alone; alone {
		d.record(WhatAlone, Reason{Rule: "store"})
		d.notify("the shared store is out of reach, so only this machine's own limits hold: " + strings.TrimSuffix(d.pool.Alone, ".") + ".")
	} else {
		d.record(WhatRejoin, Reason{Rule: "store"})
		d.notify("the shared store answers again.")
	}
}

// The counts that span machines.

// Running counts the slots in use.
func (p *Pool) Running() int64 { return p.runningHere() + p.Elsewhere.Running }

func (p *Pool) starts(now time.Time, span time.Duration) int64 {
	return p.Starts.count(now, span) + p.Elsewhere.Starts.count(now, span)
}

func (p *Pool) wakes(now time.Time, span time.Duration) int64 {
	return p.Wakes.count(now, span) + p.Elsewhere.Wakes.count(now, span)
}

func (p *Pool) agentTokens(now time.Time, span time.Duration) float64 {
	return p.AgentTokens.sum(now, span) + p.Elsewhere.AgentTokens.sum(now, span)
}

func (p *Pool) agentUSD(now time.Time, span time.Duration) float64 {
	return p.AgentUSD.sum(now, span) + p.Elsewhere.AgentUSD.sum(now, span)
}

func (p *Pool) daily(now time.Time) float64 {
	return p.Daily.sum(now, day) + p.Elsewhere.Daily.sum(now, day)
}

// readings returns the latest reading of each window of an account here, or of its harness elsewhere. Do not change them.
func (p *Pool) readings(account, harness string) []*Reading {
	var all []*Reading
	if plan := p.Plans[account]; plan != nil {
		all = plan.Readings
	}
	if other := p.Elsewhere.Plans[harness]; other != nil {
		all = slices.Clone(all)
		for _, r := range other.Readings {
			all = withLatest(all, r)
		}
	}
	return all
}
