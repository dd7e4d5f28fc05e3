package guard

import (
	"fmt"
	"slices"
	"strings"

	"agent-guard/internal/words"
)

// A note is for the model, and a notice for the person. Only a notice says how to lift a limit.

// noteOnce gives the loop a rule's note, unless it has had it since the rule began to trip.
func (d *decision) noteOnce(r Reason) {
	if slices.Contains(d.loop.Noted, r.Rule) {
		return
	}
	d.loop.Noted = append(d.loop.Noted, r.Rule)
	d.record(string(Note), r)
	if d.policy.Mode != Observe {
		d.loop.Notes = append(d.loop.Notes, noteText(r))
		if more := r.rule().tellsPerson; more != "" {
			d.notify(r.Fact + ". " + more + d.howToLift(r))
		}
	}
}

func noteText(r Reason) string { return words.Prefix + r.Fact + ". " + r.rule().advice }

// rearmNotes lets the rules that no longer trip give their notes again.
func (l *Loop) rearmNotes(tripping []Reason) {
	l.Noted = slices.DeleteFunc(l.Noted, func(rule string) bool { return !hasRule(tripping, rule) })
}

// deliverNotes puts the loop's notes in the verdict, if anybody will read it.
func (d *decision) deliverNotes() {
	if d.event.NoReply {
		return
	}
	d.closeFanOut()
	d.loop.WoundDown = d.loop.WoundDown || d.loop.Stop != nil
	d.verdict.Note = strings.Join(d.loop.Notes, "\n")
	d.loop.Notes = nil
}

func (d *decision) notify(notice string) { d.verdict.Notices = append(d.verdict.Notices, notice) }

// howToLift is a sentence for the person. A child process gets none: a model reads what it prints.
func (d *decision) howToLift(reasons ...Reason) string {
	// The command must let the work go on, so it names the widest group of all that tripped.
	rule := reasons[0].rule()
	for _, r := range reasons {
		if other := r.rule(); other.LiftGroup != rule.LiftGroup && rule.LiftGroup != NeverLifted {
			rule = &Rule{LiftGroup: AllLimits}
			if other.LiftGroup == NeverLifted {
				rule = other
			}
		}
	}
	if d.session.Lineage.Depth > 0 || rule.ordered || rule.LiftGroup == NeverLifted {
		return ""
	}
	return " " + rule.HowToLift(d.event.Attended && !d.lacks().Dialog && !d.lacks().Slash)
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
