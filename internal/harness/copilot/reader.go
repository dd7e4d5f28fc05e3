package copilot

import (
	"cmp"
	"path/filepath"
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

const transcriptName = "events.jsonl"

func sessionsDir() string { return filepath.Join(configDir(), "session-state") }

func listTranscripts() ([]transcript.File, []string, []error) {
	search := transcript.Search{
		Harness:  name,
		Roots:    []string{sessionsDir()},
		Suffixes: []string{transcriptName},
		NameLoop: func(f *transcript.File, _ []string) { f.Session = filepath.Base(filepath.Dir(f.Path)) },
	}
	files, problems := search.Find()
	return files, search.Roots, problems
}

func readTranscript(feed *transcript.Feed) error {
	old := &oldUsage{Feed: feed}
	defer old.endProcess()
	return feed.ReadFile(reader{Feed: feed, notice: old.notice}.read)
}

// reader turns the lines of a session's transcript, which holds its agents too, into entries. Each line stands alone,
// so it has no state.
type reader struct {
	*transcript.Feed
	// notice, if set, sees every line.
	notice func(line)
}

func (r reader) read(text []byte) transcript.Fault {
	l, fault := parseLine(text)
	if fault != 0 {
		return fault
	}
	if r.notice != nil {
		r.notice(l)
	}
	switch l.kind {
	case "session.start":
		r.Project = jsonscan.Field(l.field("context").Raw(), "cwd").Text()
		r.Remote = jsonscan.Field(l.field("context").Raw(), "repository").Text()
	case "session.usage_record":
		r.readUsage(l)
	case "session.compaction_complete":
		r.readCompaction(l)
	case "subagent.completed", "subagent.failed":
		entry := r.entry(transcript.TurnEnded, l)
		entry.Failed = l.kind == "subagent.failed" || l.field("cancelled").Bool()
		r.Emit(entry)
	default:
		if r.Purpose == transcript.ForReplay {
			r.readConversation(l)
		}
	}
	return 0
}

func (r reader) entry(kind transcript.Kind, l line) transcript.Entry {
	at := cmp.Or(l.at(), r.Modified.UnixMilli())
	return transcript.Entry{Kind: kind, At: at, Line: transcript.LineKey(l.id), Loop: l.agent}
}

// ownRequests is the kinds of request that Copilot makes for itself.
var ownRequests = []string{"conversation-compaction", "conversation-background", "conversation-sampling"}

// nanoCreditUSD is the price of a billionth of an AI credit, which costs a cent.
const nanoCreditUSD = 0.01 / 1e9

// readUsage reads a usage record, whose count of input includes the cache.
func (r reader) readUsage(l line) {
	entry := r.entry(transcript.Spent, l)
	spend := &entry.Spend
	spend.Key = transcript.Key(l.id, l.timestamp)
	s := l.field("usage")
	for key := range s.Fields() {
		switch string(key) {
		case "model":
			spend.Model = s.Text()
		case "inputTokens":
			spend.Input = s.Count()
		case "outputTokens":
			spend.Output = s.Count()
		case "cacheReadTokens":
			spend.CacheRead = s.Count()
		case "cacheWriteTokens":
			spend.CacheWrite = s.Count()
		case "copilotUsage":
			spend.StatedUSD = nanoCreditUSD * transcript.Amount(jsonscan.Field(s.Raw(), "totalNanoAiu").Raw())
		case "interactionType":
			spend.Extra = slices.Contains(ownRequests, s.Text())
		}
	}
	spend.Input = max(0, spend.Input-spend.CacheRead-spend.CacheWrite)
	entry.Timing.SentAt = entry.At - jsonscan.Field(l.field("usage").Raw(), "duration").Count()
	r.Emit(entry)
}

func (r reader) readCompaction(l line) {
	if !l.field("success").Bool() {
		return
	}
	trigger := l.field("trigger").Text()
	entry := r.entry(transcript.Compacted, l)
	entry.Automatic = trigger != "" && trigger != "manual"
	entry.Context = l.field("postCompactionTokens").Count()
	r.Emit(entry)
}

// readConversation reads what only a replay needs, since hooks tell of it.
func (r reader) readConversation(l line) {
	switch {
	case l.kind == "user.message" && l.agent == "":
		entry := r.entry(transcript.Prompted, l)
		entry.Text = l.field("content").Text()
		if l.field("isAutopilotContinuation").Bool() {
			entry.Origin = guard.FromContinuation
		}
		r.Emit(entry)
	case l.kind == "tool.execution_start":
		entry := r.entry(transcript.Called, l)
		entry.Call = transcript.Call{ID: l.callID(), Tool: l.field("toolName").Text(), Input: l.field("arguments").Raw()}
		r.Emit(entry)
	case l.kind == "tool.execution_complete":
		output := jsonscan.Field(l.field("result").Raw(), "content").Text()
		problem := jsonscan.Field(l.field("error").Raw(), "message").Text()
		entry := r.entry(transcript.Returned, l)
		entry.Call.ID = l.callID()
		entry.Text = output + problem
		entry.Failed = !l.field("success").Bool()
		r.Emit(entry)
	case l.kind == "subagent.started":
		entry := r.entry(transcript.Spawned, l)
		entry.Agent = l.agent
		entry.Call.ID = l.callID()
		r.Emit(entry)
	}
}
