package guard

import (
	"slices"
	"strings"
)

// markers are the prompts that mean an order.
var markers = map[string]string{"[allow-usage-guard]": "allow", "[allow-agent-burst]": "allow agents"}

// recovery is the slash commands with which a person gets out of a costly conversation.
var recovery = []string{"compact", "clear", "model"}

func (d *decision) promptGate() {
	if args, marked := markers[strings.ToLower(strings.TrimSpace(d.Text))]; marked && (d.Origin == FromPerson || d.Origin == FromHeadless) {
		d.obey(args)
		d.verdict.Action, d.verdict.Text = Drop, prefix+d.verdict.Text
		return
	}
	if d.Context > 0 {
		d.resize(d.Context)
	}
	if d.Origin == FromPerson {
		d.session.CannotAsk = false
	}
	if !d.gate(d.ticket(), d.promptReasons()) {
		return
	}
	if d.cold() && !d.neverDropped() && (d.Origin != FromPerson || d.unanswered()) {
		d.pool.Wakes.add(d.now, d.Window)
	}
	if l := &d.session.Lineage; l.Depth > 0 && !l.Counted {
		l.Counted = true
		d.pool.Starts.add(d.now, d.Window)
	}
	if d.hear(); d.promptStopped() {
		d.verdict.Action = Drop
		return
	}
	d.lookAhead()
	d.deliverNotes()
}

func (d *decision) neverDropped() bool {
	afterLockOut := d.session.LockedOut && (d.Origin == FromPerson || d.Origin == FromContinuation)
	return d.Origin == FromNotification || d.MidTurn || afterLockOut || slices.Contains(recovery, d.Slash)
}

func (d *decision) promptReasons() []Reason {
	if d.neverDropped() {
		return nil
	}
	reasons := d.check(ruleLineage, ruleContext, ruleDormant)
	if l := d.session.Lineage; l.Depth > 0 && !l.Counted {
		reasons = append(reasons, d.check(ruleStarts)...)
	}
	if d.Origin == FromSchedule {
		reasons = append(reasons, d.check(rulePlanFull)...)
	}
	return reasons
}

// hear lets a prompt that is sent restart whatever its origin may restart.
func (d *decision) hear() {
	progress := &d.loop.Progress
	if !d.MidTurn {
		d.closeResponse()
		progress.Scheduled, progress.InTurn = d.Origin == FromSchedule, 0
	}
	switch d.Origin {
	case FromPerson:
		d.personSpoke()
	case FromHeadless:
		d.restartLoop(d.loop)
		if stop := d.loop.Stop; stop != nil && (stop.Rule == ruleStall || stop.Rule == ruleRefusals) {
			d.loop.Stop = nil
		}
	default:
		if d.loop.Stop == nil && progress.learn(0, d.Fingerprint) {
			d.progressed()
		}
	}
}
