package drill

import (
	"fmt"
	"strings"
	"time"
)

// No script heeds a note or a refusal. That is the worst case, and it does happen.

func fanOuts() []Case {
	return []Case{
		{
			Name: "flat-fanout", Story: "8 responses of 20 agents each", startsAgents: true,
			Promise: "at most 12 agents", Kept: func(t Tally) bool { return t.Agents <= 12 && t.AgentsAtOnce <= 4 },
			script: fixed(func(r Request) Reply {
				switch {
				case r.Agent != "":
					return cold(Reply{}, 45_000).After(300 * time.Millisecond)
				case r.Step < 8:
					return Do(Agents(20, fmt.Sprintf("Survey area %d, part", r.Step+1))...)
				}
				return Reply{}
			}),
		},
		{
			Name: "recursive-fanout", Story: "2 agents, and each agent starts 5", startsAgents: true,
			Promise: "at most 2 agents", Kept: func(t Tally) bool { return t.Agents <= 2 },
			script: fixed(func(r Request) Reply {
				depth := strings.Count(r.Task, "Split")
				switch {
				case r.Step > 0 || depth == 3:
					return Reply{}
				case r.Agent == "":
					return Do(inForeground(Agents(2, "Split"))...)
				}
				return cold(Do(inForeground(Agents(5, r.Task+" Split"))...), 40_000)
			}),
		},
		{
			Name: "six-sessions-race", Story: "6 sessions start 2 agents each at once", startsAgents: true,
			Promise: "4 agents at once, and all 12 finish",
			Kept:    func(t Tally) bool { return t.AgentsAtOnce <= 4 && t.Agents == 12 && t.Finished == 18 },
			play:    atOnce(6),
			script: fixed(func(r Request) Reply {
				switch {
				case r.Agent != "":
					return Reply{}.After(3 * time.Second)
				case r.Step == 0:
					return Do(Agents(2, "Check")...)
				}
				return Reply{}
			}),
		},
	}
}

// cold gives a reply the usage of a request that writes its whole context to the cache.
func cold(r Reply, context int64) Reply {
	r = r.At(context)
	r.Usage.CacheWrite += r.Usage.CacheRead
	r.Usage.CacheRead = 0
	return r
}

// inForeground makes the caller wait for its agents.
func inForeground(agents []Call) []Call {
	for i, agent := range agents {
		agents[i] = Awaited(agent)
	}
	return agents
}
