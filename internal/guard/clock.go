package guard

import "time"

// clockSlack is how far a clock may step back unnoticed. Time servers correct by less.
const clockSlack = time.Minute

// setClock notes the time of an event, and allows for a clock that has jumped since the last.
func (s *Session) setClock(now time.Time) {
	gap := now.Sub(s.Seen)
	s.Seen = now
	switch {
	case gap <= -clockSlack:
		s.shiftDeadlines(gap)
	case gap > longestSleep:
		// The machine may have slept, and its waiters with it. Their silence counts only while the session is awake.
		for _, t := range s.Tickets {
			shift(gap-longestSleep, &t.Seen)
		}
	}
}

// shiftDeadlines follows a clock that was set back, so that no lift, answer or wait lasts longer than meant.
func (s *Session) shiftDeadlines(by time.Duration) {
	for group, until := range s.Lifts {
		s.Lifts[group] = until.Add(by)
	}
	for condition, answer := range s.Answers {
		shift(by, &answer.Cover.Until)
		s.Answers[condition] = answer
	}
	for _, t := range s.Tickets {
		shift(by, &t.Since, &t.WaitingSince, &t.Seen)
		if t.Parking != nil {
			shift(by, &t.Parking.Until, &t.Parking.LeavesAt)
		}
	}
	for _, start := range s.Starting {
		shift(by, &start.Seen)
	}
	shift(by, &s.FusedAt)
	if s.Asking != nil {
		shift(by, &s.Asking.At)
	}
}

// shift moves the times that are set.
func shift(by time.Duration, times ...*time.Time) {
	for _, t := range times {
		if !t.IsZero() {
			*t = t.Add(by)
		}
	}
}
