package opencode

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonscan"
)

func translate(e *guard.Event) {
	switch e.Kind {
	case guard.PromptGate:
		if e.Origin == "" && e.Attended {
			e.Origin = guard.FromPerson
		} else if e.Origin == "" {
			e.Origin = guard.FromHeadless
		}
	case guard.ToolGate:
		translateCall(e)
	case guard.ToolResult:
		if strings.Contains(e.Text, "tool-output") {
			e.Text = savedOutput().ReplaceAllString(e.Text, "")
		}
	}
}

// savedOutput is the name, new each time, of the file that holds a long output.
var savedOutput = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`tool-output[/\\]+tool_\w+`) })

func translateCall(e *guard.Event) {
	argument := func(name string) string { return jsonscan.Field(e.Input, name).Text() }
	switch e.Tool {
	case "task":
		e.Label = "description"
	case "bash":
		e.Shell = argument("command")
		if dir := argument("workdir"); filepath.IsAbs(dir) {
			e.Dir = dir
		} else {
			e.Dir = filepath.Join(e.Dir, dir)
		}
	case "edit", "write":
		e.Writes = []string{argument("filePath")}
	case "apply_patch":
		e.Writes = patched(argument("patchText"))
	}
}

// patched returns the files that a patch adds, changes, deletes or moves to.
func patched(patch string) (files []string) {
	for line := range strings.Lines(patch) {
		for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if file, found := strings.CutPrefix(line, header); found {
				files = append(files, strings.TrimSpace(file))
			}
		}
	}
	return files
}
