package opencodebase

import (
	"cmp"
	"encoding/json"
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
)

// keySalt is the same for each fork, so that a session which was exported from one into another counts once.
const keySalt = "opencode"

// row is a line of sessionQuery.
type row struct {
	Session *struct {
		Directory, Parent string
		Headless          bool
	}
	At      int64
	ID      string
	Message struct {
		Role, ModelID, Agent string
		Time                 struct{ Created, Completed int64 }
	}
	Part struct {
		Type, Text, Tool, CallID string
		Synthetic, Ignored, Auto bool
		Cost                     json.RawMessage
		Tokens                   *struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		}
		State struct {
			Status, Output, Error string
			Input                 json.RawMessage
			Metadata              struct{ Exit json.RawMessage }
			Attachments           []struct{ URL string }
			Time                  struct{ Start, End int64 }
		}
	}
}

// reader turns the rows of one session into entries. Only history uses it, since the plugin reports all live events.
type reader struct {
	*transcript.Feed
	// message is the id of the one whose parts are being read.
	message string
	// calls is those of its calls whose response is still to come.
	calls []*row
	// prompted means that the message has given its prompt.
	prompted bool
	// automatic means that nobody asked for the last compaction.
	automatic bool
}

func (r *reader) read(line []byte) transcript.Fault {
	row := new(row)
	err := json.Unmarshal(line, row)
	if err != nil && !json.Valid(line) {
		return transcript.Torn
	} else if err != nil || row.Session == nil && row.Part.Type == "" {
		return transcript.Foreign
	}
	if row.ID != r.message {
		r.message = row.ID
		r.calls = nil
		r.prompted = false
	}
	switch {
	case row.Session != nil:
		r.describeLoop(row)
	case row.Part.Type == "step-finish" && row.Part.Tokens != nil:
		r.readResponse(row)
	case r.Purpose != transcript.ForReplay:
	case row.Part.Type == "tool":
		r.calls = append(r.calls, row)
	case row.Part.Type == "compaction":
		r.automatic = row.Part.Auto
	case row.isPrompt() && !r.prompted:
		r.readPrompt(row)
	}
	return 0
}

func (r *reader) describeLoop(row *row) {
	r.Project = row.Session.Directory
	r.Unattended = row.Session.Headless
	if r.Agent != "" && row.Session.Parent != r.Session {
		r.Parent = row.Session.Parent
	}
}

func (w *row) isPrompt() bool {
	return w.Part.Type == "text" && w.Message.Role == "user" && !w.Part.Ignored && !w.Part.Synthetic
}

// entry has the same Line for a part and for its copy in a fork, which has new ids and the old times.
func (w *row) entry(kind transcript.Kind, at int64) transcript.Entry {
	created := w.Message.Time.Created
	part := transcript.Key([]byte(keySalt), []byte(w.Part.CallID), []byte(w.Part.Text))
	return transcript.Entry{Kind: kind, At: cmp.Or(at, created), Line: transcript.Mix(part, created)}
}

func (r *reader) readPrompt(row *row) {
	r.prompted = true
	entry := row.entry(transcript.Prompted, 0)
	if r.Agent != "" {
		// An agent that gets another task has been resumed. It had ended right after its last step.
		r.Emit(transcript.Entry{Kind: transcript.TurnEnded, Line: entry.Line})
		return
	}
	entry.Text = row.Part.Text
	r.Emit(entry)
}

// readResponse gives the usage first and then the calls, though opencode records them the other way round.
func (r *reader) readResponse(row *row) {
	tokens := row.Part.Tokens
	times := row.Message.Time
	usage := guard.Usage{
		Input:      tokens.Input,
		Output:     tokens.Output + tokens.Reasoning,
		CacheRead:  tokens.Cache.Read,
		CacheWrite: tokens.Cache.Write,
	}
	key := transcript.Key([]byte(keySalt), []byte(row.Message.ModelID))
	key = transcript.Mix(key, times.Created, times.Completed, usage.Input, usage.Output, usage.CacheRead, usage.CacheWrite)
	isCompaction := row.Message.Agent == "compaction"
	entry := transcript.Entry{
		Kind:   transcript.Spent,
		At:     cmp.Or(times.Created, row.At),
		Spend:  transcript.Spend{Key: key, Usage: usage, Model: row.Message.ModelID, Ungated: isCompaction},
		Timing: transcript.Timing{BeganAt: times.Completed},
	}
	entry.Spend.StatedUSD = transcript.Amount(row.Part.Cost)
	if len(r.calls) > 0 {
		entry.Timing.BeganAt = r.calls[0].Part.State.Time.Start
	}
	r.Emit(entry)
	if isCompaction {
		compacted := row.entry(transcript.Compacted, 0)
		compacted.Automatic = r.automatic
		r.Emit(compacted)
	}
	r.emitCalls()
}

// emitCalls gives the response's calls, and then their results in the order in which they ended.
func (r *reader) emitCalls() {
	for _, call := range r.calls {
		entry := call.entry(transcript.Called, call.Part.State.Time.Start)
		entry.Call = transcript.Call{ID: call.Part.CallID, Tool: call.Part.Tool, Input: call.Part.State.Input}
		r.Emit(entry)
	}
	slices.SortStableFunc(r.calls, func(a, b *row) int {
		return cmp.Compare(a.Part.State.Time.End, b.Part.State.Time.End)
	})
	for _, call := range r.calls {
		state := &call.Part.State
		exit := string(state.Metadata.Exit)
		entry := call.entry(transcript.Returned, state.Time.End)
		entry.Call.ID = call.Part.CallID
		entry.Failed = state.Status == "error" || exit != "" && exit != "0"
		entry.Text = state.Output + state.Error
		for _, file := range state.Attachments {
			entry.Text += file.URL
		}
		r.Emit(entry)
	}
	r.calls = nil
}
