package gemini

import (
	"cmp"
	"slices"
)

// requester returns the loop that is sending a conversation with this first message. The main loop waits while
// agents work. An agent whose conversation was compressed no longer begins with its task.
func (s *state) requester(opening string) *loop {
	task := digest(opening)
	return cmp.Or(first(s.agents(),
		func(l *loop) bool { return l.Task == task && l.Due },
		func(l *loop) bool { return l.Task == task && l.Requesting },
		func(l *loop) bool { return l.Task == task },
		func(l *loop) bool { return l.Due && l.Gated },
		func(l *loop) bool { return l.Requesting },
	), s.main())
}

// starter returns the call that started an agent with this first message, or nil. One prompt may be part of
// another, so the longest wins.
func (s *state) starter(opening string) *call {
	free := slices.DeleteFunc(slices.Clone(s.main().Running), func(c *call) bool { return c.Prompt == nil || c.Agent != "" })
	slices.SortStableFunc(free, func(a, b *call) int { return b.Prompt.Length - a.Prompt.Length })
	return first(free, func(c *call) bool { return c.Prompt.in(opening) }, func(*call) bool { return true })
}

// find returns the call, among those that pick gives, that passes the earliest test, with its loop.
func (s *state) find(pick func(*loop) []*call, tests ...func(*call) bool) (*loop, *call) {
	for _, test := range tests {
		for _, l := range s.Loops {
			if c := first(pick(l), test); c != nil {
				return l, c
			}
		}
	}
	return s.main(), nil
}

// The client rewrites some arguments before a hook sees them, so a call may match by its tool alone.
func (c *call) same(other *call) bool     { return c.sameTool(other) && c.Input == other.Input }
func (c *call) sameTool(other *call) bool { return c.Tool == other.Tool }

// begin moves a call from those that some loop has scheduled to those that it runs, and returns that loop.
func (s *state) begin(c *call) *loop {
	l, scheduled := s.find(func(l *loop) []*call { return l.Scheduled }, c.same, c.sameTool)
	l.Scheduled, l.Running = without(l.Scheduled, scheduled), append(l.Running, c)
	return l
}

// finish takes away the running call that has ended, if there is one. Agents with the same prompt are told apart by
// whether they reached their goal.
func (s *state) finish(c *call, goal bool) (*loop, *call) {
	started := func(test func(*loop) bool) func(*call) bool {
		return func(other *call) bool {
			agent := s.loop(other.Agent)
			return c.same(other) && other.Agent != "" && agent != nil && test(agent)
		}
	}
	over := started(func(l *loop) bool { return goal && l.Answered || !goal && l.Refusal != "" })
	admitted := started(func(l *loop) bool { return l.Admitted })
	l, running := s.find(func(l *loop) []*call { return l.Running }, over, admitted, c.same, c.sameTool)
	l.Running = without(l.Running, running)
	return l, running
}

// reclaim mends a mistaken match: an agent that has a response was admitted, under the name of a twin that has none.
func (s *state) reclaim(l *loop) {
	if l.ID == "" || l.Admitted {
		return
	}
	if twin := first(s.agents(), func(t *loop) bool { return t.Task == l.Task && t.Admitted && t.Response == "" }); twin != nil {
		l.passage, twin.passage = twin.passage, l.passage
	}
}
