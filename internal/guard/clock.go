package guard

import "time"

// clockSlack is how far a clock may step back unnoticed. Time servers correct by less.
const clockSlack = time.Minute

// see notes the time of an event. If the clock was set back, the session's deadlines move with it, so that
// a lift, an answer or a wait lasts no longer than it was meant to.
func (s *Session) see(now time.Time) {
	back := now.Sub(s.Seen)
	if s.Seen = now; back > -clockSlack {
		return
	}
	moved := func(t time.Time) time.Time {
		if t.IsZero() {
			return t
		}
		return t.Add(back)
	}
	for scope, until := range s.Lifts {
		s.Lifts[scope] = moved(until)
	}
	for condition, answer := range s.Answers {
		answer.Cover.Until = moved(answer.Cover.Until)
		s.Answers[condition] = answer
	}
	for _, t := range s.Tickets {
		t.Since, t.WaitingSince = moved(t.Since), moved(t.WaitingSince)
	}
	if s.FusedAt = moved(s.FusedAt); s.Asking != nil {
		s.Asking.At = moved(s.Asking.At)
	}
}
