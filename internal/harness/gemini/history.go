package gemini

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// A session is PROJECT/chats/NAME.jsonl, and an agent PROJECT/chats/SESSION/ID.jsonl.
func listTranscripts() ([]transcript.File, []string, []error) {
	roots := []string{filepath.Join(configDir(), "tmp")}
	files, problems := transcript.Find(name, roots, []string{".jsonl"}, func(f *transcript.File, below []string) {
		if len(below) < 3 || below[1] != "chats" {
			return
		}
		if f.Session = strings.TrimSuffix(below[len(below)-1], ".jsonl"); len(below) > 3 {
			f.Session, f.Agent = below[2], f.Session
		}
	})
	return slices.DeleteFunc(files, func(f transcript.File) bool { return f.Session == "" }), roots, problems
}

// reader turns the lines of one transcript into a log.
type reader struct {
	*transcript.Log
	// sent is the time of the last message to the model.
	sent int64
	// taken holds the keys of the steps that have been added, since lines are written more than once.
	taken map[uint64]bool
}

func readTranscript(log *transcript.Log) error {
	chats := filepath.Dir(log.Path)
	if log.Agent != "" {
		chats = filepath.Dir(chats)
	}
	root, _ := os.ReadFile(filepath.Join(filepath.Dir(chats), ".project_root"))
	log.Project = strings.TrimSpace(string(root))
	return log.ReadFile((&reader{Log: log, taken: map[uint64]bool{}}).read)
}

func (r *reader) read(text []byte) transcript.Fault {
	l, fault := parseLine(text)
	if len(l.session) > 0 && r.Agent == "" {
		r.Session = string(l.session)
	}
	switch string(l.kind) {
	case "user":
		r.sent = r.time(l)
		r.prompt(l)
	case "gemini":
		r.response(l)
		r.calls(l)
	}
	return fault
}

func (r *reader) time(l line) int64 {
	return cmp.Or(transcript.Time(l.timestamp), r.sent, r.Modified.UnixMilli())
}

// step returns a step of the line, and whether it is both wanted and new.
func (r *reader) step(l line, kind guard.Kind, ticket string) (transcript.Step, bool) {
	if r.Prepare == nil {
		return transcript.Step{}, false
	}
	key := transcript.Key(l.id, []byte(kind), []byte(ticket))
	isNew := !r.taken[key]
	r.taken[key] = true
	return transcript.Step{Kind: kind, At: r.time(l), Line: key, Ticket: ticket}, isNew
}

func (r *reader) prompt(l line) {
	if step, ok := r.step(l, guard.PromptGate, ""); ok && r.Agent == "" {
		if text := l.text(); text != "" && !strings.HasPrefix(text, "<session_context>") {
			r.Gate(step, guard.Event{Text: text, Attended: true})
		}
	}
}

func (r *reader) response(l line) {
	usage, key := l.usage(), transcript.Key(l.id)
	if usage.Tokens() == 0 {
		return
	}
	place, _ := r.Add(transcript.Request{Key: key, Twin: key, At: r.time(l), Usage: usage, Model: string(l.model)})
	if response, ok := r.step(l, guard.Response, ""); ok {
		response.Request = int32(place)
		request := response
		request.Kind, request.At = guard.RequestGate, min(response.At, cmp.Or(r.sent, response.At))
		r.Steps = append(r.Steps, request, response)
	}
}

func (r *reader) calls(l line) {
	if r.Prepare == nil {
		return
	}
	for _, c := range l.toolCalls() {
		if c.tool == answerTool {
			continue
		}
		if step, ok := r.step(l, guard.ToolGate, c.id); ok {
			r.Gate(step, guard.Event{Tool: c.tool, Input: c.input})
		}
		if c.status == "scheduled" {
			continue
		}
		if step, ok := r.step(l, guard.ToolResult, c.id); ok {
			text := resultText(c.result)
			step.At, step.Failed = max(step.At, c.at), c.status != "success" || exitedBadly(c.tool, text)
			r.Gate(step, guard.Event{Text: text})
		}
	}
}

// resultText is a result's parts, as JSON, without the call's id.
func resultText(result []byte) (text string) {
	parts := jsonscan.New(result)
	for range parts.Items() {
		part := parts.Raw()
		if response := jsonscan.Field(part, "functionResponse").Raw(); len(response) > 0 {
			text += string(jsonscan.Field(response, "response").Raw()) + string(jsonscan.Field(response, "parts").Raw())
		} else {
			text += string(part)
		}
	}
	return text
}
