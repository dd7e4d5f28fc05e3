package hook

import (
	"slices"
	"time"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
)

// Pauser is an Adapter whose harness must be told to wait for a hook. Its events may then have Can.Hold.
type Pauser interface {
	// Pause is called once, when the hook begins to wait, with the verdict that says why. The pause lasts as long as
	// the hook's process. If it fails, the hook's events can no longer be held.
	Pause(*Call, guard.Verdict) error
}

// Asker is an Adapter that can put a question to the person, wherever its Parse has not left Lacks.Dialog set.
type Asker interface {
	// Ask returns once the dialog has closed. It runs beside the hook's other work, and has no memo.
	Ask(*Call, *guard.Question) guard.Choice
}

// Watcher is an Adapter whose harness leaves a hook running when the person interrupts its turn.
type Watcher interface {
	// Interrupted is called several times a second while the hook waits, and has no memo. Once it is true the wait
	// ends, Meanwhile is called once more, and Answer gets an allow.
	Interrupted(*Call) bool
}

// WatchInterval is how often a hook that waits looks for an interrupt.
const WatchInterval = 250 * time.Millisecond

// sitOut sleeps as Runner.Sleep does, and meanwhile lets a Watcher look.
func (r *Runner) sitOut(call *Call, length time.Duration, bell int64) (awaited bool) {
	watcher, ok := r.Adapter.(Watcher)
	if !ok {
		return r.Sleep(length, bell)
	}
	for left := length; ; left -= WatchInterval {
		if !r.Sleep(min(left, WatchInterval), bell) || watcher.Interrupted(call) {
			return false
		}
		if left <= WatchInterval || r.Engine.Bell() != bell {
			return true
		}
	}
}

// abandon ends a Watcher's wait in the state too, since its harness runs no hook at an interrupt.
func (r *Runner) abandon(call *Call, b batch) {
	if _, ok := r.Adapter.(Watcher); !ok || len(b.pending) == 0 {
		return
	}
	b.pending = []*guard.Event{about(b.pending[0], guard.Cancelled)}
	// If this fails, the ticket still ends with the hook's process.
	_ = r.Engine.Transact(r.Caller, func(tx *engine.Tx) (err error) {
		defer catchFault(&err)
		last := b
		r.gather(tx, call, &last)
		last.decide(tx, r.Caller.Lacks, false)
		return nil
	})
}

// about returns a report about a gate that waits. The engine must not take the gate's ids for new ones.
func about(gate *guard.Event, kind guard.Kind) *guard.Event {
	return &guard.Event{
		Kind: kind, Session: gate.Session, Loop: gate.Loop, Attended: gate.Attended, Ticket: gate.Ticket,
		Source: gate.Source, Prepared: true,
	}
}

// wait is what a hook has set going outside its transactions.
type wait struct {
	begun bool
	// answer brings what came of the latest question.
	answer chan *guard.Event
}

// attend does what a batch needs before a sleep.
func (r *Runner) attend(call *Call, b *batch, w *wait) {
	if pauser, ok := r.Adapter.(Pauser); ok && !w.begun && pauser.Pause(call, b.verdict) != nil {
		for _, event := range b.pending {
			event.Can.Hold = false
		}
	}
	w.begun = true
	asker, ok := r.Adapter.(Asker)
	if !ok || b.question == nil {
		return
	}
	event := about(b.pending[0], guard.Answered)
	question := b.question
	answer := make(chan *guard.Event, 1)
	b.question = nil
	w.answer = answer
	go func() {
		event.Choice = asker.Ask(call, question)
		answer <- event
		r.Engine.Ring()
	}()
}

// takeAnswer puts the person's answer, if it has come, before the gate that waits for it.
func (w *wait) takeAnswer(b *batch) {
	select {
	case event := <-w.answer:
		b.pending = slices.Concat([]*guard.Event{event}, b.pending)
	default:
	}
}

// Hold lets Answer keep the hook from answering for a time. It reports whether anybody still awaits the answer then.
func (c *Call) Hold(length time.Duration) (awaited bool) {
	for end := time.Now().Add(length); time.Now().Before(end); {
		if !c.Sleep(min(time.Second, length)) {
			return false
		}
	}
	return true
}
