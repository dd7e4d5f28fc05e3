package copilot

import (
	"crypto/rand"
	"slices"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonscan"
	"agent-guard/internal/transport/hook"
)

// The hooks of one response's calls all end before any call runs, so none of them may wait for a slot. An agent
// therefore passes its gate twice with one ticket: at its call, where it is refused or takes its place in the queue,
// and at its own first prompt, where it waits. Nothing but the prompt's text links the two. If the agent never
// appears, as when another hook denies its call, the core lets the ticket expire.

// startsLimit bounds the starts that a session remembers.
const startsLimit = 64

// start is a call for an agent.
type start struct {
	// Caller is the loop that made the call, and Prompt the keyed digest of the agent's prompt.
	Caller string `json:",omitempty"`
	Prompt string
	Ticket string
	// At is when the call was made, in Unix milliseconds.
	At int64
	// Background means that the call returns at once, and so does not tell of the agent's failure.
	Background bool `json:",omitempty"`
	// Agent is the agent that has taken up the prompt, or "" until one has.
	Agent string `json:",omitempty"`
}

// starts is the part of a session's memo that lists its starts, the oldest first.
type starts struct {
	List []start `json:",omitempty"`
}

// editStarts saves what edit makes of the session's starts.
func (a *adapter) editStarts(edit func(*starts)) { editMemo(a.call.Memo, "starts", edit) }

func (s *starts) remove(matches func(start) bool) { s.List = slices.DeleteFunc(s.List, matches) }

// oldest returns a loop's oldest start with this prompt, among those whose agent has appeared or among the others.
func (s *starts) oldest(caller, prompt string, appeared bool) *start {
	for i := range s.List {
		if one := &s.List[i]; one.Caller == caller && one.Prompt == prompt && (one.Agent != "") == appeared {
			return one
		}
	}
	return nil
}

func (s *starts) removeTicket(ticket string) {
	s.remove(func(one start) bool { return one.Ticket == ticket })
}

// holdsUpTurn reports whether a loop is the main one, or one that it waits for. An agent's start is kept only if its
// caller waits for it.
func (s *starts) holdsUpTurn(loop string) bool {
	for _, one := range slices.Backward(s.List) {
		if loop != "" && one.Agent == loop {
			loop = one.Caller
		}
	}
	return loop == ""
}

// withStarts adds what the hook means for agents' admission to its other events.
func (a *adapter) withStarts(events []*guard.Event) []*guard.Event {
	a.editStarts(func(s *starts) {
		switch {
		case a.event == beforeTool && a.Tool == agentTool:
			events = append(events, a.announceFanOut()...)
			events = append(events, a.callForAgent(s))
		case a.event == promptSubmitted && a.Agent != "":
			events = append(events, a.agentAppears(s)...)
		case a.event == afterFailure && a.Tool == agentTool:
			events = append(a.callFails(s), events...)
		case a.event == agentStop && a.Agent != "":
			s.remove(func(one start) bool { return one.Agent == a.Agent })
		}
		a.detached = !s.holdsUpTurn(a.Agent)
	})
	return events
}

// forgetLostStarts forgets the calls that never ran: their loop has had a later response, and no agent has appeared.
// The next agent with the same prompt would otherwise be given a ticket that has expired.
func (a *adapter) forgetLostStarts(response *guard.Event) {
	a.editStarts(func(s *starts) {
		s.remove(func(one start) bool {
			return one.Caller == response.Loop && one.At < response.At.UnixMilli() && one.Agent == "" && !one.Background
		})
	})
}

func (a *adapter) argument(name string) string { return jsonscan.Field(a.Args, name).Text() }

// callForAgent brings an agent to its gate for the first time.
func (a *adapter) callForAgent(s *starts) *guard.Event {
	a.startTicket = rand.Text()
	a.call.DefersWait = true
	s.List = hook.AppendBounded(s.List, start{
		Caller:     a.Agent,
		Prompt:     a.digest(a.argument("prompt")),
		Ticket:     a.startTicket,
		At:         time.Now().UnixMilli(),
		Background: a.argument("mode") == "background",
	}, startsLimit)
	return &guard.Event{
		Kind:   guard.AgentGate,
		Loop:   a.Agent,
		Ticket: a.startTicket,
		Call:   a.callTicket(),
		Model:  a.argument("model"),
	}
}

// agentAppears holds an agent at its prompt. One that no call announced, such as a resumed one, gets a new ticket.
func (a *adapter) agentAppears(s *starts) []*guard.Event {
	caller := a.Parent
	if caller == a.root {
		caller = ""
	}
	a.takeOverOldStarts(s, caller)
	ticket := rand.Text()
	if called := s.oldest(caller, a.digest(a.Prompt), false); called != nil {
		ticket = called.Ticket
		called.Agent = a.Agent
		if called.Background {
			s.removeTicket(ticket)
		}
	}
	return []*guard.Event{
		{Kind: guard.AgentGate, Loop: caller, Ticket: ticket, Agent: a.Agent, Ran: true},
		{Kind: guard.AgentStarted, Loop: caller, Ticket: ticket, Agent: a.Agent},
	}
}

// callFails ends the call's agent, which has no stop event if its request failed, or gives up its ticket.
func (a *adapter) callFails(s *starts) (events []*guard.Event) {
	a.takeOverOldStarts(s, a.Agent)
	a.takeOverOldAgent(s)
	prompt := a.digest(a.argument("prompt"))
	if failed := s.oldest(a.Agent, prompt, true); failed != nil {
		events = []*guard.Event{{Kind: guard.TurnEnd, Loop: failed.Agent}}
		s.removeTicket(failed.Ticket)
	} else if pending := s.oldest(a.Agent, prompt, false); pending != nil {
		events = s.withdraw(a.Agent, pending.Ticket)
	}
	return events
}

// withdraw gives up the ticket of an agent that will not appear, which either waits in the queue or has been admitted.
func (s *starts) withdraw(caller, ticket string) []*guard.Event {
	s.removeTicket(ticket)
	return []*guard.Event{
		{Kind: guard.Cancelled, Loop: caller, Ticket: ticket},
		{Kind: guard.AgentStarted, Loop: caller, Ticket: ticket},
	}
}

func (a *adapter) forgetRefusedStart(v guard.Verdict) {
	if a.startTicket != "" && v.Action != guard.Allow {
		a.editStarts(func(s *starts) { s.removeTicket(a.startTicket) })
	}
}
