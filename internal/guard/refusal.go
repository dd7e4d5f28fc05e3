package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/words"
)

// Refusal counts how often one loop has been refused under one rule.
type Refusal struct {
	Count int       `json:"count"`
	At    time.Time `json:"at"`
	Call  uint32    `json:"call,omitempty"`
	// Step is how many requests the loop had sent. The calls of one response are one attempt.
	Step int64 `json:"step,omitempty"`
}

func (d *decision) refuse(t *Ticket, reasons []Reason) {
	first := reasons[0]
	d.verdict.Action = Refuse
	if t.Choice == Typed {
		d.verdict.Text = fmt.Sprintf("%sthis did not run: %s.", words.Prefix, facts(reasons))
		// A workflow's model gets the text as a prompt, and a call that came later has none.
		if !t.Workflow && d.event.Text != "" {
			d.verdict.Text += " " + personSaid(d.event.Text)
		}
		d.record(string(Refuse), first)
		return
	}
	count, isNew := d.countRefusal(first.rule())
	d.verdict.Text = refusalText(reasons, count, d.loop.Progress.Reopened)
	d.record(string(Refuse), first).Refusal = count
	if count > 1 || !isNew {
		return
	}
	what := "a call to " + d.event.Tool
	if d.event.Kind == AgentGate {
		what = "an agent"
	}
	// What would only park the work must be lifted too.
	hint := d.howToLift(slices.Concat(reasons, only(Park, d.verdict.Reasons))...)
	d.notify(fmt.Sprintf("refused %s: %s.%s", what, facts(reasons), hint))
}

// countRefusal returns how many refusals in a row this one makes, and whether it is its response's first.
func (d *decision) countRefusal(rule *Rule) (count int, isNew bool) {
	last := d.loop.Refusals[rule.Name]
	otherCall := rule.escalatesPerCall && last.Call != d.event.Fingerprint
	if otherCall || !within(last.At, d.now, d.policy.Window) {
		last.Count = 0
	}
	if last.Count > 0 && last.Step > 0 && last.Step == d.loop.Sent {
		return last.Count, false
	}
	put(&d.loop.Refusals, rule.Name, Refusal{last.Count + 1, d.now, d.event.Fingerprint, d.loop.Sent})
	return last.Count + 1, true
}

func personSaid(text string) string { return "The person was asked, and answered: " + text }

// refusalText escalates, and never repeats itself: a model that reads the same words tends to do the same again.
func refusalText(reasons []Reason, count int, reopened bool) string {
	why := facts(reasons)
	var text string
	switch {
	case count == 1:
		text = fmt.Sprintf("refused: %s. %s", why, cmp.Or(reasons[0].advice, reasons[0].rule().advice))
	case reopened:
		text = fmt.Sprintf("refusal %d: %s. A Stop hook keeps reopening this turn, and no further attempt can succeed. "+
			"The person has to decide: say so, and end your turn.", count, why)
	case count == 2:
		text = fmt.Sprintf("refused again, as nothing has changed: %s. Trying once more will not help.", why)
	case count == 3:
		text = fmt.Sprintf("refused a third time: %s. End your turn now, and say what is done and what is left.", why)
	default:
		text = fmt.Sprintf("refusal %d for the same reason: %s. Each attempt costs a request. End your turn.", count, why)
	}
	return words.Prefix + text
}

func (d *decision) drop(reasons []Reason) {
	d.verdict.Action = Drop
	d.verdict.Text = dropText(reasons, d.session.Lineage.Depth > 0)
	d.record(string(Drop), reasons[0])
	if hint := d.howToLift(reasons...); hint != "" {
		d.notify(strings.TrimSpace(hint))
	}
}

// dropText is for the person, unless a model has started the process and reads what it prints.
func dropText(reasons []Reason, isForModel bool) string {
	rule := reasons[0].rule()
	whatNow := rule.remedy
	if isForModel {
		whatNow = rule.advice
	}
	return strings.TrimSpace(words.Prefix + "prompt not sent: " + facts(reasons) + ". " + whatNow)
}
