package schedule

import (
	"errors"
	"fmt"
	"html"
	"strings"
	"time"
)

// mostIntervals bounds the list of times in an agent, which has neither ranges nor steps.
const mostIntervals = 2000

// ExitTimeOut gives `run` the time to end its command and close the ledger.
const launchdAgent = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>%s
  <key>WorkingDirectory</key>%s
  <key>ProgramArguments</key>
  <array>%s</array>
  <key>EnvironmentVariables</key>
  <dict>%s
  </dict>
  <key>ExitTimeOut</key><integer>60</integer>
  %s
</dict>
</plist>
`

// LaunchdAgent returns a property list for ~/Library/LaunchAgents. A fixed time that falls in a sleep is made up for.
func LaunchdAgent(s Schedule, v Service) (agent []File, warnings []string, err error) {
	when, err := s.launchdTimes()
	if err != nil {
		return nil, nil, err
	}
	variables, warnings, err := v.environment()
	if err != nil {
		return nil, nil, err
	}
	var arguments, environment strings.Builder
	for _, word := range v.Argv {
		arguments.WriteString(plistString(word))
	}
	for _, pair := range variables {
		name, value, _ := strings.Cut(pair, "=")
		fmt.Fprintf(&environment, "\n    <key>%s</key>%s", name, plistString(value))
	}
	text := fmt.Sprintf(launchdAgent, plistString(v.Name), plistString(v.Dir), &arguments, &environment, when)
	machine, err := loadZone(machineZone())
	if c, _ := s.calendar(); err == nil && c != nil && !sameClock(c.zone, machine, time.Now()) {
		warnings = append(warnings, fmt.Sprintf("the job's time zone is %s, but launchd keeps to this machine's, %s: "+
			"set the job's zone to that, and give its times in it", c.zone, machine))
	}
	return []File{{Name: v.Name + ".plist", Text: text}}, warnings, nil
}

func plistString(text string) string { return "<string>" + html.EscapeString(text) + "</string>" }

func (s Schedule) launchdTimes() (string, error) {
	times, err := s.fixedTimes()
	if err != nil {
		return "", err
	}
	if times == nil {
		return fmt.Sprintf("<key>StartInterval</key><integer>%d</integer>", s.Every/time.Second), nil
	}
	var list strings.Builder
	for _, p := range times.patterns() {
		intervals, err := p.calendarIntervals()
		if err != nil {
			return "", err
		}
		for _, interval := range intervals {
			list.WriteString("\n    <dict>" + interval + "</dict>")
		}
	}
	return "<key>StartCalendarInterval</key>\n  <array>" + list.String() + "\n  </array>", nil
}

// calendarIntervals returns the keys of one interval for each combination of the pattern's values.
func (p pattern) calendarIntervals() ([]string, error) {
	if p.days != nil && p.weekdays != nil {
		return nil, errors.New("launchd cannot ask for both a day of the month and a day of the week: keep one of them")
	}
	intervals := []string{""}
	for _, field := range []struct {
		key    string
		values []int
	}{{"Month", p.months}, {"Day", p.days}, {"Weekday", p.weekdays}, {"Hour", p.hours}, {"Minute", p.minutes}} {
		if len(intervals)*len(field.values) > mostIntervals {
			return nil, fmt.Errorf("launchd needs each time by itself, and there are over %d: use a simpler schedule",
				mostIntervals)
		}
		var longer []string
		for _, interval := range intervals {
			for _, n := range field.values {
				longer = append(longer, fmt.Sprintf("%s<key>%s</key><integer>%d</integer>", interval, field.key, n))
			}
		}
		if longer != nil {
			intervals = longer
		}
	}
	return intervals, nil
}
