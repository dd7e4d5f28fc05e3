package guard

import (
	"time"

	"agent-guard/internal/words"
)

func init() {
	register(Rule{
		Name: "retry", Setting: "TOOL_FAILURE_MAX",
		Trips: "A loop repeats a call that has failed in the same way `TOOL_FAILURE_MAX` times, with no other " +
			"call or prompt between. A call that contains a `sleep`, or ran for 10 s or longer, counts as a poll " +
			"and is left to `stall`.",
		Attended: Refuse, Unattended: Refuse, LiftGroup: AllLimits,
		gates: atTool, rank: 30, check: checkRetry,
		fact:   "this very call has failed %s in a row in the same way",
		limit:  func(p *Policy) []any { return []any{words.Count(p.ToolFailureMax, "time", "times")} },
		advice: "Change the call or fix the cause first, or end your turn and report the failure.",
	})
}

// pollTime is how long a call must run to be a poll, which may fail as often as it likes.
const pollTime = 10 * time.Second

// Failure is the call that a loop made last, if it failed, and how often in a row it failed in this way.
type Failure struct {
	Call   uint32 `json:"call"`
	Output uint32 `json:"output"`
	Count  int64  `json:"count"`
}

func checkRetry(d *decision) *Reason {
	f := d.loop.Failure
	if f.Call != d.event.Fingerprint || !reached(f.Count, d.policy.ToolFailureMax) {
		return nil
	}
	return tripped(words.Count(f.Count, "time", "times"))
}

// countFailure takes in the result of a call.
func (d *decision) countFailure(call *Call) {
	f := &d.loop.Failure
	output := d.event.Fingerprint
	switch {
	case !d.event.Failed || call.Traits.has(sleeps) || d.now.Sub(call.At) >= pollTime:
		*f = Failure{}
	case f.Call == call.Fingerprint && f.Output == output:
		f.Count++
	default:
		*f = Failure{Call: call.Fingerprint, Output: output, Count: 1}
	}
}
