package codex

import (
	"cmp"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
)

// reader turns the lines of one thread's transcript into entries.
//
// A response is its items of output, then a token_usage_record, then its calls' results, and last a token_count with
// the plan's windows. Older versions write no record, so that usage must be taken from the token_count. A fork or an
// agent begins with a copy of its origin's lines, stamped with the time of the fork, which give no entries.
type reader struct {
	*transcript.Feed
	state readerState

	// originCounts is what the origin's own file holds, once that has been needed.
	originCounts map[counts]bool
	// scripts is the scripts of code mode that are running and have shown no call. Only a replay needs it.
	scripts []transcript.Entry
}

// readerState is what a reader needs in order to go on in another process.
type readerState struct {
	Thread string `json:"thread,omitempty"`
	// Origin is the thread whose history this one began with, for as long as the lines may still be that history.
	Origin string `json:"origin,omitempty"`
	// FirstOwn is the ordinal of the thread's first own line, where the file tells.
	FirstOwn int64  `json:"first_own,omitempty"`
	Model    string `json:"model,omitempty"`
	// Fast means that the thread asks for the service tier that costs more.
	Fast bool `json:"fast,omitempty"`
	// At is the time of the last line.
	At int64 `json:"at,omitempty"`

	// HasRecords means that the file has a record of each response.
	HasRecords bool `json:"has_records"`
	// Total is the last running total, in a file without records.
	Total     guard.Usage `json:"total,omitzero"`
	Responses int64       `json:"responses,omitempty"`
	// BeganAt is the time of the first line of the response whose usage is still to come, or 0.
	BeganAt int64 `json:"began_at,omitempty"`
	// MadeCall means that the turn has made a call.
	MadeCall bool `json:"made_call,omitempty"`
	// InGoal means that the thread has an active goal.
	InGoal bool `json:"in_goal,omitempty"`
}

func (r *reader) read(data []byte) transcript.Fault {
	l, fault := parseLine(data)
	if fault != 0 {
		return fault
	}
	r.state.At = cmp.Or(transcript.Time(l.timestamp), r.state.At, r.Modified.UnixMilli())
	if r.inheriting() && r.isOwn(l) {
		r.state.Origin = ""
	}
	switch {
	case l.kind == "session_meta":
		r.describeLoop(l)
	case l.kind == "turn_context":
		r.state.Model = cmp.Or(text(l.payload, "model"), r.state.Model)
	case l.kind == "thread_settings_applied":
		tier := text(l.payload, "thread_settings", "service_tier")
		r.state.Fast = tier == "priority" || tier == "fast"
	case l.kind == "token_usage_record":
		r.readRecord(l)
	case l.kind == "token_count":
		r.readTotal(l)
		r.readWindows(l)
	case r.inheriting():
	case l.kind == "task_started":
		r.readTrigger(l)
	case l.kind == "thread_goal_updated":
		r.state.InGoal = text(l.payload, "goal", "status") == goalActive
	case l.kind == "task_complete" || l.kind == "turn_aborted":
		r.readLockOut(l)
		r.endTurn(l)
	case l.kind == "error":
		r.readLockOut(l)
	case r.Purpose != transcript.ForTotals:
		r.readConversation(l)
	}
	return 0
}

// emit stamps an entry with the time of the line.
func (r *reader) emit(entry transcript.Entry) {
	entry.At = r.state.At
	r.Emit(entry)
}

// inheriting reports whether the line may be a copy of the origin's.
func (r *reader) inheriting() bool { return r.state.Origin != "" }

// isOwn reports whether a line shows that it is no copy.
func (r *reader) isOwn(l line) bool {
	return r.state.FirstOwn > 0 && l.ordinal >= r.state.FirstOwn || text(l.payload, "thread_id") == r.state.Thread
}

// describeLoop reads a file's first session_meta. A second is the origin's.
func (r *reader) describeLoop(l line) {
	if r.state.Thread != "" {
		return
	}
	thread := cmp.Or(text(l.payload, "id"), r.Session)
	parent := text(l.payload, "source", "subagent", "thread_spawn", "parent_thread_id")
	r.state.Thread = thread
	r.state.HasRecords = false
	r.state.Origin = cmp.Or(text(l.payload, "forked_from_id"), parent)
	r.state.FirstOwn = count(l.payload, "subagent_history_start_ordinal")

	r.Project = text(l.payload, "cwd")
	r.Remote = text(l.payload, "git", "repository_url")
	r.Unattended = text(l.payload, "source") == "exec" || text(l.payload, "originator") == "codex_exec"
	r.Session = thread
	if field(l.payload, "source", "subagent") != nil {
		r.Session = cmp.Or(text(l.payload, "session_id"), parent, thread)
		r.Agent = thread
		r.Helper = parent == ""
	}
	if parent != r.Session {
		r.Parent = parent
	}
}

// readTrigger learns who began a turn: a session may be resumed by another kind of client than began it.
func (r *reader) readTrigger(l line) {
	trigger := text(l.payload, "turn_attribution", "turn_trigger")
	r.state.InGoal = trigger == "goal"
	if trigger != "" && !r.state.InGoal {
		r.Unattended = trigger == "exec"
	}
}

func (r *reader) readRecord(l line) {
	r.state.HasRecords = true
	if r.inheriting() {
		return
	}
	id := cmp.Or(text(l.payload, "response_id"), r.state.Thread+string(l.timestamp))
	r.emitSpend(transcript.Key([]byte(id)), readUsage(field(l.payload, "usage")), text(l.payload, "model"))
}

// readTotal takes a response from a running total that has moved. Codex sends an unchanged total again.
func (r *reader) readTotal(l line) {
	if r.state.HasRecords {
		return
	}
	c := l.counts()
	if c.total == r.state.Total || c.total == (guard.Usage{}) {
		return
	}
	usage := cmp.Or(c.last, transcript.Growth(r.state.Total, c.total))
	r.state.Total = c.total
	if r.inheriting() && r.state.FirstOwn == 0 && !r.originHolds(c) {
		r.state.Origin = ""
	}
	if !r.inheriting() {
		r.emitSpend(transcript.Mix(transcript.Key([]byte(stem(r.Path))), r.state.Responses), usage, "")
	}
}

// originHolds reports whether the origin's own file has these counts. In the oldest files nothing else tells a copy.
func (r *reader) originHolds(c counts) bool {
	if r.originCounts == nil {
		r.originCounts = countsOf(r.state.Origin)
	}
	return r.originCounts[c]
}

func (r *reader) emitSpend(key uint64, usage guard.Usage, model string) {
	usage.Fast = r.state.Fast
	r.emit(transcript.Entry{
		Kind:   transcript.Spent,
		Spend:  transcript.Spend{Key: key, Usage: usage, Model: cmp.Or(model, r.state.Model)},
		Timing: transcript.Timing{BeganAt: r.state.BeganAt},
	})
	r.state.Responses++
	r.state.BeganAt = 0
}

func (r *reader) readWindows(l line) {
	if r.inheriting() {
		return
	}
	windows := l.windows(r.state.Model)
	if windows != nil {
		r.Billing = guard.OnPlan
	} else if r.state.Responses > 0 {
		r.Billing = cmp.Or(r.Billing, guard.Metered)
	}
	if r.state.HasRecords {
		// A response that broke off has no record.
		r.state.BeganAt = 0
	}
	r.emit(transcript.Entry{Kind: transcript.PlanRead, Windows: windows})
}

func (r *reader) readLockOut(l line) {
	if l.lockedOut() {
		r.emit(transcript.Entry{Kind: transcript.LockedOut})
	}
}

func (r *reader) endTurn(l line) {
	r.emit(transcript.Entry{Kind: transcript.TurnEnded, Failed: l.failedTurn(), LockedOut: l.lockedOut()})
	r.state.BeganAt = 0
	r.state.MadeCall = false
	r.scripts = nil
}
