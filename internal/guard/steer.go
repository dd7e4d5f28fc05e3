package guard

import (
	"fmt"
	"slices"
	"time"

	"agent-guard/internal/words"
)

// GiveToAgent carries out a stop or a lift in one agent and in those below it, from outside their session. It reports
// whether the agent still runs.
func (s State) GiveToAgent(policy *Policy, o Order, key string, now time.Time) bool {
	d := s.outside(policy, now)
	d.followOrders(false)
	if agent := s.Session.Loops[key]; key == mainLoop || agent == nil || agent.Ended {
		return false
	}
	// An agent starts after its parent, so one pass finds them all.
	covered := map[string]bool{}
	for _, id := range s.Session.agents() {
		loop := s.Session.Loops[id]
		covered[id] = id == key || covered[loop.Parent]
		switch {
		case !covered[id] || loop.Ended:
		case o.Verb == StopVerb:
			delete(s.Session.Lifts, LiftGroup(id))
			loop.halt()
		default:
			put(&s.Session.Lifts, LiftGroup(id), o.Until)
			loop.clearStop()
		}
	}
	return true
}

// lifted reports whether a group's limits are lifted for the event: in its session, or in its agent alone. An agent's
// own lift is among the session's, under the agent's key, and so ends with them. No lift covers an agent that a
// person has stopped since.
func (d *decision) lifted(group LiftGroup) bool {
	if d.inAgent() && d.loop.Halted {
		return false
	}
	own := d.session.Lifts[LiftGroup(d.event.Loop)]
	return d.session.lifted(group, d.now) || group != NeverLifted && d.now.Before(own)
}

// releasedAgents says which of the running agents have a lift of their own.
func (s *Session) releasedAgents(now time.Time) (texts []string) {
	for key, until := range s.Lifts {
		if agent := s.Loops[string(key)]; agent != nil && !agent.Ended && now.Before(until) {
			texts = append(texts, fmt.Sprintf("agent %d released until %s", agent.Number, words.Clock(until, now)))
		}
	}
	slices.Sort(texts)
	return texts
}
