package codex

import (
	"cmp"
	"path"
	"slices"

	"agent-guard/internal/guard"
)

func startTicket(call string) string { return "agent " + call }

func (a *adapter) agentGate() {
	a.loop.Starting = a.Call
	a.add(guard.Event{Kind: guard.AgentGate, Ticket: startTicket(a.Call), Call: a.Call, Agent: a.target(), Model: text(a.Input, "model")})
}

// target returns the id of the agent that the call resumes, if it does and the agent is known.
func (a *adapter) target() string {
	target := cmp.Or(text(a.Input, "target"), text(a.Input, "id"))
	if agentTool(a.Tool) == "send_input" {
		return target
	}
	return a.memo.Get("named " + path.Base(target))
}

// started gives an id to the agent that a loop is starting. Three places tell it, and the first to do so counts.
func (a *adapter) started(parent *loopMemory, agent string) {
	if agent == "" || parent.Starting == "" {
		return
	}
	a.events = append(a.events, &guard.Event{Kind: guard.AgentStarted, Ticket: startTicket(parent.Starting), Agent: agent})
	parent.Starting = ""
	if !slices.Contains(a.session.Running, agent) {
		a.session.Running = append(a.session.Running, agent)
	}
}

// abandonStart frees the slot of a start that came to nothing, as when Codex's own limit refused it. The loop's
// next start would otherwise wait for that slot.
func (a *adapter) abandonStart() {
	if a.loop.Starting != "" {
		a.add(guard.Event{Kind: guard.AgentStarted, Ticket: startTicket(a.loop.Starting)})
		a.loop.Starting = ""
	}
}

// agentBegins passes over the history that an agent has inherited, and names it if its parent's hook has not yet.
func (a *adapter) agentBegins() {
	var parentID string
	a.memo.Follow(a.Transcript, nil, func(data []byte) {
		if l, fault := parseLine(data); fault == 0 && l.kind == "session_meta" {
			parentID = cmp.Or(parentID, l.spawnedBy())
		}
	})
	if parentID == a.SessionID {
		parentID = ""
	}
	if !slices.Contains(a.session.Running, a.Agent) {
		var parent loopMemory
		a.load("loop "+parentID, &parent)
		a.started(&parent, a.Agent)
		a.store("loop "+parentID, parent)
	}
}

// readActivity takes in what a parent's transcript says of an agent that it has started or resumed.
func (a *adapter) readActivity(item []byte) {
	agent := text(item, "agent_thread_id")
	a.memo.Set("named "+path.Base(text(item, "agent_path")), agent)
	if text(item, "id") == a.loop.Starting {
		a.started(&a.loop, agent)
	}
}

// endSilentAgents ends the agents that have failed or were interrupted, for which no hook runs.
func (a *adapter) endSilentAgents() {
	for _, agent := range slices.Clone(a.session.Running) {
		l, fault := parseLine(lastLine(liveFile(agent, a.Transcript)))
		if fault == 0 && (l.failedTurn() || l.kind == "turn_aborted") {
			take(&a.session.Running, agent)
			a.events = append(a.events, &guard.Event{Kind: guard.TurnEnd, Loop: agent, Failed: true, LockedOut: l.lockedOut()})
		}
	}
}
