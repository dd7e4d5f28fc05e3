// Package job bounds unattended runs and accounts for them: a cap, a scope, a ledger and a schedule.
package job

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"agent-guard/internal/config"
	"agent-guard/internal/guard/scope"
	"agent-guard/internal/job/schedule"
)

// DefaultName is the job of the runs that name none.
const DefaultName = "default"

const (
	defaultTimeout     = 2 * time.Hour
	defaultDailyRuns   = 50
	defaultMaxFailures = 5
	defaultCoolDown    = time.Hour
	nameLimit          = 64
)

// Spec is a job: what it runs, and within what bounds.
type Spec struct {
	Name string `json:"name"`
	// Declared means that the repository's file holds the job.
	Declared bool     `json:"-"`
	Command  []string `json:"-"`
	// Dir is where the command runs.
	Dir string `json:"-"`
	// Scope and Exempt are patterns relative to the work tree's root.
	Scope  []string `json:"scope,omitempty"`
	Exempt []string `json:"exempt,omitempty"`
	Commit bool     `json:"commit,omitempty"`
	Notify []string `json:"notify,omitempty"`
	Ping   string   `json:"ping,omitempty"`

	Caps        []Cap             `json:"-"`
	MinInterval time.Duration     `json:"-"`
	Timeout     time.Duration     `json:"-"`
	Expires     time.Time         `json:"-"`
	MaxFailures int               `json:"-"`
	CoolDown    time.Duration     `json:"-"`
	Zone        *time.Location    `json:"-"`
	Schedule    schedule.Schedule `json:"-"`
	// Settings tighten the guard's settings inside the run.
	Settings map[string]string `json:"-"`
}

func newSpec(name, dir string) (*Spec, error) {
	valid := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-", r) }
	if name == "" || len(name) > nameLimit || strings.ContainsAny(name[:1], "._-") || strings.ContainsFunc(name, func(r rune) bool { return !valid(r) }) {
		return nil, fmt.Errorf("%.80q cannot name a job; use up to %d letters, digits, dots, dashes and underscores, beginning with a letter or digit", name, nameLimit)
	}
	return &Spec{
		Name: name, Dir: dir, Timeout: defaultTimeout, MaxFailures: defaultMaxFailures, CoolDown: defaultCoolDown,
		Zone: time.Local, Settings: map[string]string{},
	}, nil
}

// caps returns the job's caps, or else the default one.
func (s *Spec) caps(now time.Time) []Cap {
	if len(s.Caps) > 0 {
		return s.Caps
	} else if s.Schedule.Cron == "" && s.Schedule.Every == 0 {
		return []Cap{{Runs: defaultDailyRuns, Period: "day"}}
	}
	return []Cap{{Runs: 2 * s.Schedule.PerDay(now), Period: "day"}}
}

// Set applies one key of a job's declaration, or a flag of that name. Paths are relative to dir.
func (w *Workspace) Set(s *Spec, key string, values []string, dir string) (err error) {
	text := strings.TrimSpace(strings.Join(values, ","))
	switch key {
	case "command":
		s.Command = values
	case "notify":
		s.Notify = values
	case "scope":
		if s.Scope, err = w.patterns(values, dir); err == nil && len(values) == 0 {
			err = errors.New("it is empty; name a path, or leave it out to allow all")
		}
	case "exempt":
		s.Exempt, err = w.patterns(values, dir)
	case "max_runs":
		for part := range strings.SplitSeq(text, ",") {
			limit, capErr := parseCap(part)
			s.Caps, err = append(s.Caps, limit), cmp.Or(err, capErr)
		}
	case "timeout":
		s.Timeout, err = parseSpan(text)
	case "min_interval":
		s.MinInterval, err = parseSpan(text)
	case "cool_down":
		s.CoolDown, err = parseSpan(text)
	case "max_failures":
		if s.MaxFailures, err = strconv.Atoi(text); err != nil || s.MaxFailures < 0 || s.MaxFailures > runsRead {
			err = fmt.Errorf("%.40q is not a whole number from 0 to %d", text, runsRead)
		}
	case "commit":
		if s.Commit, err = strconv.ParseBool(text); err != nil {
			err = fmt.Errorf("%.40q is neither true nor false", text)
		}
	case "ping":
		if address, parseErr := url.Parse(text); parseErr != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
			err = errors.New("it is not an http or https address")
		}
		s.Ping = text
	default:
		err = s.setTiming(key, text)
	}
	return err
}

func (s *Spec) setTiming(key, text string) (err error) {
	switch key {
	case "schedule":
		s.Schedule.Cron = text
	case "every":
		s.Schedule.Every, err = parseSpan(text)
	case "grace":
		s.Schedule.Grace, err = parseSpan(text)
	case "time_zone":
		if s.Zone, err = time.LoadLocation(text); err != nil || text == "" || text == "Local" {
			return fmt.Errorf("%.40q is not a time zone; use an IANA name such as Europe/Paris", text)
		}
		s.Schedule.Zone = text
	case "expires":
		if s.Expires, err = time.Parse(time.DateOnly, text); err != nil {
			return fmt.Errorf("%.40q is not a date such as 2027-03-31", text)
		}
	default:
		if config.Index(key) < 0 {
			return errors.New("it is neither a key of a job nor a setting")
		}
		s.Settings[key] = text
	}
	return err
}

// parseSpan reads 90s, 2h30m or 7d.
func parseSpan(text string) (time.Duration, error) {
	const longest = 366 * 24 * time.Hour
	number, inDays := strings.CutSuffix(strings.ToLower(strings.ReplaceAll(text, " ", "")), "d")
	if inDays {
		number += "h"
	}
	span, err := time.ParseDuration(number)
	if inDays && span <= longest {
		span *= 24
	}
	if err != nil || span <= 0 || span > longest {
		return 0, fmt.Errorf("%.40q is not a span of time up to a year, such as 90s, 2h or 7d", text)
	}
	return span, nil
}

// patterns makes paths and globs relative to the root, with the links before any glob resolved.
func (w *Workspace) patterns(given []string, dir string) ([]string, error) {
	patterns := make([]string, len(given))
	for i, pattern := range given {
		if pattern == "" || !doublestar.ValidatePattern(scope.Glob(filepath.ToSlash(pattern))) {
			return nil, fmt.Errorf("%.80q is neither a path nor a glob", pattern)
		}
		exists := func(path string) bool { _, err := os.Lstat(path); return err == nil }
		top, _, _ := strings.Cut(strings.TrimPrefix(pattern, "/"), "/")
		switch literal := exists(filepath.Join(dir, pattern)); {
		case pattern[0] == '!' && !literal:
			return nil, fmt.Errorf("%.80q cannot be negated; name only what is allowed", pattern)
		case strings.Contains(pattern, ",") && !strings.Contains(pattern, "{") && !literal:
			return nil, fmt.Errorf("%.80q looks like several paths; give each by itself", pattern)
		case pattern[0] == '/' && !exists("/"+top) && exists(filepath.Join(dir, top)):
			return nil, fmt.Errorf("%.80q begins at the machine's root; leave out the first slash", pattern)
		}
		patterns[i] = w.name(pattern, dir)
	}
	return patterns, nil
}
