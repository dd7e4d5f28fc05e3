package copilot

import (
	"regexp"
	"strings"
	"sync"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/tools"
	"agent-guard/internal/sys/jsonscan"
)

const (
	shellTool = "bash"
	agentTool = "task"
)

var toolTable = tools.Table{
	{Name: shellTool, Shell: "command"},
	{Name: "powershell", Shell: "command"},
	{Name: agentTool, StartsAgent: true, Label: "description"},
	{Name: "sql", Label: "description"},
	{Name: "session_store_sql", Label: "description"},
	{Name: "create", File: "path"},
	{Name: "edit", File: "path"},
	{Name: "str_replace_editor", File: "path", Unless: onlyViews},
	{Name: "apply_patch", Patch: []string{"input", "patch"}},
	{Name: "ask_user", AsksPerson: true},
	{Name: "exit_plan_mode", AsksPerson: true},
	{Name: "task_complete", EndsWork: true},
}

// continuation begins the prompt with which autopilot sets the model going again. No payload tells who wrote a prompt.
const continuation = "You have not yet marked the task as complete using the task_complete tool."

func onlyViews(input []byte) bool { return jsonscan.Field(input, "command").Text() == "view" }

func translate(e *guard.Event) {
	toolTable.Translate(e)
	switch e.Kind {
	case guard.PromptGate:
		if strings.HasPrefix(e.Text, "<system_notification>") {
			e.Origin = guard.FromNotification
		} else if strings.HasPrefix(e.Text, continuation) {
			e.Origin = guard.FromContinuation
		}
	case guard.ToolResult:
		e.Failed = e.Failed || exitedBadly(e.Text)
		tools.FailIfUnanswered(e, "The user is not available", "User cancelled the request")
		if strings.Contains(e.Text, "shellId: ") || strings.Contains(e.Text, "copilot-tool-output") {
			e.Text = freshNames().ReplaceAllString(e.Text, "")
		}
	}
}

// freshNames matches the names, new each time, that Copilot gives to shells and saved outputs.
var freshNames = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`shellId: [\w-]+|\d+-copilot-tool-output-[\w-]+`)
})

// exitedBadly reads a command's exit code from the end of its output: Copilot calls any exit a success.
func exitedBadly(output string) bool {
	last := output[strings.LastIndexByte(output, '\n')+1:]
	exited := strings.HasPrefix(last, "<") && strings.Contains(last, " with exit code ")
	return exited && !strings.HasSuffix(last, " code 0>")
}
