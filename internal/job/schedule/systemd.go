package schedule

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// With KillMode=mixed only `run` is asked to end, so that it can end its command and still close the ledger.
const systemdService = `[Unit]
Description=%s

[Service]
Type=oneshot
WorkingDirectory=%s
Environment=%s
ExecStart=%s
KillMode=mixed
`

const systemdTimer = `[Unit]
Description=%s

[Timer]
%s
AccuracySec=1s

[Install]
WantedBy=timers.target
`

// SystemdUnits returns a user service and its timer. A start that falls in a sleep or a shutdown is made up for.
func SystemdUnits(s Schedule, v Service) (units []File, warnings []string, err error) {
	times, err := s.fixedTimes()
	if err != nil {
		return nil, nil, err
	}
	variables, warnings, err := v.environment()
	if err != nil {
		return nil, nil, err
	}
	when := fmt.Sprintf("OnActiveSec=1min\nOnUnitActiveSec=%d", s.Every/time.Second)
	if times != nil {
		when = ""
		for _, p := range times.patterns() {
			when += "OnCalendar=" + p.calendarEvent() + " " + cmp.Or(s.Zone, "UTC") + "\n"
		}
		when += "Persistent=true"
	}
	description := withoutSpecifiers(v.Description)
	// Only in a command does a dollar begin a variable. The last slash keeps a trailing space or backslash in the folder.
	command := strings.ReplaceAll(systemdWords(v.Argv), "$", "$$")
	dir := withoutSpecifiers(v.Dir) + "/"
	return []File{
		{Name: v.Name + ".service", Text: fmt.Sprintf(systemdService, description, dir, systemdWords(variables), command)},
		{Name: v.Name + ".timer", Text: fmt.Sprintf(systemdTimer, description, when)},
	}, warnings, nil
}

// calendarEvent writes the pattern as systemd.time(7) has it.
func (p pattern) calendarEvent() string {
	list := func(values []int) string {
		texts := make([]string, len(values))
		for i, n := range values {
			texts[i] = fmt.Sprintf("%02d", n)
		}
		return cmp.Or(strings.Join(texts, ","), "*")
	}
	var weekdays []string
	for _, n := range p.weekdays {
		weekdays = append(weekdays, time.Weekday(n).String()[:3])
	}
	return strings.TrimSpace(fmt.Sprintf("%s *-%s-%s %s:%s:00",
		strings.Join(weekdays, ","), list(p.months), list(p.days), list(p.hours), list(p.minutes)))
}

func withoutSpecifiers(text string) string { return strings.ReplaceAll(text, "%", "%%") }

func systemdWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(withoutSpecifiers(word)) + `"`
	}
	return strings.Join(quoted, " ")
}
