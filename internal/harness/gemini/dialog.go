package gemini

import (
	"slices"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonscan"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/words"
)

// askableTools is the tools for which a hook's "ask" always opens a dialog that shows the call. For any other the
// client may run the call without one, which would pass for a yes: an agent's start, an edit that fails, or a tool of
// an MCP server that is trusted. An edit would also get past plan mode.
var askableTools = []string{
	shellTool, "read_file", "read_many_files", "list_directory", "glob", "grep_search", "web_fetch", "google_web_search",
}

// typingTime is the longest between the logging of a typed prompt and its hook.
const typingTime = time.Minute

// toolsToAskAt returns the tools whose calls may carry a question in the turn that begins. The log of typed prompts
// confirms the terminal interface, since a headless client that is told to ask exits in mid-turn.
func (a *adapter) toolsToAskAt(pid int) []string {
	if !a.attended || time.Since(time.Unix(0, a.lastTypedAt())) > typingTime {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(askableTools), findDenials(a.dir, proc.Args(pid)).cover)
}

// canAsk reports whether the hook's call can carry a question. The client shows no dialog for a command that would
// start its own interface.
func (a *adapter) canAsk() bool {
	if !a.attended || !slices.Contains(a.AsksAt, a.tool) {
		return false
	}
	return !strings.Contains(strings.ToLower(jsonscan.Field(a.input, "command").Text()), name)
}

// askAnswer has the client show the question above its own choices for the call.
func askAnswer(v guard.Verdict) any {
	text := strings.Join(append(v.Notices, v.Question.Text), " ")
	return map[string]string{"decision": "ask", "systemMessage": words.Prefix + text}
}

// planAgents tells, at a response's first call for an agent, of all those that it makes.
func (a *adapter) planAgents(first *call) {
	main := a.main()
	if !a.attended || slices.ContainsFunc(main.Running, func(c *call) bool { return c != first && c.sameTool(first) }) {
		return
	}
	models := []string{a.Model}
	for _, c := range main.Scheduled {
		if c.sameTool(first) {
			models = append(models, a.Model)
		}
	}
	a.add(main, guard.Event{Kind: guard.AgentsPlanned, Models: models, HidesQueue: true})
}
