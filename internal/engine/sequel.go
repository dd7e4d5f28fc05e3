package engine

import (
	"agent-guard/internal/config"
	"agent-guard/internal/guard"
)

// sequel is what a verdict asks to have done outside the state, once its transaction has been kept.
type sequel struct {
	session string
	alert   *guard.Alert
	raise   *guard.Raise
}

func (t *Tx) noteSequel(session string, verdict guard.Verdict) {
	if verdict.Alert != nil || verdict.Raise != nil {
		t.sequels = append(t.sequels, sequel{session, verdict.Alert, verdict.Raise})
	}
}

func (e *Engine) carryOut(s sequel) {
	if s.alert != nil && e.Alert != nil {
		e.Alert(s.session, *s.alert)
	}
	if s.raise == nil {
		return
	}
	change, err := config.Set(s.raise.Setting, config.AsText(s.raise.To))
	if err == nil {
		err = e.Configure(change, s.session)
	}
	e.notices = append(e.notices, s.raise.Outcome(err))
}

// TakeNotices returns, once, what the person is to be told of the work that followed the transactions so far.
func (e *Engine) TakeNotices() []string {
	notices := e.notices
	e.notices = nil
	return notices
}
