package copilot

import (
	"encoding/json"

	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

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

// field returns a scanner at one field of the line's data.
func (l line) field(name string) *jsonscan.Scanner { return jsonscan.Field(l.data, name) }

func (l line) callID() string { return l.field("toolCallId").Text() }

// at returns the line's time in Unix milliseconds, or 0.
func (l line) at() int64 { return transcript.Time(l.timestamp) }
