// Package wire has the parts of model APIs that several stages speak.
package wire

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
)

// Object is a JSON object.
type Object = map[string]any

// JSON encodes a value.
func JSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// Texts returns all text in a message's content, which is a string or a list of blocks.
func Texts(content gjson.Result) []string {
	if content.Type == gjson.String {
		return []string{content.Str}
	}
	var all []string
	for _, block := range content.Array() {
		all = append(all, Texts(block.Get("text"))...)
		all = append(all, Texts(block.Get("content"))...)
	}
	return all
}

// Respond sends a whole response.
func Respond(w http.ResponseWriter, status int, body Object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprint(w, JSON(body))
}

// Stream is a response of server-sent events.
type Stream struct{ w http.ResponseWriter }

// NewStream begins a response.
func NewStream(w http.ResponseWriter) Stream {
	w.Header().Set("Content-Type", "text/event-stream")
	return Stream{w}
}

// Data sends an event that has no name.
func (s Stream) Data(data string) { _, _ = fmt.Fprintf(s.w, "data: %s\n\n", data) }

// Event sends an event whose name is also its type.
func (s Stream) Event(kind string, event Object) {
	event["type"] = kind
	_, _ = fmt.Fprintf(s.w, "event: %s\n", kind)
	s.Data(JSON(event))
}
