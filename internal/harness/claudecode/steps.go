package claudecode

import (
	"cmp"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// slowestResponse bounds how long before a response's first line its request can have been sent.
const slowestResponse = 10 * time.Minute

func (l *line) step(kind guard.Kind, at int64) transcript.Step {
	step := transcript.Step{Kind: kind, At: at}
	if len(l.uuid) > 0 {
		step.Line = transcript.Key(l.uuid)
	}
	return step
}

// responseSteps gives the events in their live order, in which a response's first call starts before the response ends.
func (r *reader) responseSteps(l *line, at int64, place int, isNew bool) {
	if isNew {
		r.respond()
		request, response := l.step(guard.RequestGate, at), l.step(guard.Response, at)
		if r.last < at && at-r.last < slowestResponse.Milliseconds() {
			request.At = r.last
		}
		request.Request, response.Request = int32(place), int32(place)
		if l.usage.CacheWriteHour > 0 {
			response.CacheSeconds = 3600
		} else if l.split && l.usage.CacheWrite > 0 {
			response.CacheSeconds = 300
		}
		r.Steps, r.responding, r.answered = append(r.Steps, request), &response, true
	}
	s := jsonscan.New(l.content)
	for range s.Items() {
		if b := readBlock(s); string(b.kind) == "tool_use" {
			step := l.step(guard.ToolGate, at)
			step.Ticket, r.answered = string(b.id), false
			r.Gate(step, guard.Event{Tool: string(b.name), Input: b.body})
			r.respond()
		}
	}
}

func (r *reader) respond() {
	if r.responding != nil {
		r.responding.At = max(r.responding.At, r.Steps[len(r.Steps)-1].At)
		r.Steps, r.responding = append(r.Steps, *r.responding), nil
	}
}

type block struct {
	kind, id, name, body []byte
	failed               bool
}

func readBlock(s *jsonscan.Scanner) (b block) {
	for key := range s.Fields() {
		switch string(key) {
		case "type":
			b.kind = s.Bytes()
		case "id", "tool_use_id":
			b.id = s.Bytes()
		case "name":
			b.name = s.Bytes()
		case "input", "content":
			b.body = s.Raw()
		case "is_error":
			b.failed = s.Bool()
		}
	}
	return b
}

// otherStep adds the steps of a line that is no response, and reports whether it had any.
func (r *reader) otherStep(l *line, at int64) bool {
	switch {
	case l.wrapped:
		return false
	case string(l.subtype) == "compact_boundary":
		r.respond()
		step := l.step(guard.Compacted, at)
		step.Automatic = jsonscan.Field(l.compaction, "trigger").Text() == "auto"
		r.Steps = append(r.Steps, step)
	case string(l.kind) == "attachment" && jsonscan.Field(l.attachment, "type").Text() == "queued_command":
		step := l.step(guard.PromptGate, at)
		step.MidTurn = true
		r.prompt(step, firstText(jsonscan.Field(l.attachment, "prompt").Raw()), jsonscan.Field(l.attachment, "origin").Raw(), false)
	case string(l.kind) == "user":
		r.respond()
		if !r.results(l, at) && !l.summary {
			r.prompt(l.step(guard.PromptGate, at), firstText(l.content), l.origin, l.meta)
		}
	default:
		return false
	}
	return true
}

// results leaves an output's escapes as they are: they change no comparison, and undoing them would take most of a replay.
func (r *reader) results(l *line, at int64) (found bool) {
	s := jsonscan.New(l.content)
	for range s.Items() {
		if b := readBlock(s); string(b.kind) == "tool_result" {
			step := l.step(guard.ToolResult, at)
			step.Ticket, step.Failed, found = string(b.id), b.failed, true
			r.Gate(step, guard.Event{Text: strings.TrimPrefix(transcript.Borrow(b.body), `"`)})
		}
	}
	return found
}

func (r *reader) prompt(step transcript.Step, text string, origin []byte, meta bool) {
	kind := jsonscan.Field(origin, "kind").Text()
	switch {
	case r.Agent != "":
		// An agent that had given its answer and gets another task has been resumed.
		if r.answered && !meta && !step.MidTurn {
			r.Steps, r.answered = append(r.Steps, transcript.Step{Kind: guard.TurnEnd, At: r.last, Line: step.Line}), false
		}
		return
	case strings.HasPrefix(text, "<task-notification>"):
		kind = "task-notification"
	case meta && kind == "", strings.HasPrefix(text, "<local-command-"), strings.HasPrefix(text, "<command-name>"), strings.HasPrefix(text, "[Request interrupted"):
		return
	case kind == "human":
		kind = ""
	}
	r.Gate(step, guard.Event{Origin: guard.Origin(cmp.Or(kind, "sdk")), Attended: !r.Unattended, Text: text})
}
