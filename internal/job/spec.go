// Package job bounds unattended runs and accounts for them: a cap, a write scope, a ledger and a schedule.
//
// A [Workspace] is a work tree with its jobs, and a [Spec] describes one job. [Workspace.Begin] admits a run or
// refuses it with a [Halt]. The [Live] run that it returns may [Live.Execute] a command, and [Live.End] then compares
// the work tree with its write scope, closes the ledger and commits. A [Run] is a ledger read back. A run whose
// process died is closed by the next one that takes the job's lock.
//
// Four rules keep a repository safe. Only what is in scope is committed, and never past a hook (changes.go, commit.go).
// A change that would steer later runs halts them (review.go). Uncommitted work is copied first (copies.go). And a run
// is "ok" only if it could work and its changes are where they belong (outcome.go, work.go).
package job

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"agent-guard/internal/job/schedule"
	"agent-guard/internal/job/tree"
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
	// Dir is the folder of the declaration, and WorkDir is where the command runs.
	Dir     string `json:"-"`
	WorkDir string `json:"-"`
	// Scope and Exempt are patterns relative to the work tree's root.
	Scope  []string `json:"scope,omitempty"`
	Exempt []string `json:"exempt,omitempty"`
	Commit bool     `json:"commit,omitempty"`
	// Branch, if set, is checked out in a worktree of the job's own, and follows Base. That worktree gets a copy of
	// the paths in Copy, which are relative to the root.
	Branch string   `json:"branch,omitempty"`
	Base   string   `json:"-"`
	Copy   []string `json:"copy,omitempty"`
	// EnvFile holds variables for the command, such as its key.
	EnvFile string `json:"-"`
	Contacts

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

func validName(name string) bool {
	const punctuation = "._-"
	invalid := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
	}
	if name == "" || len(name) > nameLimit {
		return false
	}
	return !strings.ContainsAny(name[:1], punctuation) && !strings.ContainsFunc(name, invalid)
}

// newSpec returns a job with the defaults.
func newSpec(name, dir string) (*Spec, error) {
	if !validName(name) {
		return nil, fmt.Errorf("%.80q cannot name a job; "+
			"use up to %d letters, digits, dots, dashes and underscores, beginning with a letter or digit", name, nameLimit)
	}
	return &Spec{
		Name: name, Dir: dir, WorkDir: dir,
		Timeout: defaultTimeout, MaxFailures: defaultMaxFailures, CoolDown: defaultCoolDown,
		Zone: time.Local, Settings: map[string]string{},
	}, nil
}

func (s *Spec) scheduled() bool { return s.Schedule.Cron != "" || s.Schedule.Every != 0 }

// check names what is wrong with the job as a whole.
func (s *Spec) check(place tree.Place) error {
	switch {
	case (s.Commit || s.Branch != "") && (place.CommonDir == "" || place.Unknown != ""):
		return fmt.Errorf("there is no repository to commit to: %s", cmp.Or(place.Unknown, place.Root+" is not in one"))
	case s.Branch == "" && (s.Base != "" || len(s.Copy) > 0):
		return fmt.Errorf("job %s has base or copy, which need a branch", s.Name)
	case s.Branch != "" && !s.Commit:
		return fmt.Errorf("job %s has a branch, so it must commit", s.Name)
	case s.Branch != "":
		return place.CheckBranchName(s.Branch)
	}
	return nil
}

// CheckUnwrapped returns an error if an agent cannot start the job itself, with `job start`.
func (s *Spec) CheckUnwrapped() error {
	if s.Branch != "" {
		return fmt.Errorf("job %s runs in a worktree of its own, so only `agent-guard run` can start it", s.Name)
	}
	return nil
}

// caps returns the job's caps. Without any, a scheduled job may run twice as often in a day as it is due.
func (s *Spec) caps(now time.Time) []Cap {
	if len(s.Caps) > 0 {
		return s.Caps
	}
	if !s.scheduled() {
		return []Cap{{Runs: defaultDailyRuns, Period: "day"}}
	}
	return []Cap{{Runs: 2 * s.Schedule.PerDay(now), Period: "day"}}
}
