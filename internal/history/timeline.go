package history

import (
	"cmp"
	"slices"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
)

// Timeline is the steps of all loops in order of time, each once. It can be replayed under any number of policies.
type Timeline struct {
	*History
	moments []moment
	// sessions is how many there are. A loop knows its own by number.
	sessions, onPlans int
}

type moment struct {
	at   int64
	step *transcript.Step
	loop *loop
}

type loop struct {
	*transcript.Log
	session  int
	attended bool
	onPlan   bool
}

// Timeline orders the history's steps. It must have been scanned with Steps.
func (h *History) Timeline() *Timeline {
	t := &Timeline{History: h}
	total := 0
	for _, log := range h.logs {
		total += len(log.Steps)
	}
	t.moments = make([]moment, 0, total+3*len(h.logs))
	mains, calls, owners := map[string]*loop{}, map[string]int64{}, make(map[uint64]*transcript.Log, total/2)
	for _, log := range h.logs {
		if log.Call != "" {
			calls[log.Call] = 0
		}
	}
	var loops []*loop
	for _, log := range h.logs {
		if log.Helper {
			continue
		}
		// What a fork or a resume copied is not its own.
		log.Steps = slices.DeleteFunc(log.Steps, func(s transcript.Step) bool {
			if s.Line != 0 && owners[s.Line] == nil {
				owners[s.Line] = log
			}
			return s.Line != 0 && owners[s.Line] != log || (s.Kind == guard.RequestGate || s.Kind == guard.Response) && log.Requests[s.Request].Copy
		})
		for _, s := range log.Steps {
			if _, wanted := calls[s.Ticket]; wanted && s.Kind == guard.ToolGate {
				calls[s.Ticket] = s.At
			}
		}
		main := mains[log.Harness+log.Session]
		if main == nil {
			main = &loop{session: len(mains), attended: !log.Unattended, onPlan: h.onPlan(log)}
			mains[log.Harness+log.Session] = main
			t.onPlans += rank(main.onPlan)
		}
		loops = append(loops, &loop{log, main.session, main.attended, main.onPlan})
	}
	for _, l := range loops {
		t.add(l, calls[l.Call])
	}
	t.sessions = len(mains)
	slices.SortStableFunc(t.moments, func(a, b moment) int { return cmp.Compare(a.at, b.at) })
	return t
}

// onPlan takes a session that does not say how it was billed to be on a plan if its harness was locked out within a week of it.
func (h *History) onPlan(log *transcript.Log) bool {
	return log.Billing == guard.OnPlan || log.Billing == "" && slices.ContainsFunc(h.LockOuts, func(l LockOut) bool {
		return l.Harness == log.Harness && l.At.Sub(log.Modified).Abs() < 7*24*time.Hour
	})
}

var (
	agentGate = &transcript.Step{Kind: guard.AgentGate}
	turnEnd   = &transcript.Step{Kind: guard.TurnEnd}
)

// add lays out one loop. An agent is admitted when it was called for, or else at its first step, and ends after its last.
func (t *Timeline) add(l *loop, calledAt int64) {
	var at int64
	running := l.Agent == ""
	for i := range l.Steps {
		step := &l.Steps[i]
		// A loop's own order holds even where its clock went back.
		if at = max(at, step.At); at < t.since || !running && step.Kind == guard.TurnEnd {
			continue
		}
		if !running {
			t.moments, calledAt = append(t.moments, moment{min(at, cmp.Or(calledAt, at)), agentGate, l}), 0
		}
		t.moments, running = append(t.moments, moment{at, step, l}), l.Agent == "" || step.Kind != guard.TurnEnd
	}
	if running && l.Agent != "" {
		t.moments = append(t.moments, moment{at, turnEnd, l})
	}
}
