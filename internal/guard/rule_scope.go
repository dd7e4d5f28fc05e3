package guard

import (
	"strings"

	"agent-guard/internal/guard/scope"
)

const ruleScope = "scope"

func scopeRule() *Rule {
	return &Rule{
		Name: ruleScope, Trips: "During a job's run, a call would write outside the job's scope, or to a protected file. Nothing lifts this.",
		Attended: Refuse, Unattended: Refuse, LiftGroup: NeverLifted,
		check: func(d *decision) *Reason {
			for _, target := range d.Targets {
				if trespass := d.WriteScope.JudgeTarget(target); trespass != "" {
					r := tripped(ruleScope, d.WriteScope.Name(target.Real), trespass)
					r.path = d.WriteScope.Name(target.Real)
					if trespass == scope.OutOfScope {
						r.Fact += ", which is " + strings.Join(d.WriteScope.Allowed, ", ")
					}
					return r
				}
			}
			return nil
		},
		fact: "%q is %s", limit: func(*Policy) []any { return []any{"lib/other.go", scope.OutOfScope} },
		advice: "Leave it as it is. If the job needs that change, say so in your summary.",
	}
}
