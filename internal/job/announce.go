package job

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/words"
)

const (
	notifyTimeout = 30 * time.Second
	// troublesShown bounds what a person is told at once. The ledger has it all.
	troublesShown = 20
)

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

// announce tells the person, the notify command and the monitor how a run ended.
func (l *Live) announce(r *Run) {
	lines := r.Troubles()
	if more := len(lines) - troublesShown; more > 0 {
		lines = append(lines[:troublesShown], fmt.Sprintf("and %d more; `agent-guard job log %s` lists them", more, r.Job))
	}
	flags := append([]string{r.Outcome}, r.alarms()...)
	headline := fmt.Sprintf("job %s, run %s: %s", r.Job, r.ID, strings.Join(flags, ", "))
	for _, line := range lines {
		l.w.Warn("%s", line)
	}
	if r.Outcome != OK && r.Outcome != Failed {
		l.w.Warn("%s", headline)
	}
	// A crashed run has no exit code, and is reported as a failure.
	code := 1
	if r.Exit != nil {
		code = *r.Exit
	}
	if (code != 0 || len(r.alarms()) > 0) && len(l.Spec.Notify) > 0 {
		if err := l.notify(r, append([]string{headline}, lines...)); err != nil {
			l.w.Warn("the notify command failed: %v", err)
		}
	}
	ping(l.Spec.Ping, code, l.w.Warn)
}

// notify runs the job's notify command. The text goes on standard input and in the environment, never in the command.
func (l *Live) notify(r *Run, lines []string) error {
	if r.Summary != "" {
		lines = append(lines, "summary: "+r.Summary)
	}
	for i, line := range lines {
		lines[i] = textfile.Plain(line)
	}
	ctx, cancel := context.WithTimeout(context.Background(), notifyTimeout)
	defer cancel()
	text := strings.Join(lines, "\n")
	cmd := exec.CommandContext(ctx, l.Spec.Notify[0], l.Spec.Notify[1:]...)
	cmd.Dir = l.Place.Root
	cmd.Stdin = strings.NewReader(text + "\n")
	cmd.Stdout = os.Stderr
	cmd.Stderr = os.Stderr
	cmd.WaitDelay = time.Second
	cmd.Env = append(os.Environ(),
		"JOB_NAME="+r.Job, "JOB_RUN="+r.ID, "JOB_OUTCOME="+r.Outcome, fmt.Sprintf("JOB_MESSAGE=%.8000s", text))
	return cmd.Run()
}
