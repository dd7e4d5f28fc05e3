package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
)

// Runner decides one call.
type Runner struct {
	Engine  *engine.Engine
	Caller  engine.Caller
	Adapter Adapter
	// Self is the hook's own process. A ticket that it waits on ends with it.
	Self guard.Process
	// Greeting returns what a person should know when they open a session.
	Greeting func() []string
	// Reload, if set, reads the settings afresh. A wait may last hours, and a changed setting may end it.
	Reload func()
	// Sleep sits out a wait, for that long or until the bell no longer has the stamp. It reports whether anybody
	// still awaits the answer.
	Sleep func(longest time.Duration, bell int64) (awaited bool)
}

// Run reads the payload and prints the answer. Whatever goes wrong, the harness goes on.
func (r *Runner) Run(call *Call, in io.Reader, out io.Writer) {
	verdict := guard.Verdict{Action: guard.Allow}
	call.Sleep = func(length time.Duration) bool { return r.sitOut(call, length, engine.NoBell) }
	call.Print = func(value any) { _ = json.NewEncoder(out).Encode(value) }
	call.NoteTrouble = r.Engine.NoteTrouble
	call.Lacks = r.Caller.Lacks
	wanted, err := r.parse(call, in)
	r.Caller.Lacks = call.Lacks
	if errors.Is(err, ErrForeign) {
		r.Engine.NoteTrouble("foreign-hook", err.Error())
		return
	}
	if wanted && err == nil {
		verdict, err = r.decide(call)
	}
	if err != nil {
		harness := r.Caller.Harness
		r.Engine.NoteTrouble("hook-"+harness, "an event from "+harness+" was let through unchecked: "+err.Error())
		verdict.Notices = append(verdict.Notices, "this session is unguarded: "+err.Error())
	}
	if answer := r.Adapter.Answer(call, verdict); answer != nil {
		call.Print(answer)
	}
}

func (r *Runner) parse(call *Call, in io.Reader) (wanted bool, err error) {
	defer catchFault(&err)
	call.Payload, err = io.ReadAll(io.LimitReader(in, engine.EventLimit+1))
	if err != nil || r.Engine.Config.Mode == guard.Off {
		return false, err
	}
	if len(call.Payload) > engine.EventLimit {
		_, _ = io.Copy(io.Discard, in)
		return false, fmt.Errorf("it is over %d MiB", engine.EventLimit>>20)
	}
	return r.Adapter.Parse(call)
}

// catchFault is deferred around an adapter's work, and turns its panic into an error.
func catchFault(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v", engine.ErrFault, cause)
	}
}

// earlySleep is the time between two tries of a call that is Early.
const earlySleep = 50 * time.Millisecond

// decide runs one transaction, and one more after each sleep for as long as a gate says wait. The verdict holds
// even with an error.
func (r *Runner) decide(call *Call) (guard.Verdict, error) {
	current := batch{verdict: guard.Verdict{Action: guard.Allow}}
	var waiting wait
	for {
		bell := r.Engine.Bell()
		waiting.takeAnswer(&current)
		var next batch
		err := r.Engine.Transact(r.Caller, func(tx *engine.Tx) (err error) {
			next = current
			return r.advance(tx, call, &next)
		})
		if err == nil {
			current = next
		} else {
			current.settle(r.unjudged(call, current, err))
		}
		if call.Early && err == nil && r.Sleep(earlySleep, engine.NoBell) {
			current.session = ""
			continue
		}
		if current.sleep == 0 {
			return r.finish(current), cmp.Or(err, current.invalid)
		}
		r.attend(call, &current, &waiting)
		if !r.sitOut(call, current.sleep, bell) {
			r.abandon(call, current)
			return guard.Verdict{Action: guard.Allow}, nil
		}
		if r.Reload != nil {
			r.Reload()
		}
	}
}

// advance takes the batch as far as it can go in one transaction.
func (r *Runner) advance(tx *engine.Tx, call *Call, b *batch) (err error) {
	defer catchFault(&err)
	r.gather(tx, call, b)
	b.decide(tx, r.Caller.Lacks, call.DefersWait)
	if adapter, ok := r.Adapter.(Rememberer); ok && b.sleep == 0 && b.worthRemembering() {
		adapter.Remember(call, b.verdict)
	}
	return nil
}

// gather asks the adapter for the call's events or, during a wait, for what has come up since.
func (r *Runner) gather(tx *engine.Tx, call *Call, b *batch) {
	call.tx = tx
	first := b.session == ""
	if first {
		b.session = r.Adapter.Session(call)
	}
	call.Memo = &Memo{tx.Memo(b.session)}
	var events []*guard.Event
	if first {
		events = r.Adapter.Events(call)
		r.Caller.Lacks = call.Lacks
		tx.SetLacks(call.Lacks)
	} else if call.Meanwhile != nil {
		events = call.Meanwhile(call.Memo)
	}
	// One bad event must not fail the transaction: the cursor would stay before its line for ever.
	var valid []*guard.Event
	for i, event := range events {
		r.complete(event, b.session, i, call.DefersWait)
		if err := event.Validate(); err != nil {
			b.invalid = err
		} else {
			valid = append(valid, event)
		}
	}
	b.pending = slices.Concat(valid, b.pending)
}

func (r *Runner) complete(event *guard.Event, session string, place int, defersWait bool) {
	event.Session = session
	if !defersWait {
		event.Waiter = r.Self
	}
	if event.Ticket == "" && event.Kind.IsGate() {
		event.Ticket = fmt.Sprint(time.Now().UnixNano(), "-", place)
	}
}

// unjudged returns the verdict after a failed transaction. Only a frozen state holds anything back. The call's
// events are then worked out without the memo, if no transaction has given them yet.
func (r *Runner) unjudged(call *Call, b batch, failure error) guard.Verdict {
	if b.session == "" && engine.IsFrozen(failure) {
		_ = r.Engine.Rehearse(r.Caller, func(tx *engine.Tx) (err error) {
			defer catchFault(&err)
			r.gather(tx, call, &b)
			return nil
		})
	}
	for _, event := range b.pending {
		if !event.Kind.IsGate() {
			continue
		}
		if verdict := r.Engine.Unjudged(event, failure); verdict.Action != guard.Allow {
			return verdict
		}
	}
	return guard.Verdict{Action: guard.Allow}
}

func (r *Runner) finish(b batch) guard.Verdict {
	if b.personArrived {
		b.verdict.Notices = slices.Concat(r.Greeting(), b.verdict.Notices)
	}
	b.verdict.Notices = slices.Concat(b.verdict.Notices, r.Engine.TakeNotices())
	return b.verdict
}
