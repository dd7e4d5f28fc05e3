package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// expression is a cron expression as Debian's cron reads it.
type expression struct {
	// times are the times of day, in order.
	times                  []time.Duration
	days, months, weekdays set
	// eitherDay is set when neither day field begins with *. Then a date need match only one of them.
	eitherDay bool
	// fixedTime is set when neither minute nor hour begins with *. Cron runs such a job once across a clock change.
	fixedTime bool
}

// set holds the values that a field allows, a bit for each.
type set uint64

func (s set) has(n int) bool { return s&(1<<n) != 0 }

// field is one of the five fields of an expression. Its names, if it has any, stand for the values from low on.
type field struct {
	name      string
	low, high int
	names     []string
}

// The positions of the fields.
const (
	minuteField = iota
	hourField
	dayField
	monthField
	weekdayField
)

var fields = [...]field{
	minuteField: {name: "minute", low: 0, high: 59},
	hourField:   {name: "hour", low: 0, high: 23},
	dayField:    {name: "day of the month", low: 1, high: 31},
	monthField: {name: "month", low: 1, high: 12,
		names: []string{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}},
	weekdayField: {name: "day of the week", low: 0, high: 7,
		names: []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}},
}

func parse(text string) (expression, error) {
	words, err := split(text)
	if err != nil {
		return expression{}, err
	}
	var sets [len(fields)]set
	for i, f := range fields {
		sets[i], err = f.parse(words[i])
		if err != nil {
			return expression{}, fmt.Errorf("%s: %w", f.name, err)
		}
	}
	e := expression{
		days:      sets[dayField],
		months:    sets[monthField],
		weekdays:  sets[weekdayField] | sets[weekdayField]>>7, // 7 is Sunday too.
		fixedTime: words[minuteField][0] != '*' && words[hourField][0] != '*',
		eitherDay: words[dayField][0] != '*' && words[weekdayField][0] != '*',
	}
	for minute := range 24 * 60 {
		if sets[minuteField].has(minute%60) && sets[hourField].has(minute/60) {
			e.times = append(e.times, time.Duration(minute)*time.Minute)
		}
	}
	if !e.possible() {
		return expression{}, errors.New("that date never comes: choose a day that the month has")
	}
	return e, nil
}

// split returns the five fields.
func split(text string) ([]string, error) {
	switch text {
	case "@hourly":
		text = "0 * * * *"
	case "@daily", "@midnight":
		text = "0 0 * * *"
	case "@weekly":
		text = "0 0 * * 0"
	case "@monthly":
		text = "0 0 1 * *"
	case "@yearly", "@annually":
		text = "0 0 1 1 *"
	}
	words := strings.Fields(text)
	switch {
	case strings.HasPrefix(text, "@"):
		return nil, errors.New("cron knows only @hourly, @daily, @midnight, @weekly, @monthly, @yearly, @annually " +
			`and @reboot: for an interval, set "every" instead`)
	case strings.Contains(text, "TZ="):
		return nil, errors.New("a zone cannot be part of the expression: set the job's time zone instead")
	case len(words) != len(fields):
		return nil, fmt.Errorf("cron takes 5 fields, not %d: "+
			"give minute, hour, day of the month, month and day of the week, with no seconds or year", len(words))
	}
	return words, nil
}

func (f field) parse(list string) (values set, err error) {
	for item := range strings.SplitSeq(list, ",") {
		span, stepText, stepped := strings.Cut(item, "/")
		low, high, err := f.span(span)
		if err != nil {
			return 0, err
		}
		step := uint64(1)
		if stepped {
			step, err = strconv.ParseUint(stepText, 10, 16)
			if err != nil || step == 0 {
				return 0, fmt.Errorf("the step in %q is not valid: give a whole number from 1", item)
			}
			if !strings.ContainsAny(span, "*-") {
				return 0, fmt.Errorf("cron takes a step only after * or a range: write %d-%d/%d", low, f.high, step)
			}
		}
		for n := low; n <= high; n += int(step) {
			values |= 1 << n
		}
	}
	return values, nil
}

func (f field) span(text string) (low, high int, err error) {
	if text == "*" {
		return f.low, f.high, nil
	}
	first, last, isRange := strings.Cut(text, "-")
	low, err = f.value(first)
	if err != nil || !isRange {
		return low, low, err
	}
	high, err = f.value(last)
	if err == nil && high < low {
		err = fmt.Errorf("the range %s runs backwards, and cron does not wrap around: write %d-%d,%d-%d",
			text, low, f.high, f.low, high)
	}
	return low, high, err
}

func (f field) value(text string) (int, error) {
	if i := slices.Index(f.names, strings.ToLower(text)); i >= 0 {
		return f.low + i, nil
	}
	if n, err := strconv.ParseUint(text, 10, 8); err == nil && f.low <= int(n) && int(n) <= f.high {
		return int(n), nil
	}
	fix := fmt.Sprintf("give a number from %d to %d", f.low, f.high)
	if f.names != nil {
		fix += " or a name such as " + f.names[1]
	}
	return 0, fmt.Errorf("cron does not take %q: %s, a range, a list or *", text, fix)
}

func (e expression) matches(date time.Time) bool {
	onDay := e.days.has(date.Day())
	onWeekday := e.weekdays.has(int(date.Weekday()))
	if e.eitherDay {
		return e.months.has(int(date.Month())) && (onDay || onWeekday)
	}
	return e.months.has(int(date.Month())) && onDay && onWeekday
}

// possible reports whether any date matches. In 28 years, every date falls on every weekday.
func (e expression) possible() bool {
	for date := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC); date.Year() < 2028; date = date.Add(day) {
		if e.matches(date) {
			return true
		}
	}
	return false
}

// interval is the shortest time between two slots, up to a day.
func (e expression) interval() time.Duration {
	shortest := day + e.times[0] - e.times[len(e.times)-1]
	for i := 1; i < len(e.times); i++ {
		shortest = min(shortest, e.times[i]-e.times[i-1])
	}
	return shortest
}
