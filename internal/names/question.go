package names

import (
	"cmp"
	"strings"
	"time"

	"agent-guard/internal/guard"
)

// questionPatience is short, since the session's other gates wait meanwhile.
const questionPatience = 300 * time.Millisecond

// PutInto names the sessions and agents of which a question speaks, as far as their names are known.
func PutInto(q *guard.Question, fingerprint func(id string) string) {
	sessions := make([]Session, len(q.Mentions))
	for i, mention := range q.Mentions {
		sessions[i] = Session{Harness: mention.Harness, ID: mention.Session}
	}
	found := findWithin(questionPatience, sessions)
	for i, mention := range q.Mentions {
		name := found[sessions[i]]
		words := cmp.Or(name.Quoted(), mention.Words)
		if mention.Agent != "" {
			words = Agent(mention.Words, name.Tasks(fingerprint, mention.Agent)[mention.Agent])
		}
		q.Text = strings.Replace(q.Text, mention.Words, words, 1)
	}
}

// Agent is how a sentence names an agent, given as "agent 2", with its task if that is known.
func Agent(numbered, task string) string {
	if task == "" {
		return numbered
	}
	return numbered + " (" + task + ")"
}
