package codex

import (
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/tools"
	"agent-guard/internal/sys/jsonscan"
)

const (
	shellTool = "Bash"
	patchTool = "apply_patch"
	// goalContinuation begins the prompt with which Codex keeps a goal going.
	goalContinuation = "Continue working toward the active thread goal."
	// goalCommand stands for the prompt of a person who sets or resumes a goal.
	goalCommand = "/goal"
	goalActive  = "active"
)

var toolTable = tools.Table{
	{Name: shellTool, Shell: "command", Dir: "workdir"},
	{Name: patchTool, Patch: []string{"command", "input"}},
	{Name: "spawn_agent", StartsAgent: true, Label: "task_name"},
	{Name: "request_user_input", AsksPerson: true},
	{Name: "update_goal", EndsWork: true},
	{Name: "interrupt_agent", EndsWork: true},
	{Name: "close_agent", EndsWork: true},
}

func translate(e *guard.Event) {
	switch e.Kind {
	case guard.PromptGate:
		tools.DefaultOrigin(e)
		if strings.Contains(e.Text[:min(len(e.Text), 200)], goalContinuation) {
			e.Origin = guard.FromContinuation
		}
	case guard.ToolGate:
		toolTable.Named(agentTool(e.Tool)).Describe(e)
	case guard.ToolResult:
		tools.FailIfUnanswered(e, `{"answers":{}}`, `{\"answers\":{}}`, "request_user_input ")
	}
}

// agentTool returns the name of a tool for agents without its namespace, which hooks join to it with no separator.
func agentTool(tool string) string {
	return strings.TrimPrefix(strings.TrimPrefix(tool, "collaboration"), "multi_agent_v1")
}

func spawns(tool string) bool { return toolTable.Named(agentTool(tool)).StartsAgent }

func resumes(tool string) bool {
	return agentTool(tool) == "followup_task" || agentTool(tool) == "send_input"
}

// field returns the JSON value at the end of a path of names.
func field(object []byte, path ...string) []byte {
	for _, name := range path {
		object = jsonscan.Field(object, name).Raw()
	}
	return object
}

func text(object []byte, path ...string) string { return jsonscan.New(field(object, path...)).Text() }

func count(object []byte, path ...string) int64 { return jsonscan.New(field(object, path...)).Count() }
