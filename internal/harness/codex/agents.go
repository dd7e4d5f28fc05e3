package codex

import (
	"cmp"
	"path"
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/transport/hook"
)

// An agent comes to its gate in the hook before the call that starts or resumes it. Its id comes later, from whichever
// is first: the agent's own first hook, its parent's transcript, or the call's result.

func startTicket(call string) string { return "agent " + call }

func (a *adapter) gateAgent() {
	a.loop.Starting = a.Call
	if a.fanOut != nil {
		a.add(a.loop, guard.Event{Kind: guard.AgentsPlanned, Models: a.fanOut})
	}
	a.add(a.loop, guard.Event{
		Kind:   guard.AgentGate,
		Ticket: startTicket(a.Call),
		Call:   a.Call,
		Agent:  a.resumedAgent(),
		Model:  text(a.Input, "model"),
	})
}

// resumedAgent returns the id of the agent that the hook's call resumes, if it does and the agent is known.
func (a *adapter) resumedAgent() string {
	target := cmp.Or(text(a.Input, "target"), text(a.Input, "id"))
	if agentTool(a.Tool) == "send_input" {
		return target
	}
	digest := a.nameDigest(target)
	if i := slices.IndexFunc(a.session.Names, func(n agentName) bool { return n.Name == digest }); i >= 0 {
		return a.session.Names[i].Agent
	}
	return ""
}

// nameDigest takes an agent's name, or its whole path, such as /root/NAME.
func (a *adapter) nameDigest(agentPath string) string {
	return a.call.Fingerprint(path.Base(agentPath))
}

// agentStarted gives an id to the agent that a loop is starting, unless that has been done.
func (a *adapter) agentStarted(parent *loop, agent string) {
	if agent == "" || parent.Starting == "" {
		return
	}
	a.events = append(a.events, &guard.Event{Kind: guard.AgentStarted, Ticket: startTicket(parent.Starting), Agent: agent})
	parent.Starting = ""
	a.session.Running.add(agent)
}

// abandonStart frees the slot of a start that came to nothing, as when Codex's own limit refused it. The loop's
// next start would otherwise wait for that slot.
func (a *adapter) abandonStart(l *loop) {
	if l.Starting != "" {
		a.add(l, guard.Event{Kind: guard.AgentStarted, Ticket: startTicket(l.Starting)})
		l.Starting = ""
	}
}

// beginAgent handles a new agent's first hook.
func (a *adapter) beginAgent() {
	parent := a.passOver(a.Transcript).Parent
	if !a.session.Running.has(a.Agent) {
		a.agentStarted(a.loopOf(parent), a.Agent)
	}
}

// takeSpawn takes in what a parent's transcript says of an agent that it has started or resumed.
func (a *adapter) takeSpawn(parent *loop, entry *transcript.Entry) {
	named := agentName{Name: a.nameDigest(entry.Text), Agent: entry.Agent}
	others := slices.DeleteFunc(a.session.Names, func(n agentName) bool { return n.Name == named.Name })
	a.session.Names = hook.AppendBounded(others, named, listLimit)
	if entry.Call.ID == parent.Starting {
		a.agentStarted(parent, entry.Agent)
	}
}

// endSilentAgents ends the agents that have failed or were interrupted, for which no hook runs, and counts what they
// spent after their last one.
func (a *adapter) endSilentAgents() {
	for _, id := range slices.Clone(a.session.Running) {
		file := liveFile(id, a.Transcript)
		last, fault := parseLine(lastLine(file))
		if fault != 0 || !last.failedTurn() && last.kind != "turn_aborted" {
			continue
		}
		agent := a.loopOf(id)
		a.follow(agent, file)
		if a.session.Running.has(id) {
			a.endTurn(agent, last.lockedOut())
		}
	}
}
