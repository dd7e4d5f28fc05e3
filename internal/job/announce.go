package job

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/job/ledger"
	"agent-guard/internal/sys/notify"
	"agent-guard/internal/words"
)

// troublesShown bounds what a person is told at once. The ledger has it all.
const troublesShown = 20

// Troubles returns a line for each violation and warning.
func (r *Run) Troubles() []string {
	var lines []string
	for _, c := range r.Violations() {
		line := fmt.Sprintf("OUT OF SCOPE: %q is %s, and was %s during the run", c.Path, c.Trespass, c.How)
		if c.Refused {
			line += ", although the guard had refused that"
		}
		lines = append(lines, line)
	}
	lines = append(lines, r.Warnings...)
	if slices.ContainsFunc(r.Verdicts, func(v guard.Record) bool { return v.What == guard.WhatUnpriced }) {
		lines = append(lines, "a model of this run has no price, so only tokens limited its work: "+
			"budget_usd did not count it")
	}
	if r.CommitProblem != "" {
		lines = append(lines, r.CommitProblem)
	}
	return lines
}

// Spend describes what the run spent, as far as the guard's hooks saw it.
func (r *Run) Spend() string {
	text := words.Count(r.HookCalls, "hook call", "hook calls")
	if r.HookCalls == 0 && len(r.Changes) > 0 {
		text += ", so any harness that ran was unguarded"
	} else if r.Requests > 0 {
		text += fmt.Sprintf(", %s, %s tokens", words.Count(r.Requests, "request", "requests"), words.Tokens(r.Tokens))
	}
	if r.USD > 0 {
		text += ", " + words.Estimate(r.USD)
	}
	return text
}

// notice is what a job's contacts are told of a run.
type notice struct {
	job, run, outcome string
	// code is what the monitor gets.
	code int
	// lines is the text for the notify command, which is not run without one.
	lines []string
}

func (r *Run) headline() string {
	flags := append([]string{r.Outcome}, r.alarms()...)
	return fmt.Sprintf("job %s, run %s: %s", r.Job, r.ID, strings.Join(flags, ", "))
}

// details is the run's first troubles, and where to look further.
func (r *Run) details() []string {
	lines := r.Troubles()
	if more := len(lines) - troublesShown; more > 0 {
		lines = append(lines[:troublesShown], fmt.Sprintf("and %d more; `agent-guard job log %s` lists them", more, r.Job))
	}
	if r.Worktree != "" {
		lines = append(lines, "what is not committed is in the job's worktree, "+r.Worktree)
	}
	return lines
}

func (r *Run) notice() notice {
	// A crashed run has no exit code, and is reported as a failure.
	n := notice{job: r.Job, run: r.ID, outcome: r.Outcome, code: 1}
	if r.Exit != nil {
		n.code = *r.Exit
	}
	if n.code == 0 && len(r.alarms()) == 0 {
		return n
	}
	n.lines = append([]string{r.headline()}, r.details()...)
	if r.Summary != "" {
		n.lines = append(n.lines, "summary: "+r.Summary)
	}
	if r.OutputFile != "" {
		n.lines = append(n.lines, "the end of its output is in "+r.OutputFile)
	}
	return n
}

// announce tells the person, the notify command and the monitor how a run ended.
func (w *Workspace) announce(r *Run, to Contacts) {
	w.addOutput(r)
	for _, line := range r.details() {
		w.Warn("%s", line)
	}
	if r.Outcome != OK && r.Outcome != Failed {
		w.Warn("%s", r.headline())
	}
	w.tell(to, r.notice())
}

// announceLateCommit tells of trouble with the commit of an earlier run. The monitor has had that run's result.
func (w *Workspace) announceLateCommit(job, run string, commit ledger.Row) {
	r := &Run{ID: run, Job: job, Outcome: LeftUncommitted, Warnings: commit.Warnings}
	w.announce(r, Contacts{Notify: w.rememberedContacts(job).Notify})
}

// tell runs the job's notify command, or else the user's own, and pings the monitor.
func (w *Workspace) tell(to Contacts, n notice) {
	command := w.ownNotify
	command.Variables = []string{"NOTIFY_EVENT=job", "NOTIFY_FOLDER=" + w.Root}
	if len(to.Notify) > 0 {
		variables := []string{"JOB_NAME=" + n.job, "JOB_RUN=" + n.run, "JOB_OUTCOME=" + n.outcome}
		command = notify.Command{Args: to.Notify, Dir: w.Root, Variables: variables, TextVariable: "JOB_MESSAGE"}
		command.Output = os.Stderr
	}
	if len(n.lines) > 0 && len(command.Args) > 0 {
		if err := command.Run(context.Background(), n.lines); err != nil {
			w.Warn("the notify command failed: %v", err)
		}
	}
	ping(to.Ping, n.code, w.Warn)
}
