package adaptertest

import (
	"testing"
	"time"

	"agent-guard/internal/guard"
)

func TestACopilotAgentDoesNotGetTheTicketOfACallThatNeverRan(t *testing.T) {
	r := newRig(t, "copilot")
	call := object{"toolName": "task", "toolArgs": object{"prompt": "Work"}}
	r.hook("sessionStart", nil)
	r.hook("preToolUse", call)
	// Another hook has denied that call, and the model's next response makes it again.
	later := &clock{time.Now()}
	r.record(later.copilotRecord("", guard.Usage{Input: 10}))
	r.hook("preToolUse", call)
	r.hook("userPromptSubmitted", object{"sessionId": "kid", "agentId": "kid", "parentAgentId": "s", "prompt": "Work"})
	gates := r.reported(guard.AgentGate)
	equal(t, "the calls share a ticket", gates[0].Ticket == gates[1].Ticket, false)
	equal(t, "the agent's ticket", gates[2].Ticket, gates[1].Ticket)
}
