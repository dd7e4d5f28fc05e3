package job

import (
	"fmt"
	"regexp"
	"slices"

	"agent-guard/internal/guard"
)

// The outcomes of a run. OK means that the agent could do its work, and that its changes are where they belong.
const (
	Running     = "running"
	OK          = "ok"
	Failed      = "failed"
	SignedOut   = "signed out"
	LockedOut   = "locked out"
	OutOfScope  = "out of scope"
	Stopped     = "stopped by the guard"
	Postponed   = "postponed"
	TimedOut    = "timed out"
	GuardFailed = "the guard failed"
	NotStarted  = "could not start"
	Crashed     = "crashed"
	// NotCommitted stands in for OK while the run's commit has not been made.
	NotCommitted = "not committed"
)

// The alarms: trouble that may go with any outcome.
const (
	NeedsReview     = "needs review"
	LostWork        = "lost work"
	LostCommits     = "lost commits"
	Blocked         = "blocked"
	Starved         = "starved"
	LeftUncommitted = "left uncommitted"
	OffItsBranch    = "off its branch"
	Unchecked       = "unchecked"
	Unguarded       = "unguarded"
)

// spoilers are the alarms that take the place of OK, the gravest first.
var spoilers = []string{LostWork, LostCommits, NeedsReview, Blocked, Starved, LeftUncommitted, OffItsBranch, Unchecked}

// The exit codes of a run, besides the command's own.
const (
	ExitRefused     = 120
	ExitOutOfScope  = 121
	ExitStopped     = 122
	ExitSpoiled     = 123
	ExitTimedOut    = 124
	ExitGuardFailed = 125
	exitCannotRun   = 126
	exitNotFound    = 127
	exitSignalBase  = 128
)

// Exit is how a command ended. Without an outcome, its code decides.
type Exit struct {
	Code    int
	Outcome string
	// output is the end of what the command printed.
	output []byte
}

// alarm adds trouble to the run, with a line that explains it.
func (r *Run) alarm(name, format string, args ...any) {
	if !slices.Contains(r.Alarms, name) {
		r.Alarms = append(r.Alarms, name)
	}
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// someOf names the first of the paths, and counts the others.
func someOf(paths []string) string {
	if len(paths) == 1 {
		return fmt.Sprintf("%q", paths[0])
	}
	return fmt.Sprintf("%q and %d more", paths[0], len(paths)-1)
}

// conclude names the gravest thing that happened. A crashed run has no exit code.
func (r *Run) conclude(exit Exit) (outcome string, code *int) {
	isPostponed := r.wasPostponed(exit)
	switch {
	case exit.Outcome == Crashed:
		return Crashed, nil
	case len(r.Violations()) > 0:
		return OutOfScope, new(ExitOutOfScope)
	case exit.Outcome != "":
		return exit.Outcome, &exit.Code
	case isPostponed:
	case slices.ContainsFunc(r.Verdicts, stopsSession):
		return Stopped, new(ExitStopped)
	case exit.Code != 0:
		return r.causeOfFailure(exit.output), &exit.Code
	}
	for _, alarm := range spoilers {
		if slices.Contains(r.Alarms, alarm) {
			return alarm, new(ExitSpoiled)
		}
	}
	if isPostponed {
		return Postponed, new(0)
	}
	return OK, &exit.Code
}

// wentAsMeant reports whether the outcome is no trouble. A job of low priority is meant to wait for spare room.
func (r *Run) wentAsMeant() bool { return r.Outcome == OK || r.Outcome == Postponed }

// stopsSession reports whether a verdict ended the work of a whole session, and not only of one agent.
func stopsSession(v guard.Record) bool {
	stops := []guard.Action{guard.Stop, guard.Drop, guard.WindDown}
	return !v.Observed && !v.Agent && slices.Contains(stops, guard.Action(v.What))
}

// A client that cannot reach its model sends the guard little or nothing, so only its last words tell why.
const (
	signedOutWords = `(?i)not logged in|run /login|invalid api key|failed to authenticate|` +
		`401 unauthorized|set an auth method|no authentication information`
	lockedOutWords = `(?i)hit your [\w -]*limit|usage limit reached|credit balance is too low`
)

// lastWordsSize is how much of the end of the output may name the cause of a failure.
const lastWordsSize = 1000

func (r *Run) causeOfFailure(output []byte) string {
	lastWords := output[max(0, len(output)-lastWordsSize):]
	switch {
	case slices.ContainsFunc(r.Verdicts, func(v guard.Record) bool { return v.What == guard.WhatLockOut }):
		return LockedOut
	case !r.isHarness:
		return Failed
	case regexp.MustCompile(lockedOutWords).Match(lastWords):
		return LockedOut
	case regexp.MustCompile(signedOutWords).Match(lastWords):
		return SignedOut
	}
	return Failed
}
