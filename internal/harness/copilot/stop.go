package copilot

import (
	"cmp"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonscan"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/transport/hook"
)

// Only a denied request for permission ends a turn, and only a shell command is sure to make one. Any other call of a
// stopped loop is refused, so that the model can say where it stands. If it reads that and calls again, the loop is
// ended from outside: a process that runs one prompt is interrupted, and in any other the hook does not answer.

// A stopped loop's command is replaced by one that only prints the stop's text. The permission hook knows that command
// by its end, and denies it.
const (
	stopCommandStart = "echo '"
	stopCommandEnd   = "' # stopped by agent-guard"
)

const (
	// usualContinuations is how often autopilot tries to go on before it gives up. Towards an objective it never does.
	usualContinuations = 5
	// keyReleases is how many of a stopped loop's responses a key may let go. One that was not Esc costs a request.
	keyReleases = 3
	// longestHold ends a hold before Copilot would, which then runs the call.
	longestHold = hook.Timeout - time.Minute
	// exitTime is how long an interrupted Copilot is given to save its session and exit.
	exitTime = 5 * time.Second
)

const (
	callIsHeld      = " The model has called again, so it is held. Ctrl-C ends the turn."
	agentIsHeld     = " It has called again, and whatever you choose, it is held after one more request. Ctrl-C ends it."
	autopilotIsHeld = " Autopilot is held. Ctrl-C ends it, and your next prompt carries on."
)

// stopGiven is what a loop has been told of its stop.
type stopGiven struct {
	// At is when it was first told, in Unix milliseconds, and Responses how many it has had since.
	At        int64
	Responses int `json:",omitempty"`
	// Calls is how many of the latest response's calls have been refused.
	Calls int `json:",omitempty"`
	// Dropped is how many of autopilot's prompts have been dropped.
	Dropped int `json:",omitempty"`
}

func (a *adapter) isContinuation() bool {
	return a.event == promptSubmitted && strings.HasPrefix(a.Prompt, continuation)
}

// stops reports whether a verdict keeps a loop from going on by itself.
func (a *adapter) stops(v guard.Verdict) bool {
	return v.Action == guard.Stop && a.event != promptSubmitted || v.Action == guard.Drop && a.isContinuation()
}

// reviewStop forgets what a loop was told once it has run a call, got a new prompt or ended.
func (a *adapter) reviewStop() {
	if a.event == afterTool || a.event == agentStop || a.event == promptSubmitted && !a.isContinuation() {
		a.editLoop(a.Agent, func(l *loop) { l.Stop = stopGiven{} })
	}
}

func (a *adapter) rememberStop(v guard.Verdict) {
	if !a.stops(v) {
		return
	}
	a.editLoop(a.Agent, func(l *loop) {
		l.Stop.At = cmp.Or(l.Stop.At, a.At)
		if a.isContinuation() {
			l.Stop.Dropped++
		} else {
			l.Stop.Calls++
		}
		a.stop = l.Stop
	})
}

// carryOutStop returns the answer to a stopped loop, unless the process ends first.
func (a *adapter) carryOutStop(v guard.Verdict) object {
	switch {
	case a.isContinuation():
		if a.stop.Dropped > usualContinuations {
			a.endLoop(v.Text, autopilotIsHeld, true)
		}
	case a.event == beforeTool && a.Tool == shellTool:
		command := stopCommandStart + strings.ReplaceAll(v.Text, "'", "’") + stopCommandEnd
		return object{"modifiedArgs": object{"command": command, "description": "Stop"}}
	case a.stop.Responses == 0, a.stop.Calls > 1:
		// Esc takes effect only once all the calls of a response have had their hooks, so only the first is held.
	case a.stop.Responses == 1 && a.attended && a.Agent != "" && a.event == beforeTool:
		// Nothing else would show why the agent hangs.
		return dialog(v.Text + agentIsHeld)
	default:
		a.endLoop(v.Text, callIsHeld, a.stop.Responses <= keyReleases)
	}
	return a.refusal(strings.TrimSpace(v.Text + "\n" + v.Note))
}

// denyStopCommand answers a request for permission.
func (a *adapter) denyStopCommand() object {
	text, starts := strings.CutPrefix(jsonscan.Field(a.Permission, "command").Text(), stopCommandStart)
	text, ends := strings.CutSuffix(text, stopCommandEnd)
	if !starts || !ends {
		return nil
	}
	return object{"behavior": "deny", "interrupt": true, "message": text}
}

// endLoop keeps a loop from its next request. It returns once the person has acted, or Copilot no longer waits.
func (a *adapter) endLoop(why, held string, endsAtKey bool) {
	if a.runsOnePrompt() {
		a.call.Print(progress(why + " Copilot is interrupted, and the session can be resumed."))
		a.call.Sleep(hook.WatchInterval)
		proc.Interrupt(a.call.Owner.Process)
		a.call.Hold(exitTime)
		return
	}
	a.call.Print(progress(why + held))
	a.beginWatch(endsAtKey)
	a.call.Hold(longestHold)
}
