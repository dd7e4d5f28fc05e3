// Package all is the one list of the harnesses that are built in.
package all

import (
	"strings"

	"agent-guard/internal/drill"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/claudecode"
	"agent-guard/internal/harness/codex"
	"agent-guard/internal/harness/copilot"
	"agent-guard/internal/harness/gemini"
	"agent-guard/internal/harness/opencode"
)

// Entry is a harness, and the stage on which drills and tests run it.
type Entry struct {
	*harness.Harness
	Stage drill.Stage
}

// List is in the order in which commands show the harnesses.
var List = []Entry{
	{&claudecode.Harness, drill.ClaudeCode{}},
	{&codex.Harness, drill.Codex{}},
	{&gemini.Harness, drill.Gemini{}},
	{&opencode.Harness, drill.Opencode{}},
	{&copilot.Harness, drill.Copilot{}},
}

// Harnesses returns the harnesses of the list.
func Harnesses() []*harness.Harness {
	harnesses := make([]*harness.Harness, len(List))
	for i, entry := range List {
		harnesses[i] = entry.Harness
	}
	return harnesses
}

// Named returns the harness that has this name, or whose program has it. It returns nil if there is none.
func Named(name string) *harness.Harness {
	for _, entry := range List {
		if strings.EqualFold(entry.Name, name) || strings.EqualFold(entry.Program, name) {
			return entry.Harness
		}
	}
	return nil
}
