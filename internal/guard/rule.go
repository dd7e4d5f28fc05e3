package guard

import (
	"fmt"
	"slices"
	"time"

	"agent-guard/internal/words"
)

// LiftGroup is the group of rules that one `allow` lifts.
type LiftGroup string

// The scopes. AllLimits lifts the next two as well.
const (
	AllLimits     LiftGroup = "all"
	AgentLimits   LiftGroup = "agents"
	ContextLimits LiftGroup = "context"
	// NeverLifted is never lifted.
	NeverLifted LiftGroup = "none"
)

// Rule is one limit: when it trips, what it does then, and its words.
type Rule struct {
	Name string
	// Trips says when, with settings named in backquotes.
	Trips                string
	Attended, Unattended Action
	LiftGroup            LiftGroup

	// check returns nil if the rule does not trip.
	check func(*decision) *Reason
	// fact is the format of the figures, and limit gives those at which the rule just trips.
	fact  string
	limit func(*Policy) []any
	// advice tells the model what it can do instead, or the person after a drop.
	advice string

	// question ends the dialog's text. The safe choice comes first, since Enter takes it.
	question string
	options  []Option
	// declined is the action once the person has said no.
	declined Action
	// restart begins the rule's count again, where that is what a yes means.
	restart func(*decision, *Loop)
	// passes means that a stop ends by itself when the rule no longer trips.
	passes bool
}

// cover is how far one answer to a reason reaches.
type cover struct {
	// Condition is shared by the reasons that one answer settles.
	Condition string `json:"condition"`
	Loop      string `json:"loop,omitempty"`
	// A yes lasts until Until, if that is set, and while the loop's context is at least Above.
	Until time.Time `json:"until,omitzero"`
	Above int64     `json:"above,omitempty"`
}

// Rules is every rule, in the order of the documentation. init fills it, as checks refer to their own rule.
var Rules []*Rule

var ruleNamed = map[string]*Rule{}

func init() {
	Rules = slices.Concat(planRules(), agentRules(), contextRules(), []*Rule{retryRule()},
		stallRules(), budgetRules(), []*Rule{reserveRule()}, churnRules(), []*Rule{lineageRule(), stopRule(), scopeRule()})
	for _, rule := range Rules {
		ruleNamed[rule.Name] = rule
	}
}

// tripped is a check's answer: the arguments of its rule's fact.
func tripped(rule string, figures ...any) *Reason {
	return &Reason{Rule: rule, Fact: fmt.Sprintf(ruleNamed[rule].fact, figures...), cover: cover{Condition: rule}}
}

// counted is a figure with its noun. Like tokenCount, it is put into words only if its rule trips.
type counted struct {
	n    int64
	noun string
}

func (c counted) String() string { return words.Count(c.n, c.noun, c.noun+"s") }

type tokenCount int64

func (t tokenCount) String() string { return words.Tokens(int64(t)) }

// trippedIf is tripped for the rules that only compare a count with its limit.
func trippedIf(trips bool, rule string, figures ...any) *Reason {
	if !trips {
		return nil
	}
	return tripped(rule, figures...)
}

// inLoop makes an answer to the reason cover that loop alone.
func (r *Reason) inLoop(id string) *Reason {
	if r != nil {
		r.cover.Condition, r.cover.Loop = r.Rule+":"+id, id
	}
	return r
}

// check evaluates the named rules.
func (d *decision) check(rules ...string) []Reason {
	var reasons []Reason
	for _, name := range rules {
		if reason := ruleNamed[name].check(d); reason != nil {
			reasons = append(reasons, *reason)
		}
	}
	return reasons
}

func hasRule(reasons []Reason, rule string) bool {
	return slices.ContainsFunc(reasons, func(r Reason) bool { return r.Rule == rule })
}
