package engine

import (
	"errors"
	"time"

	"agent-guard/internal/guard"
)

// ErrAgentEnded is the answer to an order that has come too late.
var ErrAgentEnded = errors.New("that agent has ended")

// GiveToAgent carries out a person's stop or lift in one agent, given by its session's whole id and its own key.
func (e *Engine) GiveToAgent(order guard.Order, session, key string) error {
	err := e.update(func(docs *documents, now time.Time) error {
		s := docs.Session(session)
		if s == nil {
			return ErrAgentEnded
		}
		state := guard.State{Session: s, Original: docs.originalOf(s), Pool: docs.Pool()}
		if !state.GiveToAgent(&e.Config.Policy, order, key, now) {
			return ErrAgentEnded
		}
		return nil
	})
	if err == nil {
		record := order.Record(session, e.Now())
		record.Agent = true
		e.record(record)
		e.Ring()
	}
	return err
}

// OpenSessions returns the sessions whose processes may still have them open, however long they have been silent.
func (e *Engine) OpenSessions() (sessions []*guard.Session, err error) {
	err = e.view(func(docs *documents, _ time.Time) { sessions = docs.live() })
	return sessions, err
}

// Encloses reports whether a caller's process was started from inside a guarded session, so that a model may be
// behind whatever it claims.
func (e *Engine) Encloses(caller Caller) (inside bool) {
	err := e.view(func(docs *documents, now time.Time) {
		inside = docs.enclosing(caller.Process, caller.ParentKey, now) != nil
	})
	return inside || err != nil || caller.Run != ""
}
