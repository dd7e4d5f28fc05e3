package job

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"agent-guard/internal/config"
	"agent-guard/internal/guard/scope"
)

// Set applies one key of a job's declaration, or a flag of that name. Paths are relative to dir.
func (w *Workspace) Set(s *Spec, key string, values []string, dir string) (err error) {
	text := strings.TrimSpace(strings.Join(values, ","))
	switch key {
	case "command":
		s.Command = values
	case "notify":
		s.Notify = values
	case "scope":
		s.Scope, err = w.patterns(values, dir)
		if len(values) == 0 {
			err = errors.New("it is empty; name a path, or leave it out to allow all")
		}
	case "exempt":
		s.Exempt, err = w.patterns(values, dir)
	case "max_runs":
		for part := range strings.SplitSeq(text, ",") {
			limit, err := parseCap(part)
			if err != nil {
				return err
			}
			s.Caps = append(s.Caps, limit)
		}
	case "timeout":
		s.Timeout, err = parseSpan(text)
	case "min_interval":
		s.MinInterval, err = parseSpan(text)
	case "cool_down":
		s.CoolDown, err = parseSpan(text)
	case "max_failures":
		s.MaxFailures, err = strconv.Atoi(text)
		if err != nil || s.MaxFailures < 0 || s.MaxFailures > runsRead {
			err = fmt.Errorf("%.40q is not a whole number from 0 to %d", text, runsRead)
		}
	case "commit":
		s.Commit, err = strconv.ParseBool(text)
		if err != nil {
			err = fmt.Errorf("%.40q is neither true nor false", text)
		}
	case "ping":
		if !isWebAddress(text) {
			err = errors.New("it is not an http or https address")
		}
		s.Ping = text
	default:
		err = s.setTimingOrSetting(key, text)
	}
	return err
}

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

// setTimingOrSetting applies a key that says when the job runs. Any other key must be one of the guard's settings.
func (s *Spec) setTimingOrSetting(key, text string) (err error) {
	switch key {
	case "schedule":
		s.Schedule.Cron = text
	case "every":
		s.Schedule.Every, err = parseSpan(text)
	case "grace":
		s.Schedule.Grace, err = parseSpan(text)
	case "time_zone":
		s.Zone, err = time.LoadLocation(text)
		if err != nil || text == "" || text == "Local" {
			return fmt.Errorf("%.40q is not a time zone; use an IANA name such as Europe/Paris", text)
		}
		s.Schedule.Zone = text
	case "expires":
		s.Expires, err = time.Parse(time.DateOnly, text)
		if err != nil {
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
	// ParseDuration knows no days, so they are read as hours and multiplied.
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
		top, _, _ := strings.Cut(strings.TrimPrefix(pattern, "/"), "/")
		literal := exists(filepath.Join(dir, pattern))
		switch {
		case pattern[0] == '!' && !literal:
			return nil, fmt.Errorf("%.80q cannot be negated; name only what is allowed", pattern)
		case strings.Contains(pattern, ",") && !strings.Contains(pattern, "{") && !literal:
			return nil, fmt.Errorf("%.80q looks like several paths; give each by itself", pattern)
		case pattern[0] == '/' && !exists("/"+top) && exists(filepath.Join(dir, top)):
			return nil, fmt.Errorf("%.80q begins at the machine's root; leave out the first slash", pattern)
		}
		patterns[i] = w.scopeName(pattern, dir)
	}
	return patterns, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
