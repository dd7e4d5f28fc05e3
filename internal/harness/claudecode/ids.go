package claudecode

import (
	"regexp"
	"strings"
	"sync"
)

// The client puts its ids at the ends of a text. Only that much is searched, as a regexp is slow.
const (
	searchedHead = 1200
	searchedTail = 300
)

// agentLabel is the end of "agentId: ". A search is quicker for beginning with a rare letter.
const agentLabel = "Id: a"

var ownID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`tool-results[/\\][\w-]+\.`,
		`tasks[/\\]+\w+\.output`,
		`with ID: \w+`,
		`<(task|tool-use)-id>[^<]*`,
		`\ba[0-9a-f]{16}\b`,
		`agent a[0-9a-f]{6}\b`,
		`"(msg_id|request_id|ref)\\?":\\?"[^"]*`,
		` hop-chain="[^"]*"`,
	}, "|"))
})

// withoutOwnIDs removes the names, new each time, that the client gives to agents, messages, background commands and
// saved outputs.
func withoutOwnIDs(text string) string {
	head := text[:min(len(text), searchedHead)]
	rest := text[len(head):]
	tail := rest[max(0, len(rest)-searchedTail):]
	if !hasOwnIDs(head) && !strings.Contains(tail, agentLabel) {
		return text
	}
	if len(tail) == len(rest) {
		return ownID().ReplaceAllString(text, "")
	}
	return ownID().ReplaceAllString(head, "") + rest[:len(rest)-len(tail)] + ownID().ReplaceAllString(tail, "")
}

func hasOwnIDs(head string) bool {
	start := head[:min(len(head), 80)]
	return strings.Contains(head, ".output") || strings.Contains(head, agentLabel) ||
		strings.HasPrefix(start, "<persisted-output>") || strings.Contains(start, `"success`) ||
		hasAnyPrefix(start, peerMessages)
}
