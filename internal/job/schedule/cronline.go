package schedule

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// longestCommand is the most bytes that Debian's crontab accepts after the time fields.
const longestCommand = 998

// CronLine returns a crontab line that runs argv in dir with the given PATH. program is the job's own command,
// which argv starts in turn. The warnings name what is likely to go wrong under this machine's cron.
func CronLine(s Schedule, dir, path string, argv []string, program string) (line string, warnings []string, err error) {
	times, err := s.cronTimes()
	if err != nil {
		return "", nil, err
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return "", nil, err
	}
	if len(argv) == 0 {
		return "", nil, errors.New("there is no command to schedule")
	}
	search := newSearchPath(dir, path)
	argv = slices.Clone(argv)
	if !filepath.IsAbs(argv[0]) {
		found := search.find(argv[0])
		if found == "" {
			return "", nil, fmt.Errorf("%q is not on the PATH: give its full path", argv[0])
		}
		argv[0] = found
	}
	needed, missing := search.needs(program)
	warnings = append(s.zoneWarnings(machineZone(), time.Now()), missing...)

	command := cronCommand(search, argv)
	if len(command) > longestCommand {
		search = search.only(append(needed, argv[0], search.find("git")))
		command = cronCommand(search, argv)
		warnings = append(warnings, fmt.Sprintf("PATH is too long for a crontab and was cut to %q: "+
			"add the folder of any other program that the job runs", search))
	}
	switch {
	case strings.ContainsAny(command, "\n\r\x00"):
		return "", nil, errors.New("a crontab cannot hold a line break or a NUL: " +
			"rename the folder, or move the command into a script")
	case len(command) > longestCommand:
		return "", nil, fmt.Errorf("the command is %d bytes long, and cron takes %d: "+
			"use shorter paths, or move it into a script", len(command), longestCommand)
	}
	return times + " " + command, warnings, nil
}

// cronTimes returns the part of the line before the command.
func (s Schedule) cronTimes() (string, error) {
	if err := s.Validate(); err != nil {
		return "", err
	}
	switch {
	case s.Cron != "":
		return strings.Join(strings.Fields(s.Cron), " "), nil
	case s.Every == 0:
		return "", errors.New(`the job has no schedule: give it a cron expression or "every"`)
	case s.Every == time.Minute:
		return "* * * * *", nil
	case s.Every == time.Hour:
		return "0 * * * *", nil
	case s.Every == day:
		return "0 0 * * *", nil
	case s.Every == 7*day:
		return "0 0 * * 0", nil
	case s.Every%time.Minute == 0 && time.Hour%s.Every == 0:
		return fmt.Sprintf("*/%d * * * *", s.Every/time.Minute), nil
	case s.Every%time.Hour == 0 && day%s.Every == 0:
		return fmt.Sprintf("0 */%d * * *", s.Every/time.Hour), nil
	}
	return "", fmt.Errorf("cron cannot run a job every %s: "+
		"use minutes that divide an hour, hours that divide a day, a week, or a cron expression", s.Every)
}

func (s Schedule) zoneWarnings(machineName string, now time.Time) []string {
	machine, err := loadZone(machineName)
	if err != nil {
		return []string{err.Error()}
	}
	if c, _ := s.calendar(); c != nil && !sameClock(c.zone, machine, now) {
		return []string{fmt.Sprintf("the job's time zone is %s, but this machine's cron runs in %s and ignores CRON_TZ: "+
			"set the job's zone to %[2]s and give its times in that zone", c.zone, machine)}
	}
	steady := time.FixedZone("", int(offset(now, machine).Seconds()))
	if s.Cron == "" && s.Every > time.Hour && s.Grace <= time.Hour && !sameClock(machine, steady, now) {
		return []string{fmt.Sprintf("a clock change in %s can put runs more than %s apart, which counts as late: "+
			"use a cron expression, or a grace of more than an hour", machine, s.Every)}
	}
	return nil
}

func cronCommand(search searchPath, argv []string) string {
	words := []string{"cd", quote(search.dir), "&&", "PATH=" + quote(search.String())}
	for _, arg := range argv {
		words = append(words, quote(arg))
	}
	return strings.Join(words, " ")
}

// quote protects a word from cron and then from the shell. Cron ends the command at a bare %, and Debian's halves
// a pair of backslashes, so an empty pair of quotes parts each backslash from what follows.
func quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._:-"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `\''`, `%`, `\%`).Replace(word) + "'"
}
