package gemini

import (
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/tools"
)

const (
	agentTool = "invoke_agent"
	shellTool = "run_shell_command"
	// answerTool is how an agent gives its final answer, so it is no call to the guard.
	answerTool = "complete_task"
)

var toolTable = tools.Table{
	{Name: shellTool, Shell: "command", Dir: "dir_path"},
	{Name: agentTool, StartsAgent: true},
	{Name: "write_file", File: "file_path", Label: "instruction"},
	{Name: "replace", File: "file_path", Label: "instruction"},
	{Name: "ask_user", AsksPerson: true},
	{Name: "exit_plan_mode", AsksPerson: true},
}

func translate(e *guard.Event) {
	toolTable.Translate(e)
	if e.Kind == guard.ToolResult {
		tools.FailIfUnanswered(e, "User dismissed ask_user", "User cancelled the plan")
	}
}

// exitedBadly reads a shell call's output, as JSON. The client names an exit code, near the end, only if it is not 0.
func exitedBadly(tool, output string) bool {
	return tool == shellTool && strings.Contains(output[max(0, len(output)-200):], `\nExit Code: `)
}
