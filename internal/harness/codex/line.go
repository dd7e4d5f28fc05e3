package codex

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// line is one line of a transcript. It is valid as long as the line's bytes are.
type line struct {
	// kind is the line's type or, for an event or an item of the conversation, that of its payload.
	kind               string
	timestamp, payload []byte
	ordinal            int64
}

func parseLine(data []byte) (l line, fault transcript.Fault) {
	s := jsonscan.New(data)
	if s.Peek() != '{' {
		return l, transcript.Foreign
	}
	for key := range s.Fields() {
		switch string(key) {
		case "type":
			l.kind = transcript.Borrow(s.Bytes())
		case "timestamp":
			l.timestamp = s.Bytes()
		case "ordinal":
			l.ordinal = s.Count()
		case "payload":
			l.payload = s.Raw()
		}
	}
	switch {
	case s.Fault || !s.Ended():
		return l, transcript.Torn
	case l.kind == "" || l.payload == nil:
		return l, transcript.Foreign
	case l.kind == "event_msg" || l.kind == "response_item":
		l.kind = text(l.payload, "type")
	}
	return l, 0
}

// isOutput reports whether the line is part of a model's response.
func (l line) isOutput() bool {
	switch l.kind {
	case "function_call", "custom_tool_call", "reasoning":
		return true
	case "message":
		return text(l.payload, "role") == "assistant"
	}
	return false
}

// startsGoal reports whether a message records that the person has set or resumed a goal, for which no hook runs.
func (l line) startsGoal() bool {
	// Most messages are long, and their beginning is enough to rule them out.
	opening := l.payload[:min(len(l.payload), 400)]
	if !bytes.Contains(opening, []byte("user_goal")) || text(l.payload, "role") != "user" {
		return false
	}
	said := text(lastOf(field(l.payload, "content")), "text")
	return strings.HasPrefix(said, `<codex_internal_context source="user_goal">`) &&
		strings.Contains(said, `User set goal status: "active"`)
}

func (l line) failedTurn() bool {
	return l.kind == "task_complete" && jsonscan.Field(l.payload, "error").Peek() == '{'
}

func (l line) lockedOut() bool {
	cause := cmp.Or(text(l.payload, "error", "codex_error_info"), text(l.payload, "codex_error_info"))
	return cause == "usage_limit_exceeded"
}

// counts is what a token_count line says: the thread's total so far, and its last response.
type counts struct{ total, last guard.Usage }

func (l line) counts() counts {
	info := field(l.payload, "info")
	return counts{readUsage(field(info, "total_token_usage")), readUsage(field(info, "last_token_usage"))}
}

// readUsage splits Codex's count of input, which includes the cache.
func readUsage(usage []byte) guard.Usage {
	u := guard.Usage{
		CacheRead:  count(usage, "cached_input_tokens"),
		CacheWrite: count(usage, "cache_write_input_tokens"),
		Output:     count(usage, "output_tokens"),
	}
	u.Input = max(0, count(usage, "input_tokens")-u.CacheRead-u.CacheWrite)
	return u
}

// windows returns the plan windows of a token_count line. Their length names them, as the primary one varies by plan.
func (l line) windows(model string) (windows []guard.Window) {
	limits := field(l.payload, "rate_limits")
	for _, name := range []string{"primary", "secondary"} {
		limit := field(limits, name)
		percent, err := strconv.ParseFloat(string(field(limit, "used_percent")), 64)
		if err != nil || percent < 0 {
			continue
		}
		w := guard.Window{Kind: windowKind(count(limit, "window_minutes"), name), Percent: percent}
		// A model's own limit must not overwrite the account's.
		if id := text(limits, "limit_id"); id != "" && id != "codex" {
			w.Kind = fmt.Sprintf("%s_%.40s", w.Kind, id)
			w.Model = limitedModel(text(limits, "limit_name"), model)
		}
		if at := count(limit, "resets_at"); at > 0 {
			w.ResetsAt = time.Unix(at, 0)
		}
		windows = append(windows, w)
	}
	return windows
}

// limitedModel returns the model that a limit of its own holds: the one that it is named after, or else the one whose
// response reported it.
func limitedModel(limitName, reporter string) string {
	named := strings.ReplaceAll(strings.ToLower(limitName), " ", "-")
	if strings.HasPrefix(named, "gpt-") {
		return fmt.Sprintf("%.80s", named)
	}
	return fmt.Sprintf("%.80s", reporter)
}

// windowKind rounds to hours, since older servers report 299 and 10079 minutes.
func windowKind(minutes int64, fallback string) string {
	switch hours := (minutes + 30) / 60; {
	case minutes == 0:
		return fallback
	case hours == 5:
		return guard.FiveHour
	case hours == 7*24:
		return guard.Weekly
	}
	return fmt.Sprint(minutes, "_minute")
}

// itemFailed reports whether a completed item is a call that failed.
func itemFailed(item []byte) bool {
	code := string(field(item, "exit_code"))
	return text(item, "status") == "failed" || code != "" && code != "0" && code != "null"
}

// withoutHeader removes the chunk id and the timing that Codex puts before an output.
func withoutHeader(output string) string {
	if header, rest, found := strings.Cut(output, "\nOutput:\n"); found && strings.Contains(header, "Wall time") {
		return rest
	}
	return output
}
