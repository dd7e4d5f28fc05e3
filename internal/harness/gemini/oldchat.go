package gemini

import (
	"cmp"

	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// oldChatSuffix ends the transcripts of older clients, which are one JSON object each. A client that resumes one
// copies its messages, with their ids, to a transcript of today's kind.
const oldChatSuffix = ".json"

// readOldChat reads an object that is like a transcript's first line, with the other lines in a list. Of one that is
// cut short, the whole messages count.
func (r *reader) readOldChat(chat []byte) transcript.Fault {
	fault := r.read(chat)
	if r.Agent == "" {
		r.Session = cmp.Or(jsonscan.Field(chat, "sessionId").Text(), r.Session)
	}
	messages := jsonscan.Field(chat, "messages")
	for range messages.Items() {
		fault = cmp.Or(fault, r.read(messages.Raw()))
	}
	return fault
}
