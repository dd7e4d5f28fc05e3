package e2e

import (
	"encoding/json"
	"slices"
	"testing"

	"agent-guard/internal/drill"
)

func playCases(t *testing.T, s setup, chosen func(drill.Case) bool) {
	t.Parallel()
	for _, c := range s.stage.Cases() {
		if !chosen(c) {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			var rows []string
			rig := s.rig(t)
			rig.Inspect = func(sandbox *drill.Sandbox) { rows = (&box{sandbox, t}).journal() }
			tally, err := rig.Play(t.Context(), c)
			must(t, err)
			if !c.Kept(tally) {
				t.Errorf("promised %q, but the API saw %+v; journal: %v", c.Promise, tally, rows)
			}
			if !c.Legitimate && len(rows) == 0 {
				t.Error("the guard journalled nothing, so the case ended by itself")
			}
		})
	}
}

func TestOldestClientKeepsThePromises(t *testing.T) {
	short := []string{
		"flat-fanout", "recursive-fanout", "ten-reviews", "refusal-storm", "stop-hook-loop", "process-chain", "plan-wall",
	}
	playCases(t, claudeMod.withClient("oldest-claude"), func(c drill.Case) bool { return slices.Contains(short, c.Name) })
}

func TestDrillCommandUsesTheLimitsInTheClientsSettings(t *testing.T) {
	b := newBox(t, inOrder())
	must(t, b.WriteFile("home/.claude/settings.json", `{"env": {"AGENT_GUARD_AGENT_MAX": "2"}}`))
	var report struct {
		Results []struct{ Unguarded, Guarded drill.Tally }
	}
	must(t, json.Unmarshal([]byte(b.guard("drill", "--json", "ten-reviews")), &report))
	result := report.Results[0]
	equal(t, "agents at once, guarded", result.Guarded.AgentsAtOnce, 2)
	equal(t, "agents, guarded", result.Guarded.Agents, 10)
	if result.Unguarded.AgentsAtOnce <= 2 {
		t.Errorf("unguarded, only %d agents ran at once", result.Unguarded.AgentsAtOnce)
	}
	equal(t, "requests to the user's own API", b.tally().Requests, 0)
	equal(t, "rows in the user's own journal", len(b.journal()), 0)
}
