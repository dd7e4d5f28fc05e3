package codex

import (
	"bytes"
	"cmp"
	"time"

	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/transport/hook"
)

// Codex starts agents one at a time, while the response that calls for them is still coming. A question should price
// them all, so a start first waits for the end of its response.

const (
	// responseTimeout bounds that wait, and responseLimit how much of a transcript's end a response is sought in.
	responseTimeout = 2 * time.Minute
	responseLimit   = 1 << 20
	responsePoll    = 100 * time.Millisecond
)

// awaitFanOut returns the models of all the agents that the response with the hook's call starts.
func (a *adapter) awaitFanOut(call *hook.Call) []string {
	for end := time.Now().Add(responseTimeout); ; {
		models, isComing := a.fanOutIn(transcript.Tail(a.Transcript, responseLimit))
		if !isComing || time.Now().After(end) || !call.Sleep(responsePoll) {
			return models
		}
	}
}

// fanOutIn returns nothing if the lines do not hold the hook's call.
func (a *adapter) fanOutIn(lines []byte) (models []string, isComing bool) {
	found := false
	for data := range bytes.Lines(lines) {
		l, fault := parseLine(bytes.TrimSpace(data))
		switch {
		case fault != 0:
		case l.kind == "function_call" && spawns(text(l.payload, "name")):
			found = found || text(l.payload, "call_id") == a.Call
			model := text([]byte(text(l.payload, "arguments")), "model")
			models = append(models, cmp.Or(model, a.Model))
		case l.kind == "token_usage_record" || l.kind == "token_count":
			if found {
				return models, false
			}
			models = nil
		}
	}
	if !found {
		return nil, false
	}
	return models, true
}
