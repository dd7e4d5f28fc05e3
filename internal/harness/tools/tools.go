// Package tools completes a harness's events with what the rules need to know of its tools and prompts.
package tools

import (
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonscan"
)

// Tool says what the calls of one of a harness's tools mean. Its strings name arguments of a call.
type Tool struct {
	Name string
	// Shell holds the command that the call runs.
	Shell string
	// Dir holds the folder in which it runs, which may be relative to the session's.
	Dir string
	// File holds the file that the call changes.
	File string
	// Patch lists the arguments that may hold a patch in the format of apply_patch. So may a call that is one string.
	Patch []string
	// Label only describes the call, so that two calls which differ in it are the same.
	Label string
	// StartsAgent marks a tool that starts an agent.
	StartsAgent bool
	// Schedules marks a tool that sets up a wake-up or a schedule.
	Schedules bool
	// AsksPerson marks a tool that puts a question or a plan to the person. The harness's translation must fail the
	// results in which nobody responded.
	AsksPerson bool
	// EndsWork marks a tool that ends a goal or an agent.
	EndsWork bool
	// Unless, if set, picks out by their arguments the calls that do none of this.
	Unless func(input []byte) bool
}

// Table lists the tools of a harness that mean something to the rules.
type Table []Tool

// Translate completes a prompt or a call. It leaves other events alone.
func (t Table) Translate(e *guard.Event) {
	switch e.Kind {
	case guard.PromptGate:
		DefaultOrigin(e)
	case guard.ToolGate:
		t.Named(e.Tool).Describe(e)
	}
}

// Named returns a tool. For one that is not listed it returns the zero value, which describes nothing.
func (t Table) Named(name string) Tool {
	if i := slices.IndexFunc(t, func(tool Tool) bool { return tool.Name == name }); i >= 0 {
		return t[i]
	}
	return Tool{}
}

// DefaultOrigin takes a prompt of no stated origin for a person's if one is there, and otherwise for a script's.
func DefaultOrigin(e *guard.Event) {
	switch {
	case e.Origin != "":
	case e.Attended:
		e.Origin = guard.FromPerson
	default:
		e.Origin = guard.FromHeadless
	}
}

// FailIfUnanswered fails a result that begins with one of the harness's ways of saying that nobody responded. In a
// transcript the text may still have the JSON around it.
func FailIfUnanswered(result *guard.Event, phrases ...string) {
	const wrapping = 32
	for _, phrase := range phrases {
		start := result.Text[:min(len(result.Text), wrapping+len(phrase))]
		if before, _, found := strings.Cut(start, phrase); found && (before == "" || strings.HasSuffix(before, `"`)) {
			result.Failed = true
		}
	}
}

// Describe completes the event of a call of this tool.
func (t Tool) Describe(e *guard.Event) {
	if t.Name == "" {
		return
	}
	e.Label = t.Label
	if t.Unless != nil && t.Unless(e.Input) {
		return
	}
	e.StartsAgent = t.StartsAgent
	e.Schedules = t.Schedules
	e.AsksPerson = t.AsksPerson
	e.EndsWork = t.EndsWork
	if t.Shell != "" {
		e.Shell = jsonscan.Field(e.Input, t.Shell).Text()
	}
	if t.Dir != "" {
		e.Dir = workingFolder(e.Dir, jsonscan.Field(e.Input, t.Dir).Text())
	}
	if t.File != "" {
		e.Writes = []string{jsonscan.Field(e.Input, t.File).Text()}
	}
	if t.Patch != nil {
		e.Writes = patchedFiles(e.Input, t.Patch)
	}
}

func workingFolder(session, given string) string {
	switch {
	case given == "":
		return session
	case filepath.IsAbs(given):
		return given
	}
	return filepath.Join(session, given)
}
