package gemini

import (
	"bytes"
	"os"
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/transport/hook"
)

// Esc ends the turn but not its hooks, and the client still sends the request of one that then allows it. Only the main
// transcript tells of the Esc, so a hook that waits watches that.

// watch is a hook's lookout for the end of its turn.
type watch struct {
	// since is when the main loop last moved, in Unix milliseconds. What was cancelled before that is an earlier step.
	since int64
	// size is the transcript's at the last look.
	size      int64
	cancelled bool
}

// tailSize is how much of the transcript is searched. A cancelled call's line holds its siblings' results too.
const tailSize = 4 << 20

// Interrupted implements hook.Watcher.
func (a *adapter) Interrupted(*hook.Call) bool {
	info, err := os.Stat(a.transcript)
	if !a.attended || err != nil || info.Size() == a.watch.size {
		return false
	}
	a.watch.size = info.Size()
	for text := range bytes.Lines(transcript.Tail(a.transcript, tailSize)) {
		l, _ := parseLine(text)
		a.watch.cancelled = a.watch.cancelled || l.cancelsAfter(a.watch.since)
	}
	return a.watch.cancelled
}

// cancelsAfter reports whether the line tells of an Esc that came after a time.
func (l line) cancelsAfter(since int64) bool {
	if string(l.kind) == "info" {
		return l.text() == "Request cancelled." && transcript.Time(l.timestamp) > since
	}
	return slices.ContainsFunc(l.toolCalls(), func(c recordedCall) bool { return c.status == "cancelled" && c.at > since })
}

// endCancelledTurn reports the end of a turn that was cancelled during the hook's wait, unless the next has begun.
func (a *adapter) endCancelledTurn(c *hook.Call) []*guard.Event {
	if !a.watch.cancelled {
		return nil
	}
	typedAt := a.TypedAt
	a.session = loadSession(c)
	if a.TypedAt != typedAt {
		return nil
	}
	a.events = nil
	a.endAgents()
	a.add(a.main(), guard.Event{Kind: guard.TurnEnd})
	a.save(c)
	return a.events
}
