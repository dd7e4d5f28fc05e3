package job

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"agent-guard/internal/config"
	"agent-guard/internal/guard/scope"
	"agent-guard/internal/words"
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
	case "branch":
		s.Branch = text
		s.Commit = true
		if text == "" {
			err = errors.New("it is empty; name a branch, or leave it out to run in place")
		}
	case "base":
		s.Base = text
	case "copy":
		s.Copy, err = w.copiedPaths(values, dir)
	case "env_file":
		s.EnvFile = absolute(text, dir)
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
	span, ok := words.ParseSpan(text, 0)
	if !ok || span <= 0 || span > longest {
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

// copiedPaths makes the paths that a job's worktree gets a copy of relative to the root.
func (w *Workspace) copiedPaths(given []string, dir string) ([]string, error) {
	paths := make([]string, len(given))
	for i, path := range given {
		name, err := filepath.Rel(w.Root, filepath.Join(resolved(dir), path))
		if err != nil || filepath.IsAbs(path) || !filepath.IsLocal(name) || name == "." {
			return nil, fmt.Errorf("%.80q is not a file or folder inside the repository", path)
		}
		paths[i] = filepath.ToSlash(name)
	}
	return paths, nil
}
