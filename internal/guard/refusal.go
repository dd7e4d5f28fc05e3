package guard

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/words"
)

// prefix begins every line that the guard puts in a conversation.
const prefix = "agent-guard: "

// Refusal counts how often one loop has been refused under one rule.
type Refusal struct {
	Count int       `json:"count"`
	At    time.Time `json:"at"`
	Call  uint32    `json:"call,omitempty"`
}

func (d *decision) refuse(t *Ticket, reasons []Reason) {
	first := reasons[0]
	d.verdict.Action = Refuse
	if t.Choice == Typed {
		d.verdict.Text = fmt.Sprintf("%sthis did not run: %s. %s", prefix, facts(reasons), personSaid(d.Text))
		d.record(string(Refuse), first)
		return
	}
	refusal := d.loop.Refusals[first.Rule]
	if !within(refusal.At, d.now, d.Window) || first.Rule == ruleScope && refusal.Call != d.Fingerprint {
		refusal.Count = 0
	}
	refusal = Refusal{refusal.Count + 1, d.now, d.Fingerprint}
	put(&d.loop.Refusals, first.Rule, refusal)
	d.verdict.Text = refusalText(reasons, refusal.Count, d.loop.Progress.Reopened)
	d.record(string(Refuse), first).Refusal = refusal.Count
	if refusal.Count == 1 {
		what := "a " + d.Tool + " call"
		if d.Kind == AgentGate {
			what = "an agent"
		}
		d.notify(fmt.Sprintf("refused %s: %s.%s", what, facts(reasons), d.howToLift(first.Rule)))
	}
}

func personSaid(text string) string { return "The person was asked, and answered: " + text }

// refusalText escalates, and never repeats itself: a model that reads the same words tends to do the same again.
func refusalText(reasons []Reason, count int, reopened bool) string {
	why := facts(reasons)
	switch {
	case count == 1:
		return fmt.Sprintf("%srefused: %s. %s", prefix, why, ruleNamed[reasons[0].Rule].advice)
	case reopened:
		return fmt.Sprintf("%srefusal %d: %s. A Stop hook keeps reopening this turn, and no further attempt can succeed. "+
			"The person has to decide: say so, and end your turn.", prefix, count, why)
	case count == 2:
		return fmt.Sprintf("%srefused again, as nothing has changed: %s. Trying once more will not help.", prefix, why)
	case count == 3:
		return fmt.Sprintf("%srefused a third time: %s. End your turn now, and say what is done and what is left.", prefix, why)
	}
	return fmt.Sprintf("%srefusal %d for the same reason: %s. Each attempt costs a request. End your turn.", prefix, count, why)
}

func (d *decision) drop(reasons []Reason) {
	d.verdict.Action, d.verdict.Text = Drop, dropText(reasons)
	d.record(string(Drop), reasons[0])
	if hint := d.howToLift(reasons[0].Rule); hint != "" {
		d.notify(strings.TrimSpace(hint))
	}
}

func dropText(reasons []Reason) string {
	return strings.TrimSpace(fmt.Sprintf("%sprompt not sent: %s. %s", prefix, facts(reasons), ruleNamed[reasons[0].Rule].advice))
}

func (d *decision) notify(line string) { d.verdict.Notices = append(d.verdict.Notices, line) }

// howToLift is a sentence for the person. A child process gets none: a model reads what it prints.
func (d *decision) howToLift(rule string) string {
	if d.session.Lineage.Depth > 0 || rule == ruleStop || rule == ruleScope {
		return ""
	}
	return " " + ruleNamed[rule].HowToLift(d.Attended && !d.Source.Lacks.Dialog)
}

// HowToLift names the command that lifts the rule, inside a session or from a shell.
func (r *Rule) HowToLift(inSession bool) string {
	if r.LiftGroup == NeverLifted {
		return "Only a change to the job's scope, before its next run, lifts this."
	}
	command := "agent-guard allow"
	if r.LiftGroup != AllLimits {
		command += " " + string(r.LiftGroup)
	}
	if inSession {
		command = "/" + command
	}
	return fmt.Sprintf("`%s` lifts this for %s.", command, words.Duration(defaultLift))
}

// noteOnce gives the loop a rule's note, unless it has had it.
func (d *decision) noteOnce(r Reason) {
	if slices.Contains(d.loop.Noted, r.Rule) {
		return
	}
	d.loop.Noted = append(d.loop.Noted, r.Rule)
	r.Action = Note
	d.record(string(Note), r)
	if d.Mode != Observe {
		d.loop.Notes = append(d.loop.Notes, noteText(r))
	}
}

func noteText(r Reason) string { return prefix + r.Fact + ". " + ruleNamed[r.Rule].advice }

// rearm lets a rule give its note again.
func (l *Loop) rearm(rule string) {
	l.Noted = slices.DeleteFunc(l.Noted, func(noted string) bool { return noted == rule })
}

// deliverNotes hands the loop's notes to the adapter.
func (d *decision) deliverNotes() {
	if d.NoReply {
		return
	}
	d.verdict.Note, d.loop.Notes = strings.Join(d.loop.Notes, "\n"), nil
}
