package opencode

import (
	"regexp"
	"strings"
	"sync"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/tools"
)

var toolTable = tools.Table{
	{Name: "bash", Shell: "command", Dir: "workdir"},
	{Name: "task", StartsAgent: true, Label: "description"},
	{Name: "edit", File: "filePath"},
	{Name: "write", File: "filePath"},
	{Name: "apply_patch", Patch: []string{"patchText"}},
}

func translate(e *guard.Event) {
	toolTable.Translate(e)
	if e.Kind == guard.ToolResult && strings.Contains(e.Text, "tool-output") {
		e.Text = savedOutput().ReplaceAllString(e.Text, "")
	}
}

// savedOutput is the name, new each time, of the file that holds a long output.
var savedOutput = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`tool-output[/\\]+tool_\w+`) })
