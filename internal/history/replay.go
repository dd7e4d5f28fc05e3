package history

import (
	"cmp"
	"slices"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
)

// Intervention is one rule acting in one session, with its repeats over the next ten minutes.
type Intervention struct {
	At      time.Time    `json:"at"`
	Harness string       `json:"harness,omitempty"`
	Session string       `json:"session"`
	Rule    string       `json:"rule"`
	Action  guard.Action `json:"action"`
	// Fact gives the figures that tripped the rule, as a clause. The journal has none.
	Fact string `json:"fact,omitempty"`
	// Step is how many requests the loop had sent, and InAgent whether it was an agent.
	Step    int64 `json:"step"`
	InAgent bool  `json:"in_agent,omitempty"`
	Repeats int   `json:"repeats"`
	Stakes
	// Interrupts means that the work would not simply have gone on later.
	Interrupts bool `json:"-"`
	// raise would have spared it. Only a search for settings asks for that.
	raise guard.Raise
}

// RuleReplay is what one rule would have done.
type RuleReplay struct {
	Rule     string               `json:"rule"`
	Verdicts map[guard.Action]int `json:"verdicts"`
	Sessions int                  `json:"sessions"`
	Stakes
}

// Asked counts the rule's questions.
func (r RuleReplay) Asked() int { return r.Verdicts[guard.Ask] }

// Waited counts the verdicts after which the work would have gone on by itself.
func (r RuleReplay) Waited() int { return r.count(delaying...) }

// Refused counts the calls, agents and prompts that were turned away.
func (r RuleReplay) Refused() int { return r.count(guard.Refuse, guard.Drop) }

// Stopped counts the stops and wind-downs.
func (r RuleReplay) Stopped() int { return r.count(guard.Stop, guard.WindDown) }

func (r RuleReplay) count(actions ...guard.Action) (sum int) {
	for _, action := range actions {
		sum += r.Verdicts[action]
	}
	return sum
}

// Replay is what the guard would have done to a history.
type Replay struct {
	Rules         []RuleReplay   `json:"rules"`
	Interventions []Intervention `json:"interventions"`
	FanOuts       []FanOut       `json:"fan_outs,omitempty"`
	OnPlan        int            `json:"sessions_on_a_plan"`
	// Stakes is the sum of the rules', and so of the interventions'.
	Stakes
}

// Costliest returns at most n interventions, those with most saved or at stake first.
func (r Replay) Costliest(n int) []Intervention {
	sorted := slices.Clone(r.Interventions)
	slices.SortStableFunc(sorted, func(a, b Intervention) int {
		return cmp.Or(cmp.Compare(b.Both().USD, a.Both().USD), cmp.Compare(b.Both().Unpriced, a.Both().Unpriced))
	})
	return slices.Clone(sorted[:min(n, len(sorted))])
}

// episode is how long a rule's repeats in a session count as one intervention.
const episode = 10 * time.Minute

// replayer is a replay in progress.
type replayer struct {
	Replay
	history *History
	policy  guard.Policy
	pool    guard.Pool
	// sessions holds those that have begun and are not over, by number.
	sessions []*replayedSession
	rules    map[string]*RuleReplay
	decider  guard.Decider

	// The rest describes the moment that is being played.
	event   guard.Event
	now     time.Time
	session *replayedSession
}

type replayedSession struct {
	guard.Session
	// latest is, for each rule that has acted, the place of its last intervention in Replay.Interventions.
	latest map[string]int
	claims claims
}

// unknownPlan tells the core that a session is on a plan, and nothing else.
var unknownPlan = []guard.Window{{Kind: guard.Weekly}}

// Replay runs the guard over the timeline as in observe mode: the past goes on as it did, whatever the verdicts.
func (t *Timeline) Replay(c *config.Config) Replay { return t.replay(c, guard.Decider{}) }

func (t *Timeline) replay(c *config.Config, decider guard.Decider) Replay {
	r := &replayer{
		Replay:   Replay{Rules: []RuleReplay{}, Interventions: []Intervention{}},
		decider:  decider,
		history:  t.History,
		policy:   c.Policy,
		sessions: make([]*replayedSession, len(t.sessions)),
		rules:    map[string]*RuleReplay{},
	}
	r.policy.Mode = guard.Observe
	for _, s := range t.sessions {
		if s.onPlan {
			r.OnPlan++
		}
	}
	for place, m := range t.moments {
		l := t.loops[m.loop]
		number := l.session.number
		if r.sessions[number] == nil {
			r.sessions[number] = &replayedSession{}
		}
		r.session = r.sessions[number]
		r.now = time.UnixMilli(m.at)
		r.play(l, l.step(m.step))
		if place == l.session.last {
			r.sessions[number] = nil
		}
	}
	for _, one := range r.Interventions {
		r.rules[one.Rule].add(one.Stakes)
		r.add(one.Stakes)
	}
	for _, rule := range guard.Rules {
		if replayed := r.rules[rule.Name]; replayed != nil {
			r.Rules = append(r.Rules, *replayed)
		}
	}
	return r.Replay
}

// play turns a step back into an event, and decides it.
func (r *replayer) play(l *loop, s step) {
	r.event = guard.Event{
		Kind:        eventKinds[s.kind],
		Session:     l.Session,
		Loop:        l.Agent,
		Attended:    l.session.attended,
		Ticket:      "gate",
		Origin:      origins[s.origin],
		Fingerprint: s.fingerprint,
		Traits:      guard.Traits{Outline: s.outline, Marks: s.marks},
		Failed:      s.failed,
		MidTurn:     s.midTurn,
		Automatic:   s.automatic,
		Source:      guard.Source{Harness: l.Harness, Account: l.Harness, Lacks: l.lacks},
	}
	// A terminal that has a dialog of the guard's own, and no gate for requests, waits for an answer by holding a call.
	r.event.Can.Hold = l.session.attended && !l.lacks.Dialog && !l.lacks.Answers
	claims := &r.session.claims
	claims.follow(&r.event)
	switch s.kind {
	case agentStep:
		r.describeAgent(l)
		if len(l.fanOut) > 1 && r.now.UnixMilli() <= l.calledAt {
			r.plan(l.fanOut)
		}
		r.decide()
		claims.passOn(l.parent, l.Agent)
		r.event.Kind = guard.AgentStarted
	case callStep, resultStep:
		r.event.Ticket = ticketOf(s.of)
	case requestStep:
		r.event.Model = l.requests[s.of].Model
	case responseStep:
		r.describeResponse(l, s)
		r.charge(claims, Spend{&l.requests[s.of], l.Log})
	}
	r.decide()
}

func (r *replayer) describeAgent(agent *loop) {
	e := &r.event
	e.Loop = agent.parent
	e.Ticket = agent.Agent
	e.Agent = agent.Agent
	if agent.Call != "" {
		e.Call = ticketOf(callKey(agent.Call))
	}
	e.Model = agent.firstModel()
}

func (r *replayer) describeResponse(l *loop, s step) {
	request := &l.requests[s.of]
	e := &r.event
	e.Model = request.Model
	e.Usage = &request.Usage
	e.Price = guard.Price{USD: request.USD, Known: request.Priced}
	e.CacheSeconds = int64(request.cacheSeconds)
	e.Windows = l.windows[int32(s.of)]
	if l.session.onPlan && e.Windows == nil {
		e.Windows = unknownPlan
	}
}

func (r *replayer) decide() guard.Verdict {
	s := r.session
	verdict := r.decider.Decide(&r.policy, guard.State{Session: &s.Session, Pool: &r.pool}, &r.event, r.now)
	for _, record := range verdict.Records {
		if one, intervenes := InterventionOf(record); intervenes {
			one.Session = r.event.Session
			reason := reasonOf(one.Rule, verdict.Reasons)
			one.Fact = reason.Fact
			one.raise = reason.Raise
			s.claims.open(r.record(s, one), &one, &r.event)
		}
	}
	return verdict
}

func reasonOf(rule string, reasons []guard.Reason) guard.Reason {
	for _, reason := range reasons {
		if reason.Rule == rule {
			return reason
		}
	}
	return guard.Reason{}
}

var intervening = []guard.Action{
	guard.Wait, guard.Park, guard.Compact, guard.Ask, guard.Refuse, guard.Drop, guard.WindDown, guard.Stop,
}

// delaying is the actions after which work goes on by itself.
var delaying = []guard.Action{guard.Wait, guard.Park, guard.Compact}

// InterventionOf returns a journal row as an intervention, if it is one.
func InterventionOf(record guard.Record) (Intervention, bool) {
	action := guard.Action(record.What)
	one := Intervention{
		At:         record.Time,
		Harness:    record.Harness,
		Session:    record.Session,
		Rule:       record.Rule,
		Action:     action,
		Step:       record.Step,
		InAgent:    record.Agent,
		Interrupts: !slices.Contains(delaying, action),
	}
	return one, slices.Contains(intervening, action)
}

// record adds an intervention, or counts it as a repeat of the rule's last, and returns its place.
func (r *replayer) record(s *replayedSession, one Intervention) int {
	if r.rules[one.Rule] == nil {
		r.rules[one.Rule] = &RuleReplay{Rule: one.Rule, Verdicts: map[guard.Action]int{}}
	}
	r.rules[one.Rule].Verdicts[one.Action]++
	place, seen := s.latest[one.Rule]
	if !seen {
		r.rules[one.Rule].Sessions++
	} else if last := &r.Interventions[place]; last.Action == one.Action && one.At.Sub(last.At) < episode {
		last.Repeats++
		return place
	}
	if s.latest == nil {
		s.latest = map[string]int{}
	}
	s.latest[one.Rule] = len(r.Interventions)
	r.Interventions = append(r.Interventions, one)
	return s.latest[one.Rule]
}

// During returns the interventions from one time to another. They must be in order.
func During(all []Intervention, from, to time.Time) []Intervention {
	place := func(t time.Time) int {
		i, _ := slices.BinarySearchFunc(all, t, func(one Intervention, t time.Time) int { return one.At.Compare(t) })
		return i
	}
	return all[place(from):place(to.Add(time.Millisecond))]
}

// Met returns the interventions in a burst, or in the minutes that led to it.
func (b Burst) Met(all []Intervention) []Intervention {
	return During(all, b.From.Add(-burstStep), b.To)
}

// Met returns the interventions in the window that ended in the lock-out.
func (l LockOut) Met(all []Intervention) []Intervention { return During(all, l.From, l.At) }

// Unseen says which rules a transcript cannot show, and why.
var Unseen = []struct {
	Rules string `json:"rules"`
	Why   string `json:"why"`
}{
	{"plan, plan-full, burn, reserve, and budget and daily on a plan", "only Codex's transcripts hold plan percentages"},
	{"lineage", "no transcript says from inside which session a process was started"},
	{"scope, stop", "they follow from a job or a person"},
}
