package copilot

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

const transcriptName = "events.jsonl"

// The types of line that both the hooks and the history read.
const (
	usageLine      = "session.usage_record"
	compactionLine = "session.compaction_complete"
)

func sessionsDir() string { return filepath.Join(configDir(), "session-state") }

// line is one event of a transcript. Its bytes are valid as long as the text is.
type line struct {
	kind, agent         string
	id, timestamp, data []byte
}

func parseLine(text []byte) (l line, fault transcript.Fault) {
	s := jsonscan.New(text)
	for key := range s.Fields() {
		switch string(key) {
		case "type":
			l.kind = s.Text()
		case "agentId":
			l.agent = s.Text()
		case "id":
			l.id = s.Bytes()
		case "timestamp":
			l.timestamp = s.Bytes()
		case "data":
			l.data = s.Raw()
		}
	}
	switch {
	case !s.Fault && s.Ended() && l.kind != "" && l.data != nil:
		return l, 0
	case json.Valid(text):
		return l, transcript.Foreign
	}
	return l, transcript.Torn
}

func (l line) field(name string) *jsonscan.Scanner { return jsonscan.Field(l.data, name) }

// response reads a usage record, whose input includes what was cached. Extra marks a request that Copilot made for itself.
func (l line) response() (r transcript.Request) {
	s := l.field("usage")
	for key := range s.Fields() {
		switch string(key) {
		case "model":
			r.Model = s.Text()
		case "inputTokens":
			r.Input = s.Count()
		case "outputTokens":
			r.Output = s.Count()
		case "cacheReadTokens":
			r.CacheRead = s.Count()
		case "cacheWriteTokens":
			r.CacheWrite = s.Count()
		case "interactionType":
			r.Extra = slices.Contains([]string{"conversation-compaction", "conversation-background", "conversation-sampling"}, s.Text())
		}
	}
	r.Input = max(0, r.Input-r.CacheRead-r.CacheWrite)
	return r
}

func (l line) automatic() bool {
	return !slices.Contains([]string{"", "manual"}, l.field("trigger").Text())
}

// report returns what the line tells that no hook does, if anything.
func (l line) report() *guard.Event {
	switch {
	case l.kind == usageLine:
		r := l.response()
		at, _ := time.Parse(time.RFC3339Nano, string(l.timestamp))
		return &guard.Event{Kind: guard.Response, At: at, Loop: l.agent, Model: r.Model, Usage: &r.Usage, Continues: r.Extra}
	case l.kind == compactionLine && l.field("success").Bool():
		return &guard.Event{Kind: guard.Compacted, Loop: l.agent, Automatic: l.automatic(), Context: l.field("postCompactionTokens").Count()}
	case l.agent != "" && (l.kind == "subagent.failed" || l.kind == "subagent.completed" && l.field("cancelled").Bool()):
		return &guard.Event{Kind: guard.TurnEnd, Loop: l.agent}
	}
	return nil
}
