package opencodebase

import (
	"regexp"
	"strings"
	"sync"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/tools"
)

// toolTable has the tools that all the programs share.
var toolTable = tools.Table{
	{Name: "bash", Shell: "command", Dir: "workdir"},
	{Name: "task", StartsAgent: true, Label: "description"},
	{Name: "edit", File: "filePath"},
	{Name: "write", File: "filePath"},
	{Name: "apply_patch", Patch: []string{"patchText"}},
	{Name: "question", AsksPerson: true},
	{Name: "plan_exit", AsksPerson: true},
}

// Translate completes an event.
func Translate(e *guard.Event) {
	toolTable.Translate(e)
	if e.Kind != guard.ToolResult && e.Origin != guard.FromNotification {
		return
	}
	if strings.Contains(e.Text, "tool-output") || strings.Contains(e.Text, "<task id=") {
		e.Text = freshNames().ReplaceAllString(e.Text, "")
	}
}

// freshNames matches the names, new each time, that opencode gives to agents and to the files that hold long outputs.
var freshNames = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`tool-output[/\\]+tool_\w+|<task id=\\?"ses_\w+`)
})
