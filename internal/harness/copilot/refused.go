package copilot

import "agent-guard/internal/guard"

// The core takes a call for the first of a new response unless an earlier one is still open. A response's hooks run
// one after another, so a refused call leaves none open, and only the transcript can place the next.

func (a *adapter) rememberRefusal(v guard.Verdict) {
	if a.event != beforeTool {
		return
	}
	if v.Action == guard.Refuse {
		a.editLoop(a.Agent, func(l *loop) { l.RefusedAt = a.At })
	} else if a.loop(a.Agent).RefusedAt != 0 {
		a.editLoop(a.Agent, func(l *loop) { l.RefusedAt = 0 })
	}
}

// followsRefusedCall reports whether the hook's call is known to share its response with one that was just refused.
func (a *adapter) followsRefusedCall() bool {
	return a.seen.HookAt >= a.At && a.loop(a.Agent).RefusedAt != 0
}
