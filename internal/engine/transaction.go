package engine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
	"agent-guard/internal/job/ledger"
)

// Tx is one transaction. All that is decided and remembered in it is kept, or none of it.
type Tx struct {
	engine *Engine
	caller Caller
	docs   *documents
	now    time.Time
	// exchangeAt is the kinds of event that end the transaction, if they need the other machines' usage fresh.
	exchangeAt []guard.Kind
	// rehearsal means that the state is an empty one in memory.
	rehearsal bool
	// err is the first fault. The transaction is then not kept.
	err error

	// The rest is carried out once the transaction has been kept.
	records []guard.Record
	rows    []ledger.Row
	sequels []sequel
	// questions get their names then, which must not be in anything that the transaction keeps.
	questions []*guard.Question
	wake      bool
	swept     bool
	syncDue   bool
	// importedMemos means that the memo files of format 1 are now in the store.
	importedMemos bool
}

// ErrFault is a panic in the guard's own code. The same events would meet it again.
var ErrFault = errors.New("a fault in agent-guard")

// errMustExchange ends a transaction, which is then run again as part of an exchange with the other machines.
var errMustExchange = errors.New("the other machines must be asked first")

// Handle decides events in one transaction, and returns a verdict for each. After an error, Unjudged has the verdicts.
func (e *Engine) Handle(caller Caller, events ...*guard.Event) ([]guard.Verdict, error) {
	if e.Config.Mode == guard.Off {
		return slices.Repeat([]guard.Verdict{{Action: guard.Allow}}, len(events)), nil
	}
	if err := e.loadKey(); err != nil {
		return nil, err
	}
	// Preparing is the costly part, and needs no lock.
	for _, event := range events {
		e.prepare(caller, event)
	}
	verdicts := make([]guard.Verdict, len(events))
	err := e.Transact(caller, func(tx *Tx) error {
		for i, event := range events {
			verdicts[i] = tx.Decide(event)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return verdicts, nil
}

// Transact runs work as one transaction, during which every other session waits. It may run work more than once, and
// keeps only the last run, so work must change nothing but the Tx and its own results.
func (e *Engine) Transact(caller Caller, work func(*Tx) error) error {
	if err := e.loadKey(); err != nil {
		return err
	}
	var tx *Tx
	exchangeAt := sharedKinds
	apply := func(docs *documents, now time.Time) error {
		tx = &Tx{engine: e, caller: caller, docs: docs, now: now}
		if e.Config.Store != "" && docs.Pool().Disconnected == "" {
			tx.exchangeAt = exchangeAt
		}
		tx.syncDue = e.claimSync(docs.Pool(), now)
		err := work(tx)
		return cmp.Or(tx.err, err)
	}
	err := e.update(apply)
	if errors.Is(err, errMustExchange) {
		exchangeAt = nil
		_, err = e.updateShared(answerTimeout, false, apply)
		// Only an admission must wait for its turn. All else is kept now, and published by a later exchange.
		exchangeAt = []guard.Kind{guard.AgentGate}
		if IsFrozen(err) && e.update(apply) == nil {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	tx.afterCommit()
	return nil
}

// Rehearse runs work on an empty state in memory. It tells what a hook is about when the real state cannot be had.
func (e *Engine) Rehearse(caller Caller, work func(*Tx) error) error {
	docs := e.newDocuments(store.MemoryTx{})
	return work(&Tx{engine: e, caller: caller, docs: docs, now: e.Now(), rehearsal: true})
}

// Decide returns the verdict on an event that has passed Validate. It replaces the event's ids with fingerprints.
func (t *Tx) Decide(event *guard.Event) guard.Verdict {
	if t.err != nil {
		return guard.Verdict{Action: guard.Allow}
	}
	e := t.engine
	e.prepare(t.caller, event)
	policy := e.policy()
	state := t.state(event)
	if event.Kind == guard.SessionStart && t.docs.sweep(policy, t.now) {
		t.swept = true
		t.importOldMemos()
	}
	verdict := t.decide(policy, state, event)
	if t.needsExchange(event, verdict) {
		t.err = cmp.Or(t.err, errMustExchange)
		return guard.Verdict{Action: guard.Allow}
	}
	t.records = append(t.records, verdict.Records...)
	if q := verdict.Question; q != nil && len(q.Mentions) > 0 && e.NameIn != nil {
		t.questions = append(t.questions, q)
	}
	t.noteSequel(event.Session, verdict)
	t.wake = t.wake || verdict.Wake
	if e.Run != nil {
		t.rows = append(t.rows, e.Run.trace(t.caller, event, verdict)...)
	}
	return verdict
}

// decide keeps a fault in a rule from being taken for damage to the store.
func (t *Tx) decide(policy *guard.Policy, state guard.State, event *guard.Event) guard.Verdict {
	defer func() {
		if cause := recover(); cause != nil {
			t.err = fmt.Errorf("%w, at the event %q: %v", ErrFault, event.Kind, cause)
		}
	}()
	verdict := guard.Decide(policy, state, event, t.now)
	if !event.NoReply {
		verdict.Band = state.Band(policy, t.now)
		verdict.Meter = state.Meter(t.now)
	}
	if event.Kind == guard.Tick && event.Attended {
		verdict.Costs = state.Costs(policy, event.Open, t.now)
	}
	return verdict
}

// Fingerprint returns a keyed stand-in for a text that must not be stored.
func (t *Tx) Fingerprint(text string) string { return t.engine.hasher.Name(text) }

// policy is the settings, with the write scope and the deadline of the job's run if there is one.
func (e *Engine) policy() *guard.Policy {
	policy := &e.Config.Policy
	policy.WriteScope = nil
	policy.Deadline = time.Time{}
	if e.Run != nil {
		policy.WriteScope = &e.Run.WriteScope
		policy.Deadline = e.Run.Deadline
	}
	return policy
}

func (t *Tx) afterCommit() {
	e := t.engine
	if t.syncDue && e.SyncLater != nil {
		e.SyncLater()
	}
	if t.importedMemos {
		_ = os.RemoveAll(e.oldMemoDir())
	}
	if t.swept {
		oldest := e.Now().AddDate(0, 0, -int(e.Config.JournalDays))
		e.noteJournalError(e.Journal().Prune(oldest))
	}
	e.record(t.records...)
	for _, question := range t.questions {
		e.NameIn(question)
	}
	if len(t.rows) > 0 {
		if err := ledger.Append(e.Run.Ledger, e.Now(), t.rows...); err != nil {
			e.NoteTrouble("ledger", "a job's ledger could not be written: "+err.Error())
		}
	}
	for _, s := range t.sequels {
		e.carryOut(s)
	}
	if t.wake {
		e.Ring()
	}
}
