package schedule

import (
	"sort"
	"time"
)

// State is what became of an attempt or a slot.
type State string

// An attempt is Ran, Refused or Crashed. A slot is any but Ran.
const (
	Ran     State = "ran"
	OnTime  State = "on time"
	Late    State = "late"
	Missed  State = "missed"
	Refused State = "refused"
	Crashed State = "crashed"
)

// Period is the schedule in force from a time on. The first period begins at the time of setup.
type Period struct {
	From     time.Time `json:"from"`
	Schedule Schedule  `json:"schedule"`
}

// Attempt is a time at which the job was started, whether or not it was let run.
type Attempt struct {
	At    time.Time
	State State
}

// Finding is a stretch of consecutive slots in the same state. From and To are the first and the last of them.
type Finding struct {
	State State     `json:"state"`
	From  time.Time `json:"from"`
	To    time.Time `json:"to"`
	Count int       `json:"count"`
}

// Verdict holds the findings, oldest first.
type Verdict struct {
	Findings []Finding `json:"findings"`
	// Hint names a likely cause, if the pattern suggests one.
	Hint string `json:"hint,omitempty"`
}

// Judge judges the slots between from and now. A slot whose grace has not run out is not judged yet.
// Periods and attempts are sorted by time. Include the attempts before from: Every counts from the last run.
func Judge(periods []Period, attempts []Attempt, from, now time.Time) Verdict {
	j := judge{from: from, now: now, attempts: attempts}
	j.attempts = j.before(now.Add(time.Nanosecond))
	for i, period := range periods {
		end := now.Add(time.Nanosecond)
		if i+1 < len(periods) {
			end = earlier(end, periods[i+1].From)
		}
		c, err := period.Schedule.calendar()
		switch {
		case c != nil:
			j.fixedTimes(*c, period, end)
		case err == nil && period.Schedule.Every > 0:
			j.intervals(period, end)
		}
	}
	return j.Verdict
}

type judge struct {
	Verdict
	from, now time.Time
	// attempts are those that can still fill a slot.
	attempts []Attempt
}

// before returns the remaining attempts that began before a time.
func (j *judge) before(t time.Time) []Attempt {
	return j.attempts[:sort.Search(len(j.attempts), func(i int) bool { return !j.attempts[i].At.Before(t) })]
}

func (j *judge) dropBefore(t time.Time) { j.attempts = j.attempts[len(j.before(t)):] }

// take uses up the attempt that decides a slot's state, among the first n: the first run, else a crash, else a refusal.
func (j *judge) take(n int) Attempt {
	best := 0
	for i, a := range j.attempts[:n] {
		if a.State == Ran {
			best = i
			break
		}
		if a.State == Crashed {
			best = i
		}
	}
	taken := j.attempts[best]
	j.attempts = j.attempts[best+1:]
	return taken
}

func (a Attempt) stateBy(deadline time.Time) State {
	switch {
	case a.State != Ran:
		return a.State
	case a.At.After(deadline):
		return Late
	}
	return OnTime
}

func (j *judge) record(f Finding) {
	if n := len(j.Findings); n > 0 && j.Findings[n-1].State == f.State {
		j.Findings[n-1].To = f.To
		j.Findings[n-1].Count += f.Count
		return
	}
	j.Findings = append(j.Findings, f)
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
