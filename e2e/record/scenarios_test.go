//go:build record

package record

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/drill"
)

// scenario is a drill that is cut down to the fewest steps that show its point.
type scenario struct {
	name, story string
	// settings are without the variables' prefix.
	settings string
	// resumes means that a second process carries on the session.
	resumes, onPlan bool
	// startsAgents means that it cannot be played in a harness that has none.
	startsAgents bool
	script       func(s subject, work string) drill.Script
}

// settle is a delay after which a client has written the responses before it to its transcript.
const settle = 1200 * time.Millisecond

// overflow is a context that makes a client compact.
const overflow = 999_000

var scenarios = []scenario{
	{
		name: "fan-out", story: "One response asks for three agents. One starts, and the refusals blow the fuse.",
		settings: "ROLLING_MAX=1 FUSE_MAX=1", startsAgents: true,
		script: fixed(mainLoop(drill.Do(agents("Part 1", "Part 2", "Part 3")...))),
	},
	{
		name: "queue", story: "The second agent waits for the first one's slot.",
		settings: "AGENT_MAX=1", startsAgents: true,
		script: fixed(func(r drill.Request) drill.Reply {
			if r.Agent != "" && r.Step == 0 {
				return drill.Do(drill.Shell("echo %s", r.Task[len(r.Task)-1:])).After(4 * waitingAfter)
			}
			return mainLoop(drill.Do(agents("Part 1", "Part 2")...))(r)
		}),
	},
	{
		name: "nested", story: "An agent starts an agent, whose own agent would be too deep.",
		settings: "DEPTH_MAX=2", startsAgents: true,
		script: fixed(func(r drill.Request) drill.Reply {
			if r.Step > 0 || strings.Count(r.Task, "deeper") > 2 {
				return drill.Reply{}
			}
			return drill.Do(agents(r.Task + " deeper")...)
		}),
	},
	{
		name: "failed-agent", story: "An agent whose request fails leaves its slot to the next.",
		settings: "AGENT_MAX=1 QUEUE_SECONDS=20", startsAgents: true,
		script: fixed(func(r drill.Request) drill.Reply {
			if r.Agent != "" {
				return drill.Reply{LockedOut: strings.Contains(r.Task+r.Agent, "Broken")}
			}
			return mainLoop(drill.Do(agents("Broken")...), drill.Do(agents("Next")...).After(2*settle))(r)
		}),
	},
	{
		name: "failing-loop", story: "One command fails again and again. It is refused, and then the loop is stopped.",
		settings: "TOOL_FAILURE_MAX=2 REFUSALS_MAX=2",
		script:   fixed(mainLoop(slices.Repeat([]drill.Reply{drill.Do(drill.Shell("cat missing.txt"))}, 9)...)),
	},
	{
		name: "budget", story: "Files are written and edited until the budget is spent. The next prompt is dropped.",
		settings: "BUDGET_USD=0.5", resumes: true,
		script: func(_ subject, work string) drill.Script {
			path := filepath.Join(work, "notes.txt")
			costly := drill.Do(drill.Edit(path, "absent", "present")).At(20_000).After(settle)
			costly.Usage.Output = 400_000
			written := drill.Do(drill.Write(path, "draft\n"))
			replies := []drill.Reply{written, drill.Do(drill.Edit(path, "draft", "final")), costly}
			for step := range 6 {
				replies = append(replies, drill.Do(drill.Shell("echo %d", step)).After(settle))
			}
			return mainLoop(replies...)
		},
	},
	{
		name: "resume", story: "A large context earns a note. A resumed session goes on, and counts nothing twice.",
		settings: "CONTEXT_WARN=50000", resumes: true,
		script: fixed(mainLoop(
			drill.Do(drill.Shell("echo 1")).At(60_000), drill.Do(drill.Shell("echo 2")).At(61_000).After(settle),
			drill.Reply{}.At(62_000), drill.Reply{}.At(63_000),
		)),
	},
	{
		name: "compaction", story: "A loop that keeps compacting is wound down and stopped.",
		settings: "COMPACTIONS_MAX=1 TOOL_CONTEXT=0 CONTEXT_HARD=0 CONTEXT_WARN=0",
		script: func(s subject, _ string) drill.Script {
			return func(r drill.Request) drill.Reply {
				if r.Step > 9 || s.summaryIsAStep && strings.Contains(strings.ToLower(r.News), "summar") {
					return drill.Reply{}
				}
				return drill.Do(drill.Shell("echo %d", r.Step)).At(overflow).After(settle / 2)
			}
		},
	},
	{
		name:   "plan",
		story:  "The plan's window fills: agents are refused, the loop winds down, and the account is locked out.",
		onPlan: true, startsAgents: true,
		script: fixed(mainLoop(
			drill.Do(drill.Shell("echo 1")).OnPlan(85, 10), drill.Do(agents("Part 1")...).OnPlan(96, 10),
			drill.Do(agents("Part 2")...).OnPlan(97, 10), drill.Reply{LockedOut: true}.OnPlan(100, 10),
		)),
	},
}

func fixed(script drill.Script) func(subject, string) drill.Script {
	return func(subject, string) drill.Script { return script }
}

// mainLoop gives these replies in the main loop. After them, and in agents, it ends the turn.
func mainLoop(replies ...drill.Reply) drill.Script {
	return func(r drill.Request) drill.Reply {
		if r.Agent != "" || r.Step >= len(replies) {
			return drill.Reply{}
		}
		return replies[r.Step]
	}
}

// agents starts an agent on each task, and waits for it where the harness can.
func agents(tasks ...string) []drill.Call {
	var calls []drill.Call
	for _, task := range tasks {
		calls = append(calls, drill.Awaited(drill.Agent(task)))
	}
	return calls
}
