package history

import (
	"cmp"
	"slices"

	"agent-guard/internal/guard"
)

// Timeline is the steps of all loops in order of time, each once. It can be replayed under any number of policies.
type Timeline struct {
	*History
	moments  []moment
	loops    []*loop
	sessions []*session
}

// moment is a step at its place in the timeline.
type moment struct {
	at int64
	// loop is a place in Timeline.loops, and step one in that loop's steps, or agentGate or turnEnd.
	loop, step int32
}

// The steps that no transcript holds.
const (
	agentGate = -1
	turnEnd   = -2
)

func (l *loop) step(place int32) step {
	switch place {
	case agentGate:
		return step{kind: agentStep}
	case turnEnd:
		return step{kind: turnEndStep}
	}
	return l.steps[place]
}

type session struct {
	// number is its place in Timeline.sessions.
	number   int
	attended bool
	onPlan   bool
	// last is the place of its last moment.
	last int
}

type loop struct {
	*Log
	session *session
	// parent is the agent that started this one, and calledAt when it did, if that is known.
	parent   string
	calledAt int64
	// fanOut is, in the first of the agents that one response called for, all of them.
	fanOut []*loop
}

// Timeline orders the history's steps. It must have been scanned with Steps.
func (h *History) Timeline() *Timeline {
	t := &Timeline{History: h}
	h.dropCopiedRequests()
	t.loops = t.gatherLoops()
	linkAgents(t.loops)
	total := 0
	for _, l := range t.loops {
		total += len(l.steps) + 2
	}
	t.moments = make([]moment, 0, total)
	for number, l := range t.loops {
		if l.lacks.RequestGate {
			l.steps = moveRequestsToCalls(l.steps)
		}
		t.layOut(int32(number), l)
	}
	slices.SortStableFunc(t.moments, func(a, b moment) int { return cmp.Compare(a.at, b.at) })
	for place, m := range t.moments {
		t.loops[m.loop].session.last = place
	}
	return t
}

// dropCopiedLines takes from each log the steps of the lines that a fork or a resume copied into it.
func (h *History) dropCopiedLines() {
	total := 0
	for _, log := range h.logs {
		total += len(log.steps)
	}
	owners := make(map[uint64]int32, total/2)
	for number, log := range h.logs {
		if log.Helper {
			continue
		}
		log.steps = slices.DeleteFunc(log.steps, func(s step) bool {
			if s.line == 0 {
				return false
			}
			owner, isOwned := owners[s.line]
			if !isOwned {
				owners[s.line] = int32(number)
			}
			return isOwned && owner != int32(number)
		})
	}
}

// dropCopiedRequests takes from each log the steps of the requests that another is charged for.
func (h *History) dropCopiedRequests() {
	for _, log := range h.logs {
		log.steps = slices.DeleteFunc(log.steps, func(s step) bool {
			return (s.kind == requestStep || s.kind == responseStep) && log.isCopy[s.of]
		})
	}
}

// gatherLoops gives each log its session. A session is described by its first log, which is the main loop's.
func (t *Timeline) gatherLoops() (loops []*loop) {
	sessions := map[string]*session{}
	for _, log := range t.logs {
		if log.Helper {
			continue
		}
		id := log.Harness + " " + log.Session
		if sessions[id] == nil {
			sessions[id] = &session{number: len(t.sessions), attended: !log.Unattended, onPlan: t.onPlan(log)}
			t.sessions = append(t.sessions, sessions[id])
		}
		// An agent's transcript may not tell.
		if log.Agent == "" && log.Unattended {
			sessions[id].attended = false
		}
		loops = append(loops, &loop{Log: log, session: sessions[id], parent: log.Parent})
	}
	return loops
}

// onPlan takes a session that does not say how it was billed to be on a plan if its harness was locked out within
// a week of it.
func (h *History) onPlan(log *Log) bool {
	if log.Billing != "" {
		return log.Billing == guard.OnPlan
	}
	return slices.ContainsFunc(h.LockOuts, func(l LockOut) bool {
		return l.Harness == log.Harness && l.At.Sub(log.Modified).Abs() < week
	})
}

// linkAgents finds the call that started each agent. The loop that made it is the agent's parent.
func linkAgents(loops []*loop) {
	type call struct {
		session *session
		key     uint64
	}
	started := map[call][]*loop{}
	for _, l := range loops {
		if l.Call != "" {
			by := call{l.session, callKey(l.Call)}
			started[by] = append(started[by], l)
		}
	}
	for _, caller := range loops {
		var ofResponse []*loop
		for i := range caller.steps {
			s := &caller.steps[i]
			if s.kind == requestStep {
				ofResponse = nil
			}
			if s.kind != callStep {
				continue
			}
			for _, agent := range started[call{caller.session, s.of}] {
				// A forked agent's file begins with a copy of the call that started it.
				if agent != caller {
					agent.calledAt = s.at
					agent.parent = cmp.Or(agent.parent, caller.Agent)
					ofResponse = append(ofResponse, agent)
					ofResponse[0].fanOut = ofResponse
				}
			}
		}
	}
}

// moveRequestsToCalls rewrites, in place, the steps of a harness that has no hook before a request. Live, the guard
// learns of a request there at the first call of its response, and never judges one whose response makes no call.
func moveRequestsToCalls(steps []step) []step {
	moved := steps[:0]
	var request step
	unseen := false
	for _, s := range steps {
		switch {
		case s.kind == requestStep:
			request = s
			unseen = true
			continue
		case s.kind == callStep && unseen:
			request.at = s.at
			moved = append(moved, request)
			unseen = false
		case s.kind == turnEndStep:
			unseen = false
		}
		moved = append(moved, s)
	}
	return moved
}

// layOut adds one loop's moments. An agent comes to its gate when it was called for, or else at its first step, and
// again at each first step after the end of a turn. It ends after its last step.
func (t *Timeline) layOut(number int32, l *loop) {
	isAgent := l.Agent != ""
	running := !isAgent
	calledAt := l.calledAt
	var at int64
	for i := range l.steps {
		s := &l.steps[i]
		// A loop's own order holds even where its clock went back.
		at = max(at, s.at)
		if at < t.since || !running && s.kind == turnEndStep {
			continue
		}
		if !running {
			t.moments = append(t.moments, moment{min(at, cmp.Or(calledAt, at)), number, agentGate})
			calledAt = 0
		}
		t.moments = append(t.moments, moment{at, number, int32(i)})
		running = !isAgent || s.kind != turnEndStep
	}
	if isAgent && running {
		t.moments = append(t.moments, moment{at, number, turnEnd})
	}
}
