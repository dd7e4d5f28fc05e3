package copilot

import (
	"cmp"

	"github.com/tidwall/gjson"

	"agent-guard/internal/guard"
)

// fanOut is the agents that a loop's latest response calls for. Hooks tell of them one at a time, and a question
// should price them all before any starts.
type fanOut struct {
	// Models has an entry for each, until the core has been told.
	Models []string `json:",omitempty"`
	// Left is how many of the calls have yet to reach their hook.
	Left int
}

// fanOutOf reads a response.
func fanOutOf(response line) (f fanOut) {
	own := response.field("model").Text()
	for _, call := range gjson.ParseBytes(response.field("toolRequests").Raw()).Array() {
		if call.Get("name").Str == agentTool {
			f.Models = append(f.Models, cmp.Or(call.Get("arguments.model").Str, own))
		}
	}
	f.Left = len(f.Models)
	return f
}

// announceFanOut takes in a call for an agent, and at the first of a response reports them all.
func (a *adapter) announceFanOut() (events []*guard.Event) {
	a.editLoop(a.Agent, func(l *loop) {
		if l.FanOut.Models != nil {
			events = []*guard.Event{{Kind: guard.AgentsPlanned, Loop: a.Agent, Models: l.FanOut.Models}}
		}
		l.FanOut = fanOut{Left: max(0, l.FanOut.Left-1)}
	})
	return events
}
