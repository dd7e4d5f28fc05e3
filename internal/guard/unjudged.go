package guard

import (
	"time"

	"agent-guard/internal/words"
)

// frozenWait is how long a new agent waits for a state that cannot be read, if QUEUE_SECONDS allows.
const frozenWait = time.Minute

// Unjudged is the verdict on an event that could not be decided, because a process has held the state for this long.
// Most events pass, so that no session breaks. Agents do not: all of a fan-out would pass at once, uncounted.
func Unjudged(policy *Policy, event *Event, held time.Duration) Verdict {
	startsAgent := event.Kind == AgentGate || event.Kind == ToolGate && event.StartsAgent
	if !startsAgent || policy.Mode != On {
		return Verdict{Action: Allow}
	}
	if held < min(frozenWait, policy.Queue) {
		return Verdict{Action: Wait, RetryMS: time.Second.Milliseconds()}
	}
	return Verdict{Action: Refuse, Text: words.Prefix + "refused: running agents cannot be counted just now. " + workAlone}
}
