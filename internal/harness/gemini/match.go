package gemini

import (
	"cmp"
	"slices"
)

// No payload names its loop, and no call has an id. So each hook is matched with what the transcripts say that a loop
// is about to do: a request by its first message, and a call by its tool and arguments.

// bestMatch tries the tests in order, and returns the first item that passes one, or nil.
func bestMatch[T any](items []*T, tests ...func(*T) bool) *T {
	for _, test := range tests {
		if i := slices.IndexFunc(items, test); i >= 0 {
			return items[i]
		}
	}
	return nil
}

// requester returns the loop that is sending a conversation whose first message has this digest. The main loop waits
// while agents work.
func (s *session) requester(task string) *loop {
	agent := bestMatch(s.agents(),
		func(l *loop) bool { return l.Task == task && l.MessageWaits },
		func(l *loop) bool { return l.Task == task && l.Requesting },
		func(l *loop) bool { return l.Task == task },
		// An agent whose conversation was compressed no longer begins with its task.
		func(l *loop) bool { return l.MessageWaits && l.Gated },
		func(l *loop) bool { return l.Requesting },
	)
	return cmp.Or(agent, s.main())
}

// callThatStarted returns the call for a new agent, or nil. holds tells whether the agent's first message has a prompt
// in it. One prompt may be part of another, so the longest wins.
func (s *session) callThatStarted(holds func(prompt *excerpt) bool) *call {
	calls := slices.Clone(s.main().Running)
	calls = slices.DeleteFunc(calls, func(c *call) bool { return c.Prompt == nil || c.Agent != "" })
	slices.SortStableFunc(calls, func(a, b *call) int { return b.Prompt.Length - a.Prompt.Length })
	return bestMatch(calls,
		func(c *call) bool { return holds(c.Prompt) },
		func(*call) bool { return true },
	)
}

// findCall is bestMatch over one list of calls in each loop. Without a match it returns the main loop and nil.
func (s *session) findCall(listOf func(*loop) []*call, tests ...func(*call) bool) (*loop, *call) {
	for _, test := range tests {
		for _, l := range s.Loops {
			if c := bestMatch(listOf(l), test); c != nil {
				return l, c
			}
		}
	}
	return s.main(), nil
}

func (c *call) same(other *call) bool { return c.sameTool(other) && c.Input == other.Input }

// sameTool is the last resort: the client rewrites some arguments before a hook sees them.
func (c *call) sameTool(other *call) bool { return c.Tool == other.Tool }

// beginCall moves a call from those that some loop has scheduled to those that it runs, and returns that loop.
func (s *session) beginCall(c *call) *loop {
	l, scheduled := s.findCall(func(l *loop) []*call { return l.Scheduled }, c.same, c.sameTool)
	l.Scheduled = without(l.Scheduled, scheduled)
	l.Running = append(l.Running, c)
	return l
}

// endCall takes away and returns the running call that is like the one which has ended, or nil. Calls for agents with
// the same prompt are told apart by how their agents fared.
func (s *session) endCall(ended *call, reachedGoal bool) (*loop, *call) {
	withAgent := func(test func(*loop) bool) func(*call) bool {
		return func(c *call) bool {
			agent := s.loopOf(c.Agent)
			return ended.same(c) && agent != nil && agent.isAgent() && test(agent)
		}
	}
	l, running := s.findCall(func(l *loop) []*call { return l.Running },
		withAgent(func(agent *loop) bool { return reachedGoal && agent.Answered }),
		withAgent(func(agent *loop) bool { return !reachedGoal && agent.Refusal != "" }),
		withAgent(func(agent *loop) bool { return agent.Admitted }),
		// The end of a call that asked is a yes, so no other call's end may be taken for it.
		func(c *call) bool { return ended.same(c) && !c.Asks },
		ended.same,
		func(c *call) bool { return ended.sameTool(c) && !c.Asks },
	)
	l.Running = without(l.Running, running)
	return l, running
}

// correctTwins is called when an agent's transcript shows a response, which proves that it was admitted. If the
// admission went to another agent with the same task, which has no response, the two were taken for each other.
func (s *session) correctTwins(responded *loop) {
	if !responded.isAgent() || responded.Admitted {
		return
	}
	twin := bestMatch(s.agents(), func(l *loop) bool {
		return l.Task == responded.Task && l.Admitted && l.RespondedAt == 0
	})
	if twin != nil {
		responded.gateState, twin.gateState = twin.gateState, responded.gateState
	}
}
