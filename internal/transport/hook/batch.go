package hook

import (
	"slices"
	"strings"
	"time"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
)

// batch is the events of one hook on their way to its one answer. A transaction works on a copy, which is dropped if
// the transaction is, so no method writes into a slice that it did not make.
type batch struct {
	// session is empty until the adapter has given the events.
	session string
	// pending is the events that have no verdict yet. During a wait, the first is the gate that waits.
	pending []*guard.Event
	// sleep is how long until that gate is worth asking again, or 0 once the verdict is final.
	sleep time.Duration
	// verdict has the action of the last gate, and the notes and notices of all the events.
	verdict guard.Verdict

	// question is one that a gate has opened, and that has yet to be shown.
	question *guard.Question

	// calls is the tool gates that have allowed.
	calls         []*guard.Event
	agentAdmitted bool
	personArrived bool
	// invalid is why an event was left out, if one was.
	invalid error
}

// decide takes the pending events through their gates, up to the first that does not allow.
func (b *batch) decide(tx *engine.Tx, lacks guard.Lacks, defersWait bool) {
	for ; len(b.pending) > 0; b.pending = b.pending[1:] {
		event := b.pending[0]
		verdict := tx.Decide(event)
		b.collectWords(verdict)
		if event.Kind == guard.SessionStart && event.Attended {
			b.personArrived = true
		}
		isHeld := event.Kind.IsGate() && event.Can.Hold
		if !lacks.Awaits(event.Kind) && !isHeld {
			continue
		}
		if verdict.RetryMS > 0 && defersWait && event.Kind == guard.AgentGate {
			if notice := verdict.WaitNotice(event.Kind); notice != "" && event.Attended {
				b.collectWords(guard.Verdict{Notices: []string{notice}})
			}
			verdict = guard.Verdict{Action: guard.Allow, Question: verdict.Question}
		}
		b.settle(verdict)
		switch {
		case b.sleep > 0:
			return
		case verdict.Action != guard.Allow:
			b.closeCalls(tx)
			return
		case event.Kind == guard.ToolGate:
			b.calls = append(slices.Clip(b.calls), event)
		case event.Kind == guard.AgentGate:
			b.agentAdmitted = true
		}
	}
}

// settle takes a gate's verdict as the hook's.
func (b *batch) settle(verdict guard.Verdict) {
	b.sleep = time.Duration(verdict.RetryMS) * time.Millisecond
	b.question = verdict.Question
	b.verdict.Action = verdict.Action
	b.verdict.Text = verdict.Text
	b.verdict.Question = verdict.Question
	b.verdict.Reasons = verdict.Reasons
}

func (b *batch) collectWords(verdict guard.Verdict) {
	b.verdict.Note = strings.TrimSpace(b.verdict.Note + "\n" + verdict.Note)
	b.verdict.Notices = slices.Concat(b.verdict.Notices, verdict.Notices)
}

// closeCalls ends the calls that a later gate has kept from running, as the harness reports no result for them.
func (b *batch) closeCalls(tx *engine.Tx) {
	for _, call := range b.calls {
		result := *call
		result.Kind = guard.ToolResult
		result.Fingerprint = 0
		result.Targets = nil
		b.collectWords(tx.Decide(&result))
	}
}

func (b *batch) worthRemembering() bool {
	return b.verdict.Action != guard.Allow || b.verdict.Note != "" || b.agentAdmitted || b.verdict.Question != nil
}
