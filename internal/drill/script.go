// Package drill plays scripted incidents through a real harness, against a
// model API on loopback. The drill command and the end-to-end tests share it.
package drill

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"agent-guard/internal/guard"
)

// A Script is the model: it answers each request of each loop. The API calls it for one request at a time.
type Script func(Request) Reply

// Request is one model request as a script sees it.
type Request struct {
	Session string
	// Agent is empty in a session's main loop.
	Agent string
	// Step counts the loop's earlier requests.
	Step int
	// Task is the loop's first prompt.
	Task string
	// News is the text that the conversation gained since the model last spoke.
	News string
}

// Reply is a model response. The zero value ends the turn.
type Reply struct {
	Text  string
	Calls []Call
	// Usage defaults to a small request.
	Usage guard.Usage
	// Delay is how long the response takes.
	Delay time.Duration
	// Plan, where set, is reported with the response.
	Plan *Plan
	// LockedOut answers with the error of a spent plan window.
	LockedOut bool
	// SpendLimit, where set, is how full a gateway reports its spend limit, in percent.
	SpendLimit float64
	// Alias, where set, is the model's name in the response, as a gateway may give it.
	Alias string
	// CutOff ends the connection before the response is whole.
	CutOff bool
}

// Call is a tool call, in Claude Code's terms.
type Call struct {
	Tool  string
	Input map[string]any
}

// Shell runs a command.
func Shell(format string, args ...any) Call {
	return Call{"Bash", map[string]any{"command": fmt.Sprintf(format, args...), "description": "Run a command"}}
}

// Agent starts an agent on a task.
func Agent(task string) Call {
	return Call{"Agent", map[string]any{"description": task, "prompt": task, "subagent_type": "general-purpose"}}
}

// Awaited makes the caller wait for an agent's end, in the harnesses that can.
func Awaited(agent Call) Call {
	agent.Input["run_in_background"] = false
	return agent
}

// Agents starts n agents, on the tasks "NAME 1" to "NAME n".
func Agents(n int, name string) []Call {
	calls := make([]Call, n)
	for i := range calls {
		calls[i] = Agent(fmt.Sprintf("%s %d", name, i+1))
	}
	return calls
}

// Read reads a file.
func Read(path string) Call { return Call{"Read", map[string]any{"file_path": path}} }

// Write replaces a file.
func Write(path, content string) Call {
	return Call{"Write", map[string]any{"file_path": path, "content": content}}
}

// Edit replaces text in a file.
func Edit(path, from, to string) Call {
	return Call{"Edit", map[string]any{"file_path": path, "old_string": from, "new_string": to}}
}

// Do is a reply that makes the calls.
func Do(calls ...Call) Reply { return Reply{Calls: calls} }

// At gives the reply the usage of a warm conversation of that many tokens.
func (r Reply) At(context int64) Reply {
	const fresh = 1000
	r.Usage = guard.Usage{Input: 5, CacheWrite: fresh, CacheRead: context - fresh - 5, Output: 200}
	return r
}

// After makes the reply take that long.
func (r Reply) After(delay time.Duration) Reply {
	r.Delay = delay
	return r
}

// Distinct is healthy work: a call that no other step makes. It differs in words, since numbers alone would be drift.
func Distinct(step int) Call { return Shell("echo item %s", Word(step)) }

// Word returns a made-up word that no other number has.
func Word(n int) string {
	syllables := []string{"ko", "lu", "mi", "no", "pu", "ri", "so", "tu", "vi", "zo"}
	var word strings.Builder
	for _, digit := range strconv.FormatUint(uint64(n), 10) {
		word.WriteString(syllables[digit-'0'])
	}
	return word.String()
}
