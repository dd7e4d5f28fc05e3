package copilot

import (
	"regexp"
	"strings"
	"sync"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonscan"
)

const (
	shellTool = "bash"
	agentTool = "task"
)

func translate(e *guard.Event) {
	switch e.Kind {
	case guard.PromptGate:
		e.Origin = origin(e)
	case guard.ToolGate:
		translateCall(e)
	case guard.ToolResult:
		e.Failed = e.Failed || exitedBadly(e.Text)
		if strings.Contains(e.Text, "shellId: ") || strings.Contains(e.Text, "copilot-tool-output") {
			e.Text = freshNames().ReplaceAllString(e.Text, "")
		}
	}
}

// freshNames matches the names, new each time, that Copilot gives to shells and saved outputs.
var freshNames = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`shellId: [\w-]+|\d+-copilot-tool-output-[\w-]+`)
})

func origin(e *guard.Event) guard.Origin {
	switch {
	case strings.HasPrefix(e.Text, "<system_notification>"):
		return guard.FromNotification
	case e.Origin != "":
		return e.Origin
	case e.Attended:
		return guard.FromPerson
	}
	return guard.FromHeadless
}

// exitedBadly reads a command's exit code from the end of its output: Copilot calls any exit a success.
func exitedBadly(output string) bool {
	last := output[strings.LastIndexByte(output, '\n')+1:]
	return strings.HasPrefix(last, "<") && strings.Contains(last, " with exit code ") && !strings.HasSuffix(last, " code 0>")
}

func translateCall(e *guard.Event) {
	argument := func(name string) string { return jsonscan.Field(e.Input, name).Text() }
	switch e.Tool {
	case shellTool, "powershell":
		e.Shell = argument("command")
	case agentTool, "sql", "session_store_sql":
		e.Label = "description"
	case "create", "edit":
		e.Writes = []string{argument("path")}
	case "str_replace_editor":
		if argument("command") != "view" {
			e.Writes = []string{argument("path")}
		}
	case "apply_patch":
		patch := argument("input") + "\n" + argument("patch")
		if bare := jsonscan.New(e.Input); bare.Peek() == '"' {
			patch = bare.Text()
		}
		e.Writes = patchedFiles(patch)
	}
}

func patchedFiles(patch string) (files []string) {
	for line := range strings.Lines(patch) {
		for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if path, found := strings.CutPrefix(strings.TrimSpace(line), header); found {
				files = append(files, strings.TrimSpace(path))
			}
		}
	}
	return files
}
