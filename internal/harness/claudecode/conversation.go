package claudecode

import (
	"slices"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// This file is the part of the reader that only a replay needs: prompts, calls, results and compactions.

// block is one part of a message's content.
type block struct {
	kind, id, tool []byte
	// body is a call's input or a result's content, as JSON.
	body   []byte
	failed bool
}

// readContent finds the blocks in the same pass, since the content is most of a transcript's bytes.
func (l *line) readContent(s *jsonscan.Scanner, withBlocks bool) {
	if !withBlocks {
		l.content = s.Raw()
		return
	}
	l.content = s.RawWhile(func() {
		for range s.Items() {
			l.blocks = append(l.blocks, readBlock(s))
		}
	})
}

func readBlock(s *jsonscan.Scanner) (b block) {
	for key := range s.Fields() {
		switch string(key) {
		case "type":
			b.kind = s.Bytes()
		case "id", "tool_use_id":
			b.id = s.Bytes()
		case "name":
			b.tool = s.Bytes()
		case "input", "content":
			b.body = s.Raw()
		case "is_error":
			b.failed = s.Bool()
		}
	}
	return b
}

// firstText returns a content's text, or that of its first block that has any.
func firstText(content []byte) string {
	s := jsonscan.New(content)
	if s.Peek() == '"' {
		return s.Text()
	}
	for range s.Items() {
		if text := jsonscan.Field(s.Raw(), "text").Text(); text != "" {
			return text
		}
	}
	return ""
}

func (l *line) entry(kind transcript.Kind, at int64) transcript.Entry {
	return transcript.Entry{Kind: kind, At: at, Line: transcript.LineKey(l.uuid)}
}

// readCalls reads the calls in one line of the response that has this key.
func (r *reader) readCalls(l *line, at int64, response uint64) {
	if response != r.responseKey {
		r.responseKey = response
		r.answered = true
	}
	for _, b := range l.blocks {
		if string(b.kind) == "tool_use" {
			r.answered = false
			entry := l.entry(transcript.Called, at)
			entry.Call = transcript.Call{ID: string(b.id), Tool: string(b.tool), Input: b.body}
			r.Emit(entry)
		}
	}
}

// isInput reports whether the line changes what the model reads next.
func (l *line) isInput() bool {
	return !l.relayed && (l.isCompaction() || l.isQueuedPrompt() || string(l.kind) == "user")
}

func (l *line) isCompaction() bool { return string(l.subtype) == "compact_boundary" }

func (l *line) isQueuedPrompt() bool {
	return string(l.kind) == "attachment" && jsonscan.Field(l.attachment, "type").Text() == "queued_command"
}

func (r *reader) readInput(l *line, at int64) {
	switch {
	case l.isCompaction():
		entry := l.entry(transcript.Compacted, at)
		entry.Automatic = jsonscan.Field(l.compaction, "trigger").Text() == "auto"
		r.Emit(entry)
	case l.isQueuedPrompt():
		entry := l.entry(transcript.Prompted, at)
		entry.MidTurn = true
		content := jsonscan.Field(l.attachment, "prompt").Raw()
		r.readPrompt(entry, content, jsonscan.Field(l.attachment, "origin").Raw(), false)
	default:
		results := r.readResults(l, at)
		if results == 0 && !l.summary {
			r.readPrompt(l.entry(transcript.Prompted, at), l.content, l.origin, l.meta)
		}
	}
}

// readResults returns how many results the line holds. It leaves an output's escapes as they are: they change no
// comparison, and undoing them would take most of a replay.
func (r *reader) readResults(l *line, at int64) (count int) {
	for _, b := range l.blocks {
		if string(b.kind) == "tool_result" {
			count++
			entry := l.entry(transcript.Returned, at)
			entry.Call.ID = string(b.id)
			entry.Failed = b.failed
			entry.Text = strings.TrimPrefix(transcript.Borrow(b.body), `"`)
			r.Emit(entry)
		}
	}
	return count
}

// readPrompt gives a prompt its text, and its origin from the line's stamp or from that text. meta marks the client's
// own lines.
func (r *reader) readPrompt(prompt transcript.Entry, content, stamp []byte, meta bool) {
	if r.Agent != "" {
		// An agent that had given its answer and gets another task has been resumed.
		if r.answered && !meta && !prompt.MidTurn {
			r.answered = false
			r.Emit(transcript.Entry{Kind: transcript.TurnEnded, At: r.state.LastAt, Line: prompt.Line})
		}
		return
	}
	prompt.Text = firstText(content)
	stamped := guard.Origin(jsonscan.Field(stamp, "kind").Text())
	prompt.Origin = originOfText(prompt.Text)
	if prompt.Origin == originUnknown {
		if meta && stamped == "" || hasAnyPrefix(prompt.Text, notPrompts) {
			return
		}
		if stamped != "" && stamped != "human" {
			prompt.Origin = stamped
		}
	}
	r.Emit(prompt)
}

// originUnknown is the origin of a prompt that may be a person's. translate takes it for one if somebody is there.
const originUnknown guard.Origin = "sdk"

var (
	// notPrompts begin the lines that record what a person did without sending anything.
	notPrompts = []string{"<local-command-", "<command-name>", "[Request interrupted"}
	// peerMessages begin what a teammate, an agent or another session has sent.
	peerMessages = []string{
		"<teammate-message", "<agent-message", "<cross-session-message", "Another Claude session sent a message",
	}
)

// originOfText tells the prompts that the client submits itself by how they begin. Hooks and older transcripts have
// nothing else to go by.
func originOfText(prompt string) guard.Origin {
	switch {
	case strings.HasPrefix(prompt, "<task-notification>"):
		return "task-notification"
	case hasAnyPrefix(prompt, peerMessages):
		return "peer"
	}
	return originUnknown
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
