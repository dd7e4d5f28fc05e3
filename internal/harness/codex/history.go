package codex

import (
	"cmp"
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
)

// counts is what a token_count line says: the thread's total so far, and its last response.
type counts struct{ total, last guard.Usage }

func (l line) counts() counts {
	info := field(l.payload, "info")
	return counts{readUsage(field(info, "total_token_usage")), readUsage(field(info, "last_token_usage"))}
}

// reader turns the lines of one transcript into a log.
type reader struct {
	*transcript.Log
	thread, model string
	at            int64

	// origin is the thread whose history this one may begin with, for as long as the lines may be that history.
	origin       string
	originCounts map[counts]bool
	// firstOwn is the ordinal at which the thread's own lines begin, where the file tells.
	firstOwn int64

	// recorded means that the file has a record of each response. Older ones have only running totals.
	recorded bool
	total    guard.Usage
	windows  []guard.Window
	turn     turn
}

func readTranscript(log *transcript.Log) error {
	r := &reader{Log: log, at: log.Modified.UnixMilli()}
	return readLines(log, func(data []byte) transcript.Fault {
		l, fault := parseLine(data)
		if fault == 0 {
			r.take(l)
		}
		return fault
	})
}

func (r *reader) take(l line) {
	r.at = cmp.Or(transcript.Time(l.timestamp), r.at)
	if r.origin != "" && (r.firstOwn > 0 && l.ordinal >= r.firstOwn || text(l.payload, "thread_id") == r.thread) {
		r.origin = ""
	}
	switch {
	case l.kind == "session_meta" && r.thread == "":
		r.describe(l)
	case l.kind == "turn_context":
		r.model = cmp.Or(text(l.payload, "model"), r.model)
	case l.kind == "token_usage_record":
		if r.recorded = true; r.origin == "" {
			id := cmp.Or(text(l.payload, "response_id"), r.thread+string(l.timestamp))
			r.response(transcript.Key([]byte(id)), readUsage(field(l.payload, "usage")), text(l.payload, "model"))
		}
	case l.kind == "token_count":
		r.tokenCount(l)
	case r.origin != "":
	case (l.kind == "task_complete" || l.kind == "error") && l.lockedOut():
		r.lockOut()
	case r.Prepare != nil:
		r.step(l)
	}
}

// describe reads a file's first session_meta. A second is that of the thread from which it was forked.
func (r *reader) describe(l line) {
	r.thread, r.Project, r.Unattended = cmp.Or(text(l.payload, "id"), r.Session), text(l.payload, "cwd"), l.headless()
	parent := l.spawnedBy()
	r.Session, r.origin, r.firstOwn = r.thread, cmp.Or(text(l.payload, "forked_from_id"), parent), count(l.payload, "subagent_history_start_ordinal")
	if field(l.payload, "source", "subagent") != nil {
		r.Session, r.Agent, r.Helper = cmp.Or(text(l.payload, "session_id"), parent, r.thread), r.thread, parent == ""
	}
	if parent != r.Session {
		r.Parent = parent
	}
}

func (r *reader) tokenCount(l line) {
	if c := l.counts(); !r.recorded && c.total != r.total && c.total != (guard.Usage{}) {
		usage := c.last
		if usage == (guard.Usage{}) {
			usage = rise(r.total, c.total)
		}
		if r.total = c.total; !r.inherited(c) {
			r.response(transcript.Mix(transcript.Key([]byte(r.Path)), int64(len(r.Requests))), usage, "")
		}
	}
	if r.origin != "" {
		return
	}
	if windows := l.windows(); windows != nil {
		r.windows, r.Billing = windows, guard.OnPlan
		if r.Windows == nil {
			r.Windows = map[int32][]guard.Window{}
		}
		// A later line for the same response repeats the reading, or brings that of a request which failed.
		if last := int32(len(r.Requests) - 1); last >= 0 && r.Windows[last] == nil {
			r.Windows[last] = windows
		}
	} else if len(r.Requests) > 0 {
		r.Billing = cmp.Or(r.Billing, guard.Metered)
	}
}

// inherited reports whether a count is a copy of the origin's, stamped with the time of the fork.
func (r *reader) inherited(c counts) bool {
	if r.origin == "" || r.firstOwn > 0 {
		return r.origin != ""
	}
	if r.originCounts == nil {
		r.originCounts = countsOf(r.origin)
	}
	if !r.originCounts[c] {
		r.origin = ""
	}
	return r.origin != ""
}

func rise(from, to guard.Usage) guard.Usage {
	return guard.Usage{
		Input: max(0, to.Input-from.Input), Output: max(0, to.Output-from.Output),
		CacheRead: max(0, to.CacheRead-from.CacheRead), CacheWrite: max(0, to.CacheWrite-from.CacheWrite),
	}
}

func (r *reader) response(key uint64, usage guard.Usage, model string) {
	place, isNew := r.Add(transcript.Request{Key: key, Twin: key, At: r.at, Usage: usage, Model: cmp.Or(model, r.model)})
	if isNew && r.Prepare != nil {
		r.responseSteps(int32(place))
	}
}

// lockOut blames the fullest window, since the error names none.
func (r *reader) lockOut() {
	locked := transcript.LockOut{At: r.at}
	if len(r.windows) > 0 {
		fullest := slices.MaxFunc(r.windows, func(a, b guard.Window) int { return cmp.Compare(a.Percent, b.Percent) })
		locked.Window, locked.ResetsAt = fullest.Kind, max(0, fullest.ResetsAt.UnixMilli())
	}
	r.LockOuts = append(r.LockOuts, locked)
}
