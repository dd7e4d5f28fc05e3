package gemini

import (
	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// line is one line of a transcript. A message is written again, under the same id, whenever it changes.
type line struct {
	id, kind, timestamp, model, session, started []byte
	content, tokens, calls                       []byte
}

func parseLine(text []byte) (l line, fault transcript.Fault) {
	s := jsonscan.New(text)
	isUpdate := false
	if s.Peek() != '{' {
		return l, transcript.Foreign
	}
	for key := range s.Fields() {
		switch string(key) {
		case "id":
			l.id = s.Bytes()
		case "type":
			l.kind = s.Bytes()
		case "timestamp":
			l.timestamp = s.Bytes()
		case "model":
			l.model = s.Bytes()
		case "sessionId":
			l.session = s.Bytes()
		case "startTime":
			l.started = s.Bytes()
		case "content":
			l.content = s.Raw()
		case "tokens":
			l.tokens = s.Raw()
		case "toolCalls":
			l.calls = s.Raw()
		case "$set", "$patch", "$rewindTo":
			isUpdate = true
		}
	}
	if s.Fault || !s.Ended() {
		return line{}, transcript.Torn
	}
	isMessage := len(l.id) > 0 && len(l.kind) > 0
	if !isMessage && !isUpdate && len(l.session) == 0 {
		return line{}, transcript.Foreign
	}
	return l, 0
}

// usage is zero for a line that has none. The client's input includes what was cached.
func (l line) usage() guard.Usage {
	count := func(name string) int64 { return jsonscan.Field(l.tokens, name).Count() }
	cached := count("cached")
	return guard.Usage{
		Input:     max(0, count("input")-cached) + count("tool"),
		CacheRead: cached,
		Output:    count("output") + count("thoughts"),
	}
}

// text joins the content's text parts, as a hook's payload does.
func (l line) text() (text string) {
	s := jsonscan.New(l.content)
	if s.Peek() == '"' {
		return s.Text()
	}
	for range s.Items() {
		text += jsonscan.Field(s.Raw(), "text").Text()
	}
	return text
}

// recordedCall is a tool call in a transcript. It is written as "scheduled" before its first hook runs.
type recordedCall struct {
	transcript.Call
	status string
	result []byte
	// at is when it ended.
	at int64
}

func (l line) toolCalls() (calls []recordedCall) {
	s := jsonscan.New(l.calls)
	for range s.Items() {
		var c recordedCall
		for key := range s.Fields() {
			switch string(key) {
			case "id":
				c.ID = s.Text()
			case "name":
				c.Tool = s.Text()
			case "status":
				c.status = s.Text()
			case "timestamp":
				c.at = transcript.Time(s.Bytes())
			case "args":
				c.Input = s.Raw()
			case "result":
				c.result = s.Raw()
			}
		}
		calls = append(calls, c)
	}
	return calls
}

// resultText is the result's parts, as JSON, without the call's id.
func (c recordedCall) resultText() (text string) {
	parts := jsonscan.New(c.result)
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
