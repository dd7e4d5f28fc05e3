package copilot

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonscan"
	"agent-guard/internal/transport/hook"
)

// The hooks of one response's calls all end before any call runs, so none of them may wait for a slot. An agent
// therefore passes its gate twice with one ticket: at its call, where it is refused or takes its place in the queue,
// and at its own first prompt, where it waits. Nothing but the prompt's text links the two.

// startTimeout is how long a ticket is kept for an agent that has not appeared, as when another hook denied its call.
const startTimeout = time.Minute

// newTicket names a start by its prompt and its time.
func (a *adapter) newTicket(prompt string) string {
	return fmt.Sprint(a.checksum(prompt), "@", time.Now().UnixNano())
}

func overdue(ticket string) bool {
	_, stamp, _ := strings.Cut(ticket, "@")
	nanos, _ := strconv.ParseInt(stamp, 10, 64)
	return time.Since(time.Unix(0, nanos)) > startTimeout
}

// editStarts changes the tickets of the agents that a loop has called for and that have not appeared.
func (a *adapter) editStarts(call *hook.Call, loop string, edit func(tickets []string) []string) {
	memo := call.ProcessMemo()
	key := "starts " + a.root + loop
	memo.Set(key, strings.Join(edit(strings.Fields(memo.Get(key))), " "))
}

// claim takes out the oldest ticket for a prompt, or returns "".
func (a *adapter) claim(tickets []string, prompt string) (ticket string, rest []string) {
	sum := a.checksum(prompt)
	i := slices.IndexFunc(tickets, func(t string) bool { return strings.HasPrefix(t, sum) })
	if i < 0 {
		return "", tickets
	}
	ticket = tickets[i]
	return ticket, slices.Delete(tickets, i, i+1)
}

// workerKey is where the session's memo has the agent that took up a loop's prompt.
func workerKey(loop, prompt string) string { return "worker " + loop + prompt }

// withStarts adds what the hook means for agents' admission to its other events.
func (a *adapter) withStarts(call *hook.Call, events []*guard.Event) []*guard.Event {
	if a.event == promptSubmitted && a.Agent != "" {
		return a.withArrival(call, events)
	}
	var abandoned []*guard.Event
	abandon := func(ticket string) {
		abandoned = append(abandoned,
			&guard.Event{Kind: guard.Cancelled, Loop: a.Agent, Ticket: ticket}, &guard.Event{Kind: guard.AgentStarted, Loop: a.Agent, Ticket: ticket})
	}
	a.editStarts(call, a.Agent, func(tickets []string) []string {
		for len(tickets) > 0 && overdue(tickets[0]) {
			abandon(tickets[0])
			tickets = tickets[1:]
		}
		if a.Tool != agentTool {
			return tickets
		}
		switch prompt := jsonscan.Field(a.Args, "prompt").Text(); a.event {
		case beforeTool:
			a.start, call.DefersWait = a.newTicket(prompt), true
			model := jsonscan.Field(a.Args, "model").Text()
			events = append(events, &guard.Event{Kind: guard.AgentGate, Loop: a.Agent, Ticket: a.start, Call: a.callTicket(), Model: model})
			return append(tickets, a.start)
		case afterTool:
			call.Memo.Set(workerKey(a.Agent, prompt), "")
		case afterFailure:
			// An agent whose request fails has no stop event.
			if worker := call.Memo.Get(workerKey(a.Agent, prompt)); worker != "" {
				call.Memo.Set(workerKey(a.Agent, prompt), "")
				abandoned = append(abandoned, &guard.Event{Kind: guard.TurnEnd, Loop: worker})
			} else if ticket, rest := a.claim(tickets, prompt); ticket != "" {
				abandon(ticket)
				return rest
			}
		}
		return tickets
	})
	return append(abandoned, events...)
}

// withArrival holds an agent at its prompt. One that no call announced, such as one that is resumed, gets a new ticket.
func (a *adapter) withArrival(call *hook.Call, events []*guard.Event) []*guard.Event {
	var ticket string
	parent := a.Parent
	if parent == a.root {
		parent = ""
	}
	a.editStarts(call, parent, func(tickets []string) []string {
		ticket, tickets = a.claim(tickets, a.Prompt)
		return tickets
	})
	if ticket == "" {
		ticket = a.newTicket(a.Prompt)
	} else {
		call.Memo.Set(workerKey(parent, a.Prompt), a.Agent)
	}
	return append(events,
		&guard.Event{Kind: guard.AgentGate, Loop: parent, Ticket: ticket, Agent: a.Agent},
		&guard.Event{Kind: guard.AgentStarted, Loop: parent, Ticket: ticket, Agent: a.Agent})
}

// Remember implements hook.Rememberer. It drops the ticket of a call that was refused.
func (a *adapter) Remember(call *hook.Call, v guard.Verdict) {
	if a.start != "" && v.Action != guard.Allow {
		a.editStarts(call, a.Agent, func(tickets []string) []string {
			return slices.DeleteFunc(tickets, func(t string) bool { return t == a.start })
		})
	}
}
