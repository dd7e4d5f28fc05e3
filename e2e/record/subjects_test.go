//go:build record

package record

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/drill"
	"agent-guard/internal/harness/all"
)

// subject is a harness to record, guarded in one of the ways that it can be.
type subject struct {
	stage *drill.Stage
	quirks
}

// quirks is what does not follow from a harness's declaration. Most harnesses have none.
type quirks struct {
	// name begins the names of its scripts. The default is the harness's.
	name string
	// skips names the scenarios to which it cannot be brought.
	skips []string
	// summaryIsAStep means that the API cannot tell the request for a compaction's summary from the loop's next.
	summaryIsAStep bool
}

var knownQuirks = map[string]quirks{
	"claude-code":       {name: "mod"},
	"claude-code-hooks": {name: "hooks", skips: []string{"plan", "failed-agent"}},
	"gemini":            {skips: []string{"plan", "nested", "compaction"}},
	"copilot":           {skips: []string{"plan"}, summaryIsAStep: true},
}

// subjects returns every harness in the list. One that takes both a plugin and hooks is there twice.
func subjects() (found []subject) {
	add := func(name string, stage *drill.Stage) {
		s := subject{stage, knownQuirks[name]}
		s.name = cmp.Or(s.name, name)
		found = append(found, s)
	}
	for _, stage := range all.Stages {
		add(stage.Harness.Name, stage)
		if hooked := stage.WithHooks(); hooked.PreferHooks {
			add(stage.Harness.Name+"-hooks", hooked)
		}
	}
	return found
}

// folder is that of the harness's package, whose testdata gets the scripts.
func (s subject) folder() string { return strings.ReplaceAll(s.stage.Harness.Name, "-", "") }

func (s subject) plays(c scenario) bool {
	lacks := s.stage.Lacks()
	cannot := c.onPlan && lacks.PlanWindows || c.startsAgents && lacks.Agents
	return !cannot && !slices.Contains(s.skips, c.name)
}

// newSandbox keeps what a client unpacks beside its pinned copy.
func (s subject) newSandbox(script drill.Script) (*drill.Sandbox, error) {
	client := tool(s.stage.Program())
	stage := *s.stage
	stage.Cache = filepath.Join(filepath.Dir(client), "..", "..", "unpacked")
	return drill.NewSandbox(&stage, client, script)
}
