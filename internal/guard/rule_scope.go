package guard

import (
	"strings"

	"agent-guard/internal/guard/scope"
)

func init() {
	register(Rule{
		Name: "scope",
		Trips: "During a job's run, a call would write outside the job's scope, or to a protected file. " +
			"Nothing lifts this.",
		Attended: Refuse, Unattended: Refuse, LiftGroup: NeverLifted,
		gates: atTool, rank: 20, check: checkScope, escalatesPerCall: true,
		fact:   "%q is %s",
		limit:  func(*Policy) []any { return []any{"lib/other.go", scope.OutOfScope} },
		advice: "Leave it as it is. If the job needs that change, say so in your summary.",
	})
}

func checkScope(d *decision) *Reason {
	writeScope := d.policy.WriteScope
	if writeScope == nil {
		return nil
	}
	for _, target := range d.event.Targets {
		trespass := writeScope.JudgeTarget(target)
		if trespass == "" {
			continue
		}
		what := string(trespass)
		if trespass == scope.OutOfScope {
			what += ", which is " + strings.Join(writeScope.Allowed, ", ")
		}
		path := writeScope.Name(target.Real)
		r := tripped(path, what)
		r.path = path
		return r
	}
	return nil
}
