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
}

func translate(e *guard.Event) { toolTable.Translate(e) }

// exitedBadly reads a shell call's output, as JSON. The client names an exit code, near the end, only if it is not 0.
func exitedBadly(tool, output string) bool {
	return tool == shellTool && strings.Contains(output[max(0, len(output)-200):], `\nExit Code: `)
}
