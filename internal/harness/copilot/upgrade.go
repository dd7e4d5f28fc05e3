package copilot

import (
	"strings"
	"time"
)

// The first release kept starts in another form. These two let the agents of a session that runs through an upgrade
// keep their tickets.

// takeOverOldStarts moves a loop's tickets from the process's memo. Each begins with its prompt's checksum.
func (a *adapter) takeOverOldStarts(s *starts, caller string) {
	memo := a.call.ProcessMemo()
	key := "starts " + a.root + caller
	for ticket := range strings.FieldsSeq(memo.Get(key)) {
		checksum, _, _ := strings.Cut(ticket, "@")
		old := start{Caller: caller, Prompt: a.call.Fingerprint(checksum), Ticket: ticket, At: time.Now().UnixMilli()}
		s.List = append(s.List, old)
	}
	memo.Set(key, "")
}

// takeOverOldAgent adds the agent that had taken up the prompt of this hook's call.
func (a *adapter) takeOverOldAgent(s *starts) {
	prompt := a.argument("prompt")
	key := "worker " + a.Agent + prompt
	if agent := a.call.Memo.Get(key); agent != "" {
		s.List = append(s.List, start{Caller: a.Agent, Prompt: a.digest(prompt), Ticket: agent, Agent: agent})
		a.call.Memo.Set(key, "")
	}
}
