package guard

import (
	"slices"
	"strings"
	"time"
)

// Reason is one rule that tripped.
type Reason struct {
	Rule   string `json:"rule"`
	Action Action `json:"action"`
	// Fact gives the figures, as a clause.
	Fact string `json:"fact"`
	// Raise would have spared the question: see Decider.
	Raise Raise `json:"-"`

	figures []any
	cover   cover
	// advice, if set, stands in for the rule's.
	advice string
	// wait is how long until a Wait is worth asking about again.
	wait time.Duration
	// beyondYes means that no Approval covers it, and beyondLift that no lift does.
	beyondYes, beyondLift bool
	// beyondStanding means that its check has weighed an earlier yes already.
	beyondStanding bool
	// parksUntilReset means that the reset of its window is near enough to be waited for.
	parksUntilReset bool
	// roomAt is when a wait for spare room ends.
	roomAt time.Time
	// window and path are for the journal and a job's ledger.
	window Window
	path   string
}

// cover is how far one answer to a reason reaches.
type cover struct {
	// Condition is shared by the reasons that one answer settles. It is the rule's name unless a check sets it.
	Condition string `json:"condition"`
	Loop      string `json:"loop,omitempty"`
	// A yes lasts until Until, if that is set, and while the loop's context is at least Above.
	Until time.Time `json:"until,omitzero"`
	Above int64     `json:"above,omitempty"`
}

// tripped is a check's answer, with the figures for its rule's fact.
func tripped(figures ...any) *Reason { return &Reason{figures: figures} }

// trippedForWindow is tripped for a reason to which a yes lasts WINDOW_SECONDS.
func (d *decision) trippedForWindow(figures ...any) *Reason {
	return &Reason{figures: figures, cover: cover{Until: d.now.Add(d.policy.Window)}}
}

func (r Reason) rule() *Rule { return rulesByName[r.Rule] }

func hasRule(reasons []Reason, name string) bool {
	return slices.ContainsFunc(reasons, func(r Reason) bool { return r.Rule == name })
}

func only(action Action, reasons []Reason) []Reason {
	return slices.DeleteFunc(slices.Clone(reasons), func(r Reason) bool { return r.Action != action })
}

func facts(reasons []Reason) string {
	var all []string
	for _, r := range reasons {
		if !slices.Contains(all, r.Fact) {
			all = append(all, r.Fact)
		}
	}
	return strings.Join(all, "; ")
}
