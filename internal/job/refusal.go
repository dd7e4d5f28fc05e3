package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"agent-guard/internal/job/ledger"
)

// errorRule is the rule of the refusal that records a run which could not start.
const errorRule = "error"

// RefusalName is what became of a run that was refused by a rule.
func RefusalName(rule string) string {
	if rule == errorRule {
		return NotStarted
	}
	return "refused"
}

// Contacts is whom a job tells about its runs.
type Contacts struct {
	Notify []string `json:"notify,omitempty"`
	Ping   string   `json:"ping,omitempty"`
}

// rememberContacts saves them for the day on which the job's declaration cannot be read or trusted.
func (w *Workspace) rememberContacts(s *Spec) error {
	known := w.rememberedContacts(s.Name)
	if known.Ping == s.Ping && slices.Equal(known.Notify, s.Notify) {
		return nil
	}
	return writeJSON(w.path(s.Name, contactsFile), s.Contacts)
}

func (w *Workspace) rememberedContacts(job string) (known Contacts) {
	data, _ := os.ReadFile(w.path(job, contactsFile))
	_ = json.Unmarshal(data, &known) // Without the file there is nobody to tell.
	return known
}

// ReportUnstarted records and announces a run that did not start, because of a *Halt or any other error.
// The spec is nil if the job's declaration could not be read.
func (w *Workspace) ReportUnstarted(job string, s *Spec, cause error) {
	if !validName(job) {
		return
	}
	row := ledger.Row{Type: ledger.Refusal, Job: job, Outcome: errorRule, Text: cause.Error()}
	n := notice{job: job, code: ExitGuardFailed}
	if halt, ok := errors.AsType[*Halt](cause); ok {
		row.Outcome = halt.Rule
		row.Text = halt.Reason
		n.code = ExitRefused
	}
	n.outcome = RefusalName(row.Outcome)
	isNews, err := w.recordRefusal(row)
	if err != nil {
		w.Warn("the refusal could not be recorded: %v", err)
	}
	contacts := w.rememberedContacts(job)
	if s != nil && w.trustsDeclaration(job) {
		contacts = s.Contacts
	}
	if isNews || err != nil {
		n.lines = []string{fmt.Sprintf("job %s: %s", job, n.outcome), row.Text}
	}
	w.tell(contacts, n)
}

// recordRefusal keeps one row for a minute's refusals of one kind. A refusal is news if it is the first of its kind
// on this day in UTC, or since the latest run.
func (w *Workspace) recordRefusal(row ledger.Row) (isNews bool, err error) {
	err = withLock(w.path(row.Job, "refusals-lock"), func() error {
		now := w.Now()
		today, err := w.events(row.Job, now.Truncate(24*time.Hour))
		if err != nil {
			return err
		}
		var last time.Time
		for _, earlier := range today {
			if earlier.Type == ledger.Refusal && earlier.Outcome == row.Outcome {
				last = earlier.Time
			}
		}
		isNews = last.IsZero() || w.lastStart(row.Job).After(last)
		if !isNews && !last.Before(now.Truncate(time.Minute)) {
			return nil
		}
		return ledger.Append(w.path(row.Job, refusalsFile(now)), now, row)
	})
	return isNews, err
}

func (w *Workspace) lastStart(job string) (last time.Time) {
	runs, _ := w.findLedgers(job)
	for _, r := range runs {
		if r.Started.After(last) {
			last = r.Started
		}
	}
	return last
}
