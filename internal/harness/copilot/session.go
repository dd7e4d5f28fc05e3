package copilot

import (
	"cmp"
	"path/filepath"
	"slices"

	"agent-guard/internal/transport/hook"
)

// rootsLimit bounds how many agents' sessions a process remembers. An agent that is forgotten is taken to be a child of
// the main loop, as most are.
const rootsLimit = 64

// agentRoot says to which session an agent belongs. Agent is a keyed digest.
type agentRoot struct{ Agent, Root string }

// Session implements hook.Adapter. Only an agent's start tells its root session, which is kept for its other hooks.
func (a *adapter) Session(call *hook.Call) string {
	if a.Agent == "" {
		a.root = a.SessionID
		return a.root
	}
	memo := call.ProcessMemo()
	var roots []agentRoot
	memo.Load("roots", &roots)
	rootOf := func(agent string) string {
		digest := call.Fingerprint(agent)
		for _, known := range slices.Backward(roots) {
			if known.Agent == digest {
				return known.Root
			}
		}
		// The first release had a key for each agent.
		return memo.Get("root " + agent)
	}
	known := rootOf(a.Agent)
	if a.Transcript != "" {
		a.root = filepath.Base(filepath.Dir(a.Transcript))
	} else {
		a.root = cmp.Or(known, rootOf(a.Parent), a.Parent, a.SessionID)
	}
	if a.root != known {
		memo.Store("roots", hook.AppendBounded(roots, agentRoot{call.Fingerprint(a.Agent), a.root}, rootsLimit))
	}
	return a.root
}
