package e2e

import (
	"net/http"
	"os"
	"slices"
	"testing"

	"agent-guard/internal/drill"
)

// codexAndClaude is Codex's stage, in a home and on an API that serve Claude Code too.
func codexAndClaude() setup {
	stage := *codex.stage
	stage.Route = func(api *drill.API, routes *http.ServeMux) {
		codex.stage.Route(api, routes)
		claudeMod.stage.Route(api, routes)
	}
	both := codex
	both.stage = &stage
	return both
}

func TestCodexAndClaudeCodeShareTheLimitButNotThePlan(t *testing.T) {
	codex := codexAndClaude().box(t, func(r drill.Request) drill.Reply {
		switch {
		case r.Task == "claude" && r.Step == 0:
			return drill.Do(drill.Agents(2, "Hold")...).OnPlan(10, 10)
		case r.Task == "claude" && r.Step < 4:
			return drill.Do(drill.Shell("sleep 0.%d", r.Step)).OnPlan(90, 10)
		case r.Task == "codex" && r.Step == 0:
			return drill.Do(drill.Shell("true")).OnPlan(20, 10)
		case r.Task == "codex" && r.Step == 1:
			return drill.Do(drill.Agent("Quick")).OnPlan(20, 10)
		case r.Task != "Quick" && r.Agent != "" && r.Step == 0:
			return drill.Do(waitForRelease()).OnPlan(90, 10)
		}
		return drill.Reply{}
	}, "AGENT_MAX=2")
	home := *codex.Sandbox
	home.Stage = claudeMod.stage
	home.OnPlan = true
	home.Env = slices.Clone(home.Env)
	claude := &box{&home, t}
	must(t, os.Symlink(tool(t, "claude"), claude.Bin("claude")))
	must(t, claude.Stage.Prepare(&home))
	must(t, home.HookIn(t.Context()))

	first := claude.start("claude")
	claude.await("Claude Code's window to fill", func() bool { return claude.journalled("crossing plan") == 1 && claude.tally().Agents == 2 })
	second := codex.start("codex")
	codex.await("Codex's agent to wait", func() bool { return codex.journalled("wait concurrency") == 1 })
	equal(t, "agents before a slot is free", codex.tally().Agents, 2)
	contains(t, codex.guard("status"), "90%", "20%")
	codex.release()
	must(t, second.Wait())
	must(t, first.Wait())
	equal(t, "agents", codex.tally().Agents, 3)
	equal(t, "agents at once", codex.tally().AgentsAtOnce, 2)
	equal(t, "refusals", codex.tally().Refusals, 0)
}
