package pi

import (
	"encoding/json"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// line is one entry of a session's file, with the fields of its message if it has one. Its bytes are valid as long as
// the text is.
type line struct {
	kind, id, timestamp []byte
	// cwd and isFork are the header's.
	cwd    string
	isFork bool

	role, content, model, responseID, stopReason, callID []byte
	// sentAt is the message's own time, in Unix milliseconds. A response's is that of its request.
	sentAt int64
	failed bool
	usage  guard.Usage
	usd    float64
}

func parseLine(text []byte) (l line, fault transcript.Fault) {
	s := jsonscan.New(text)
	for key := range s.Fields() {
		switch string(key) {
		case "type":
			l.kind = s.Bytes()
		case "id":
			l.id = s.Bytes()
		case "timestamp":
			l.timestamp = s.Bytes()
		case "cwd":
			l.cwd = s.Text()
		case "parentSession", "branchedFrom":
			l.isFork = len(s.Bytes()) > 0
		case "model":
			l.model = s.Bytes()
		case "usage":
			l.parseUsage(s)
		case "message":
			l.parseMessage(s)
		}
	}
	switch {
	case !s.Fault && s.Ended() && l.kind != nil && l.timestamp != nil:
		return l, 0
	case json.Valid(text):
		return l, transcript.Foreign
	}
	return l, transcript.Torn
}

func (l *line) parseMessage(s *jsonscan.Scanner) {
	for key := range s.Fields() {
		switch string(key) {
		case "role":
			l.role = s.Bytes()
		case "content":
			l.content = s.Raw()
		case "model":
			l.model = s.Bytes()
		case "responseId":
			l.responseID = s.Bytes()
		case "stopReason":
			l.stopReason = s.Bytes()
		case "toolCallId":
			l.callID = s.Bytes()
		case "timestamp":
			l.sentAt = s.Count()
		case "isError":
			l.failed = s.Bool()
		case "usage":
			l.parseUsage(s)
		}
	}
}

// parseUsage leaves out the count of reasoning, which is part of the output.
func (l *line) parseUsage(s *jsonscan.Scanner) {
	for key := range s.Fields() {
		switch string(key) {
		case "input":
			l.usage.Input = s.Count()
		case "output":
			l.usage.Output = s.Count()
		case "cacheRead":
			l.usage.CacheRead = s.Count()
		case "cacheWrite":
			l.usage.CacheWrite = s.Count()
		case "cacheWrite1h":
			l.usage.CacheWriteHour = s.Count()
		case "cost":
			l.usd = transcript.Amount(jsonscan.Field(s.Raw(), "total").Raw())
		}
	}
}

// text joins the texts of the content, which is a string or a list of blocks.
func (l *line) text(withPictures bool) string {
	s := jsonscan.New(l.content)
	if s.Peek() == '"' {
		return s.Text()
	}
	var text []byte
	for range s.Items() {
		for key := range s.Fields() {
			if string(key) == "text" || string(key) == "data" && withPictures {
				text = append(text, s.Text()...)
			}
		}
	}
	return transcript.Borrow(text)
}

// calls returns the tool calls of a response.
func (l *line) calls() (calls []transcript.Call) {
	s := jsonscan.New(l.content)
	for range s.Items() {
		var call transcript.Call
		isCall := false
		for key := range s.Fields() {
			switch string(key) {
			case "type":
				isCall = string(s.Bytes()) == "toolCall"
			case "id":
				call.ID = s.Text()
			case "name":
				call.Tool = s.Text()
			case "arguments":
				call.Input = s.Raw()
			}
		}
		if isCall {
			calls = append(calls, call)
		}
	}
	return calls
}
