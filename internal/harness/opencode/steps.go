package opencode

import (
	"cmp"
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
)

// step is the same for a part and for its copy in a fork.
func (w *row) step(kind guard.Kind, at int64) transcript.Step {
	line := transcript.Mix(transcript.Key([]byte(name), []byte(w.Part.CallID), []byte(w.Part.Text)), w.Message.Time.Created)
	if kind == guard.RequestGate || kind == guard.Response {
		// Requests have keys of their own.
		line = 0
	}
	return transcript.Step{Kind: kind, At: cmp.Or(at, w.Message.Time.Created), Line: line, Ticket: w.Part.CallID}
}

// otherPart takes in a part that holds no usage.
func (r *reader) otherPart(w *row) {
	switch part := &w.Part; {
	case part.Type == "tool":
		r.calls = append(r.calls, w)
	case part.Type == "compaction":
		r.automatic = part.Auto
	case part.Type != "text" || w.Message.Role != "user" || part.Ignored || part.Synthetic || r.prompted:
	case r.Agent == "":
		r.prompted = true
		r.Gate(w.step(guard.PromptGate, 0), guard.Event{Attended: !r.Unattended, Text: part.Text})
	case len(r.Steps) > 0:
		// An agent that gets another task has been resumed.
		r.prompted = true
		r.Steps = append(r.Steps, w.step(guard.TurnEnd, r.Steps[len(r.Steps)-1].At))
	}
}

// responseSteps adds a request, its response and then its calls. Live, the usage comes only after the calls.
func (r *reader) responseSteps(w *row, place int) {
	if w.Message.Agent == "compaction" {
		step := w.step(guard.Compacted, 0)
		step.Automatic = r.automatic
		r.Steps = append(r.Steps, step)
		return
	}
	request, response := w.step(guard.RequestGate, 0), w.step(guard.Response, 0)
	request.Request, response.Request = int32(place), int32(place)
	if len(r.calls) > 0 {
		response.At = cmp.Or(r.calls[0].Part.State.Time.Start, response.At)
	} else {
		response.At = max(response.At, w.Message.Time.Completed)
	}
	r.Steps = append(r.Steps, request, response)
	for _, call := range r.calls {
		r.Gate(call.step(guard.ToolGate, call.Part.State.Time.Start), guard.Event{Tool: call.Part.Tool, Input: call.Part.State.Input})
	}
	slices.SortStableFunc(r.calls, func(a, b *row) int { return cmp.Compare(a.Part.State.Time.End, b.Part.State.Time.End) })
	for _, call := range r.calls {
		state := &call.Part.State
		step, text := call.step(guard.ToolResult, state.Time.End), state.Output+state.Error
		step.Failed = state.Status == "error" || len(state.Metadata.Exit) > 0 && string(state.Metadata.Exit) != "0"
		for _, file := range state.Attachments {
			text += file.URL
		}
		r.Gate(step, guard.Event{Text: text})
	}
	r.calls = nil
}
