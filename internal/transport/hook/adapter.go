// Package hook guards the harnesses that run a command for each event. The Runner reads the payload, has the
// harness's Adapter translate it, takes the events through their gates and prints the answer.
package hook

import (
	"errors"
	"time"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

// Timeout is what to give a hook that may wait: longer than any wait that the settings allow.
const Timeout = 2*time.Hour + 5*time.Minute

// ErrForeign from Parse means that another harness ran a hook that was not meant for it.
var ErrForeign = errors.New("another harness ran this hook")

// Adapter translates one run of a hook for one harness. It holds no rule. The Runner calls its methods in this order.
//
// Session and Events run inside the engine's transaction, while every other session waits. They run again if that
// transaction is rolled back, so each must begin afresh from the payload and the memos, and change nothing else.
type Adapter interface {
	// Parse reads the payload. It reports whether the call means anything to the guard.
	Parse(*Call) (wanted bool, err error)
	// Session returns the id of the root session. Of the memos, only the process's can be had yet.
	Session(*Call) string
	// Events returns what the call means, in order. The Runner fills in their session, and a gate's ticket if it has
	// none. It drops the events that follow a gate which does not allow.
	Events(*Call) []*guard.Event
	// Answer returns the exact JSON value for a verdict, or nil to print nothing. The action is allow, refuse, drop
	// or stop. Notices are for the person alone. It is called after a fault too, and has no memo.
	//
	// Under Lacks.Answers, a Question beside allow is for the harness to show with the call. Events may set Can.Ask
	// only on the hook's last gate, and on an agent's only with DefersWait.
	Answer(*Call, guard.Verdict) any
}

// Rememberer is an Adapter that carries verdicts over to later hooks.
type Rememberer interface {
	// Remember is called in the transaction that settles the verdict. Other hooks may have changed the memo since
	// Events. It is not called for a plain allow, unless an agent was admitted or a question is put.
	Remember(*Call, guard.Verdict)
}

// Call is one run of a hook.
type Call struct {
	// Args is what followed the harness's name on the command line.
	Args    []string
	Payload []byte
	// Owner is the harness's process.
	Owner proc.Info
	// InDaemon means that the owner runs the sessions of many terminals.
	InDaemon bool
	// Lacks is what the harness declares. Parse and Events may change it, where this session differs.
	Lacks guard.Lacks
	// Print writes a line of JSON ahead of the answer, for a harness that reads as the hook runs.
	Print func(value any)
	// Sleep lets Answer hold the hook for a time. It reports whether anybody still awaits the answer. A hook that
	// waits in any other way is taken to hang, and lets its event through.
	Sleep func(time.Duration) (awaited bool)
	// NoteTrouble leaves a note for `doctor`, which must hold nothing private.
	NoteTrouble func(kind, text string)
	// Memo is the session's. It is set in Events, Meanwhile and Remember.
	Memo *Memo

	// DefersWait, set by Events, lets through a call whose agent is queued. The adapter must bring the agent's
	// ticket to the gate again from a hook that may wait.
	DefersWait bool
	// Early, set by Events, means that the transcript has yet to tell what the call needs. The events must then all be
	// reports, and Events runs again shortly. The adapter bounds how often.
	Early bool
	// Meanwhile, if Events sets it, returns the reports that have come up during a wait, and that may end it.
	Meanwhile func(*Memo) []*guard.Event

	tx *engine.Tx
}

// ProcessMemo returns the memo that the sessions of the harness's process share. It cannot follow transcripts.
func (c *Call) ProcessMemo() *Memo { return &Memo{c.tx.ProcessMemo()} }

// Fingerprint returns a keyed digest, for a text that must be recognised later and must not be stored.
func (c *Call) Fingerprint(text string) string { return c.tx.Fingerprint(text) }
