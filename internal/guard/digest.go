package guard

import (
	"time"

	"agent-guard/internal/guard/fingerprint"
)

// Digest fingerprints what the event carries, and replaces the ids that a harness chose, which can hold an agent's
// name. It is the costly part of a decision and needs no state, so call it once, before Decide.
func (e *Event) Digest(h *fingerprint.Hasher, now time.Time) {
	for _, id := range []*string{&e.Loop, &e.Ticket, &e.Agent, &e.Call} {
		*id = h.Name(*id)
	}
	for i, id := range e.Open {
		e.Open[i] = h.Name(id)
	}
	switch e.Kind {
	case ToolGate:
		input := []byte(e.Shell)
		if e.Shell == "" {
			input = h.Canonical(e.Input, e.Label)
		}
		// In a call that writes a file, a changed time or duration is the point.
		e.setFingerprints(h.Call(e.Tool, input, e.Changes, now))
		e.Traits.Mark(asksPerson, e.AsksPerson)
		e.Traits.Mark(startsAgent, e.StartsAgent)
		e.Traits.Mark(sleeps, holdsSleep(e.Shell))
	case ToolResult, PromptGate:
		e.setFingerprints(h.Text(e.Text, now))
		e.Traits.Mark(denied, e.Failed && saysDenied(e.Text))
	}
}

func (e *Event) setFingerprints(pair fingerprint.Pair) {
	e.Fingerprint = pair.Exact
	e.Traits.Outline = pair.Outline
}
