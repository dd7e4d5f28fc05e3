package schedule

import (
	"errors"
	"slices"
	"strings"
)

// Service is a job as systemd or launchd starts it.
type Service struct {
	// Name tells it from the user's other services. It has only ASCII letters, digits, dots, dashes and underscores.
	Name        string
	Description string
	Dir         string
	// Path is the user's PATH, and Variables has other NAME=VALUE pairs.
	Path      string
	Variables []string
	// Argv begins with an absolute path. Program is the job's own command, which Argv starts in turn.
	Argv    []string
	Program string
}

// File is one that a scheduler reads.
type File struct{ Name, Text string }

// environment returns the service's variables with its PATH, and a warning for each program that will not be found.
func (v Service) environment() (pairs, warnings []string, err error) {
	search := newSearchPath(v.Dir, v.Path)
	pairs = append([]string{"PATH=" + search.String()}, v.Variables...)
	isControl := func(r rune) bool { return r < ' ' }
	if strings.ContainsFunc(strings.Join(slices.Concat(pairs, v.Argv, []string{v.Dir}), ""), isControl) {
		return nil, nil, errors.New("a service cannot hold a line break or another control character: rename the folder")
	}
	_, warnings = search.needs(v.Program)
	return pairs, warnings, nil
}

// fixedTimes returns the times at which a service is due, or nil if only an interval can express them.
func (s Schedule) fixedTimes() (*expression, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	text, err := s.cronTimes()
	if isFixed := err == nil && text != reboot; !isFixed && s.Every > 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	e, err := parse(text)
	return &e, err
}

// values lists what a set holds from low to high, or returns nil if that is everything.
func (s set) values(low, high int) []int {
	var values []int
	for n := low; n <= high; n++ {
		if s.has(n) {
			values = append(values, n)
		}
	}
	if len(values) > high-low {
		return nil
	}
	return values
}

// pattern is the moments that match all of its fields. A nil field matches any value.
type pattern struct{ minutes, hours, days, months, weekdays []int }

// patterns returns the expression as one pattern, or as two if a date need match only one of its day fields.
func (e *expression) patterns() []pattern {
	var minutes, hours set
	for _, at := range e.times {
		minutes |= 1 << (int(at.Minutes()) % 60)
		hours |= 1 << int(at.Hours())
	}
	whole := pattern{
		minutes: minutes.values(0, 59), hours: hours.values(0, 23),
		days: e.days.values(1, 31), months: e.months.values(1, 12), weekdays: e.weekdays.values(0, 6),
	}
	if !e.eitherDay {
		return []pattern{whole}
	}
	byDay := whole
	byDay.weekdays = nil
	byWeekday := whole
	byWeekday.days = nil
	return []pattern{byDay, byWeekday}
}
