package guard

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// MachineUsage is the part of a machine's pool that other machines need: counts and times, and no session's id.
// Each machine writes only its own, so one that was cut off rejoins by writing it again.
type MachineUsage struct {
	Running     int64   `json:"running,omitempty"`
	Spares      int64   `json:"spares,omitempty"`
	Queue       []Slot  `json:"queue,omitempty"`
	Starts      Moments `json:"starts,omitempty"`
	Wakes       Moments `json:"wakes,omitempty"`
	AgentTokens Series  `json:"agent_tokens,omitempty"`
	AgentUSD    Series  `json:"agent_usd,omitempty"`
	Daily       Series  `json:"daily,omitempty"`
	DailyTokens Series  `json:"daily_tokens,omitempty"`
	// Plans has one for each harness: machines that share a pool share their accounts.
	Plans map[string]*Plan `json:"plans,omitempty"`
}

// Peer is a machine, as it last showed itself.
type Peer struct {
	Name string    `json:"name"`
	Seen time.Time `json:"seen"`
	// Stop is the last that a person ordered there.
	Stop Order `json:"stop,omitzero"`
	MachineUsage
}

// stopsHeard is how many of other machines' stops are remembered.
const stopsHeard = 64

// Peer returns this machine as others should see it.
func (p *Pool) Peer(name string, now time.Time) Peer {
	usage := MachineUsage{
		Running:     p.runningHere(),
		Spares:      p.sparesHere(),
		Starts:      slices.Clone(p.Starts),
		Wakes:       slices.Clone(p.Wakes),
		AgentTokens: slices.Clone(p.AgentTokens),
		AgentUSD:    slices.Clone(p.AgentUSD),
		Daily:       slices.Clone(p.Daily),
		DailyTokens: slices.Clone(p.Unpriced.Tokens),
	}
	for _, place := range p.Queue {
		anonymous := Slot{Lease: Lease{Seen: place.Seen}, Since: place.Since, Attended: place.Attended, Limit: place.Limit}
		anonymous.Priority = place.Priority
		usage.Queue = append(usage.Queue, anonymous)
	}
	for _, plan := range p.Plans {
		usage.addPlan(plan)
	}
	return Peer{name, now, p.LastStop, usage}
}

// addPlan sums the work on a harness's plans, and keeps the latest reading of each window.
func (u *MachineUsage) addPlan(plan *Plan) {
	if u.Plans[plan.Harness] == nil {
		put(&u.Plans, plan.Harness, &Plan{Harness: plan.Harness})
	}
	sum := u.Plans[plan.Harness]
	sum.Attribution.TotalUSD += plan.Attribution.TotalUSD
	sum.Daily = append(sum.Daily, plan.Daily...)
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
	}
	if r.At.After(readings[i].At) {
		readings[i] = r
	}
	return readings
}

// Shift moves every time of the machine's own clock, to or from the clock that all machines share.
func (p *Peer) Shift(by time.Duration) {
	seconds := by.Round(time.Second).Seconds()
	shift(by, &p.Seen, &p.Stop.At)
	for i := range p.Queue {
		shift(by, &p.Queue[i].Seen, &p.Queue[i].Since)
	}
	for _, moments := range []Moments{p.Starts, p.Wakes} {
		for i := range moments {
			moments[i] += by.Milliseconds()
		}
	}
	shiftSeries := func(all ...Series) {
		for _, series := range all {
			for i, bucket := range series {
				series[i] = Bucket{bucket[0] + seconds, bucket.amount()}
			}
		}
	}
	shiftSeries(p.AgentTokens, p.AgentUSD, p.Daily, p.DailyTokens)
	for _, plan := range p.Plans {
		shift(by, &plan.Seen)
		shiftSeries(plan.Daily)
		for _, r := range plan.Readings {
			shift(by, &r.At)
			for i, sample := range r.Trail {
				r.Trail[i] = Sample{sample.percent(), sample[1] + seconds}
			}
		}
	}
}

// OutOfTouch returns a machine as it counts once the shared store no longer has it. Its spend counts until that ages
// out. Its slots do not, since nobody would hear of their release.
func (p Peer) OutOfTouch() Peer {
	p.Running = 0
	p.Spares = 0
	p.Queue = nil
	return p
}

// Gather takes in the other machines, in place of what was known of them. One that has been silent for
// PEER_TTL_SECONDS holds no slot.
func (p *Pool) Gather(policy *Policy, peers []Peer, now time.Time) {
	spans := p.spans(policy)
	var sum MachineUsage
	for _, peer := range peers {
		if within(peer.Seen, now, policy.PeerTTL) {
			sum.Running += peer.Running
			sum.Spares += peer.Spares
		}
		sum.Queue = append(sum.Queue, peer.Queue...)
		sum.Starts = append(sum.Starts, peer.Starts.recent(now, spans.kept)...)
		sum.Wakes = append(sum.Wakes, peer.Wakes.recent(now, spans.kept)...)
		sum.AgentTokens = append(sum.AgentTokens, peer.AgentTokens...)
		sum.AgentUSD = append(sum.AgentUSD, peer.AgentUSD...)
		sum.Daily = append(sum.Daily, peer.Daily...)
		sum.DailyTokens = append(sum.DailyTokens, peer.DailyTokens...)
		for _, plan := range peer.Plans {
			sum.addPlan(plan)
		}
		p.followRemoteStop(peer.Stop, now)
	}
	sum.Queue = slices.DeleteFunc(sum.Queue, func(place Slot) bool { return place.silent(now, queueTerm) })
	sum.AgentTokens = sumOfSeries(sum.AgentTokens, now, spans)
	sum.AgentUSD = sumOfSeries(sum.AgentUSD, now, spans)
	sum.Daily = sumOfSeries(sum.Daily, now, dailySpans)
	sum.DailyTokens = sumOfSeries(sum.DailyTokens, now, dailySpans)
	for _, plan := range sum.Plans {
		plan.Daily = sumOfSeries(plan.Daily, now, dailySpans)
	}
	p.Elsewhere = sum
}

// followRemoteStop carries out another machine's stop once, and its withdrawal only if the stop was carried out.
func (p *Pool) followRemoteStop(o Order, now time.Time) {
	heard := p.Heard[o.Serial]
	isNews := o.Verb == StopVerb && heard == "" || o.Verb == ResumeVerb && heard == StopVerb
	if !isNews {
		return
	}
	p.addOrder(o, now)
	put(&p.Heard, o.Serial, o.Verb)
	if len(p.Heard) > stopsHeard {
		delete(p.Heard, slices.Min(slices.Collect(maps.Keys(p.Heard))))
	}
}

// StandAlone is for settings that name no shared store: other machines do not count.
func (p *Pool) StandAlone() {
	p.Elsewhere = MachineUsage{}
	p.Disconnected = ""
}

// tellOfConnection tells a session when the other machines have gone out of reach, and when they are back.
func (d *decision) tellOfConnection() {
	disconnected := d.pool.Disconnected != ""
	if disconnected == d.session.ToldOfDisconnect || !d.showsNotices() {
		return
	}
	d.session.ToldOfDisconnect = disconnected
	if disconnected {
		d.record(WhatAlone, Reason{Rule: "store"})
		cause := strings.TrimSuffix(d.pool.Disconnected, ".")
		d.notify("the shared store is out of reach, so this machine decides alone: " + cause + ".")
	} else {
		d.record(WhatRejoin, Reason{Rule: "store"})
		d.notify("the shared store answers again.")
	}
}

// showsNotices reports whether the person would see a notice in this event's verdict.
func (d *decision) showsNotices() bool {
	e := d.event
	endsTurn := e.Kind == TurnEnd && !d.lacks().RequestGate
	return !e.NoReply && (d.lacks().Awaits(e.Kind) || e.Kind == Tick || e.Kind == SessionStart || endsTurn)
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

func (p *Pool) daily(now time.Time) float64 {
	return p.Daily.sum(now, day) + p.Elsewhere.Daily.sum(now, day)
}

func (p *Pool) dailyTokens(now time.Time) int64 {
	return int64(p.Unpriced.Tokens.sum(now, day) + p.Elsewhere.DailyTokens.sum(now, day))
}

// dailyPoints is what unattended sessions have taken of the weekly window: an account's here, its harness's elsewhere.
func (p *Pool) dailyPoints(account, harness string, now time.Time) (points float64) {
	for _, plan := range []*Plan{p.Plans[account], p.Elsewhere.Plans[harness]} {
		if plan != nil {
			points += plan.Daily.sum(now, day)
		}
	}
	return points
}

// readings returns the latest reading of each window of an account here, or of its harness elsewhere.
// They must not be changed.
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
