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
	Session string       `json:"session"`
	Rule    string       `json:"rule"`
	Action  guard.Action `json:"action"`
	// Step is how many requests the loop had sent, and InAgent whether it was an agent.
	Step    int64 `json:"step"`
	InAgent bool  `json:"in_agent,omitempty"`
	Repeats int   `json:"repeats"`
	// Interrupts means that the work would not simply have gone on later.
	Interrupts bool `json:"-"`
}

// RuleReplay is what one rule would have done.
type RuleReplay struct {
	Rule     string               `json:"rule"`
	Verdicts map[guard.Action]int `json:"verdicts"`
	Sessions int                  `json:"sessions"`
	// SpendAfter is what those sessions spent after the rule first acted in each: an upper bound on the saving.
	SpendAfter float64 `json:"spend_after_first_upper_bound_usd"`
}

// Replay is what the guard would have done to a history.
type Replay struct {
	Rules         []RuleReplay   `json:"rules"`
	Interventions []Intervention `json:"interventions"`
	OnPlan        int            `json:"sessions_on_a_plan"`
	// SpendAfter is what sessions spent after their first intervention by any rule.
	SpendAfter float64 `json:"spend_after_first_upper_bound_usd"`
}

// episode is how long a rule's repeats in a session count as one intervention.
const episode = 10 * time.Minute

type replaying struct {
	Replay
	policy   guard.Policy
	pool     guard.Pool
	sessions []replayedSession
	rules    map[string]*RuleReplay
	price    func(model string, u guard.Usage) guard.Price
	// event is reused, as there are millions.
	event guard.Event
}

type replayedSession struct {
	guard.Session
	// latest is, for each rule that has acted, its last intervention's place.
	latest map[string]int
}

// unknownPlan tells the core that a session is on a plan, and nothing else.
var unknownPlan = []guard.Window{{Kind: guard.Weekly}}

// Replay runs the guard over the timeline as in observe mode: the past goes on as it did, whatever the verdicts.
func (t *Timeline) Replay(c *config.Config) Replay {
	rates := rateCache(c.Prices)
	r := &replaying{policy: c.Policy, sessions: make([]replayedSession, t.sessions), rules: map[string]*RuleReplay{}}
	r.policy.Mode, r.Interventions, r.Rules = guard.Observe, []Intervention{}, []RuleReplay{}
	r.OnPlan = t.onPlans
	r.price = func(model string, u guard.Usage) guard.Price {
		rate, known := rates(model)
		return guard.Price{USD: rate.Cost(u), Known: known}
	}
	for _, m := range t.moments {
		r.play(m)
	}
	for _, rule := range guard.Rules {
		if replayed := r.rules[rule.Name]; replayed != nil {
			r.Rules = append(r.Rules, *replayed)
		}
	}
	return r.Replay
}

func (r *replaying) play(m moment) {
	l, step, e := m.loop, m.step, &r.event
	*e = guard.Event{
		Kind: step.Kind, Session: l.Session, Loop: l.Agent, Attended: l.attended, Ticket: cmp.Or(step.Ticket, "gate"),
		Origin: step.Origin, Fingerprint: step.Fingerprint, Failed: step.Failed, MidTurn: step.MidTurn, Automatic: step.Automatic,
		Source: guard.Source{Harness: l.Harness, Account: l.Harness},
	}
	switch step.Kind {
	case guard.AgentGate:
		e.Loop, e.Ticket, e.Agent, e.Call = l.Parent, l.Agent, l.Agent, l.Call
		if len(l.Requests) > 0 {
			e.Model = l.Requests[0].Model
		}
		r.decide(m)
		e.Kind = guard.AgentStarted
	case guard.RequestGate:
		e.Model = l.Requests[step.Request].Model
	case guard.Response:
		request := &l.Requests[step.Request]
		e.Model, e.Usage, e.CacheSeconds, e.Windows = request.Model, &request.Usage, int64(step.CacheSeconds), l.Windows[step.Request]
		if e.Price = r.price(request.Model, request.Usage); l.onPlan && e.Windows == nil {
			e.Windows = unknownPlan
		}
		r.charge(&r.sessions[l.session], e.Price.USD)
	}
	r.decide(m)
}

func (r *replaying) charge(s *replayedSession, usd float64) {
	for rule := range s.latest {
		r.rules[rule].SpendAfter += usd
	}
	if len(s.latest) > 0 {
		r.SpendAfter += usd
	}
}

func (r *replaying) decide(m moment) {
	s := &r.sessions[m.loop.session]
	for _, record := range guard.Decide(&r.policy, guard.State{Session: &s.Session, Pool: &r.pool}, &r.event, time.UnixMilli(m.at)).Records {
		if one, intervenes := InterventionOf(record); intervenes {
			one.Session = m.loop.Session
			r.intervene(s, one)
		}
	}
}

// InterventionOf returns a journal row as an intervention, if it is one.
func InterventionOf(record guard.Record) (Intervention, bool) {
	action := guard.Action(record.What)
	return Intervention{
		At: record.Time, Session: record.Session, Rule: record.Rule, Action: action, Step: record.Step, InAgent: record.Agent, Interrupts: action != guard.Wait,
	}, slices.Contains([]guard.Action{guard.Wait, guard.Ask, guard.Refuse, guard.Drop, guard.WindDown, guard.Stop}, action)
}

func (r *replaying) intervene(s *replayedSession, one Intervention) {
	if r.rules[one.Rule] == nil {
		r.rules[one.Rule] = &RuleReplay{Rule: one.Rule, Verdicts: map[guard.Action]int{}}
	}
	r.rules[one.Rule].Verdicts[one.Action]++
	last, seen := s.latest[one.Rule]
	if !seen {
		r.rules[one.Rule].Sessions++
	} else if known := &r.Interventions[last]; known.Action == one.Action && one.At.Sub(known.At) < episode {
		known.Repeats++
		return
	}
	if s.latest == nil {
		s.latest = map[string]int{}
	}
	s.latest[one.Rule], r.Interventions = len(r.Interventions), append(r.Interventions, one)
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
	{"plan, plan-full, burn, reserve, and budget on a plan", "only Codex's transcripts hold plan percentages"},
	{"lineage", "no transcript says from inside which session a process was started"},
	{"scope, stop", "they follow from a job or a person"},
}
