package codex

import (
	"cmp"
	"path/filepath"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonscan"
)

const (
	shellTool = "Bash"
	patchTool = "apply_patch"
)

// agentTool returns the name of a tool for agents without its namespace, which hooks join to it with no separator.
func agentTool(tool string) string {
	return strings.TrimPrefix(strings.TrimPrefix(tool, "collaboration"), "multi_agent_v1")
}

func spawns(tool string) bool { return agentTool(tool) == "spawn_agent" }

func resumes(tool string) bool {
	return agentTool(tool) == "followup_task" || agentTool(tool) == "send_input"
}

func translate(e *guard.Event) {
	switch {
	case e.Kind == guard.PromptGate && e.Origin == "":
		e.Origin = map[bool]guard.Origin{true: guard.FromPerson, false: guard.FromHeadless}[e.Attended]
	case e.Kind != guard.ToolGate:
	case e.Tool == shellTool:
		e.Shell = text(e.Input, "command")
		if dir := text(e.Input, "workdir"); filepath.IsAbs(dir) {
			e.Dir = dir
		} else if dir != "" {
			e.Dir = filepath.Join(e.Dir, dir)
		}
	case e.Tool == patchTool:
		e.Writes = patchedFiles(cmp.Or(text(e.Input, "command"), text(e.Input, "input")))
	case spawns(e.Tool):
		e.Label = "task_name"
	}
}

func patchedFiles(patch string) (files []string) {
	for line := range strings.Lines(patch) {
		for _, header := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
			if name, found := strings.CutPrefix(strings.TrimSpace(line), header); found {
				files = append(files, strings.TrimSpace(name))
			}
		}
	}
	return files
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
