package job

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent-guard/internal/words"
)

// Cap is how many runs may start in a calendar period, or in any span of time.
type Cap struct {
	Runs   int
	Period string
	Span   time.Duration
}

var periods = []string{"hour", "day", "week", "month"}

// parseCap reads a cap such as 3/day or 10/24h.
func parseCap(text string) (Cap, error) {
	runs, period, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(text, " ", "")), "/")
	c := Cap{Period: period}
	var err error
	c.Runs, err = strconv.Atoi(runs)
	if err == nil && !slices.Contains(periods, period) {
		c.Span, err = parseSpan(period)
	}
	if err != nil || c.Runs < 0 {
		return c, fmt.Errorf("%.40q is not a cap such as 3/day; "+
			"use hour, day, week, month, or a rolling span such as 24h", text)
	}
	return c, nil
}

// used returns how many of the runs count against the cap now.
func (c Cap) used(runs []*Run, now time.Time, zone *time.Location) int {
	used := 0
	for _, r := range runs {
		if c.counts(r.Started, now, zone) {
			used++
		}
	}
	return used
}

// counts reports whether a run that started then counts now. One that is dated in the future does.
func (c Cap) counts(then, now time.Time, zone *time.Location) bool {
	if c.Span > 0 {
		return now.Sub(then) < c.Span
	}
	return c.index(then.In(zone)) >= c.index(now.In(zone))
}

// index numbers the periods by the local date, since days are not all 24 hours long.
func (c Cap) index(t time.Time) int64 {
	year, month, day := t.Date()
	days := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / 86_400
	switch c.Period {
	case "hour":
		return t.Unix() - int64(60*t.Minute()+t.Second())
	case "week":
		return days - int64(t.Weekday()+6)%7
	case "month":
		return int64(12*year) + int64(month)
	}
	return days
}

// Halt is the refusal of a run.
type Halt struct {
	// Rule is cap, overlap, interval, expired, breaker, store, review or busy.
	Rule, Reason string
	// raced means that the run in the way began a moment ago, so that the starter should wait and try again.
	raced bool
}

func (h *Halt) Error() string { return "HALT: " + h.Reason }

// raceTime is the age up to which a run is waited for. Starters that race then get every run that the cap has.
const raceTime = 2 * time.Second

// admit decides whether a run may start, given the earlier ones in order. It returns nil if so.
// Failures that a person has reviewed do not feed the breaker.
func admit(s *Spec, runs []*Run, reviewed, now time.Time) *Halt {
	halt := func(rule, format string, args ...any) *Halt {
		return &Halt{Rule: rule, Reason: "job " + s.Name + " " + fmt.Sprintf(format, args...)}
	}
	lastDay := s.Expires.Format(time.DateOnly)
	if !s.Expires.IsZero() && now.In(s.Zone).Format(time.DateOnly) > lastDay {
		return halt("expired", "expired on %s", lastDay)
	}
	for _, c := range s.caps(now) {
		if used := c.used(runs, now, s.Zone); used >= c.Runs {
			count := words.Count(used, "run", "runs")
			return halt("cap", "has reached its cap of %d/%s, with %s%s", c.Runs, c.Period, count, s.capAdvice())
		}
	}
	if len(runs) == 0 {
		return nil
	}
	last := runs[len(runs)-1]
	if since := now.Sub(last.Started); s.MinInterval > 0 && since < s.MinInterval {
		return halt("interval", "last started %s ago, and keeps %s between runs",
			words.Duration(since), words.Duration(s.MinInterval))
	}
	if i := slices.IndexFunc(runs, func(r *Run) bool { return r.Outcome == Running }); i >= 0 {
		age := now.Sub(runs[i].Started)
		overlap := halt("overlap", "is still running: run %s began %s ago", runs[i].ID, words.Duration(age))
		overlap.raced = runs[i].wrapper != nil && age.Abs() < raceTime
		return overlap
	}
	failures := failuresInARow(runs, reviewed)
	coolDownLeft := last.Ended.Add(s.CoolDown).Sub(now)
	if s.MaxFailures > 0 && failures >= s.MaxFailures && coolDownLeft > 0 {
		return halt("breaker", "failed %s in a row, and cools down for another %s",
			words.Count(failures, "time", "times"), words.Duration(coolDownLeft))
	}
	return nil
}

// capAdvice says how to change a cap that nobody has set.
func (s *Spec) capAdvice() string {
	if len(s.Caps) > 0 {
		return ""
	}
	return "; that is the default, so set max_runs in the job, or give --max-runs for a trial"
}

// failuresInARow counts back from the latest run, up to one that succeeded or ended before the last review.
func failuresInARow(runs []*Run, reviewed time.Time) int {
	failures := 0
	for _, r := range slices.Backward(runs) {
		if !r.failed() || r.Ended.Before(reviewed) {
			break
		}
		failures++
	}
	return failures
}
