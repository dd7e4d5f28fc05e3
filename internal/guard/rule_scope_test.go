package guard_test

import (
	"testing"

	. "agent-guard/internal/guard"
	"agent-guard/internal/guard/scope"
)

func TestNothingLiftsAJobsScope(t *testing.T) {
	w := newWorld(t)
	w.policy.WriteScope = &scope.WriteScope{Root: "/repo", Allowed: []string{"src"}}
	main := w.attended()
	main.command("pause")
	main.send(Event{Kind: ToolGate, Ticket: "t", Targets: []scope.Target{{Typed: "/repo/lib/a", Real: "/repo/lib/a"}}}).is(Refuse, "scope").says("which is src")
}
