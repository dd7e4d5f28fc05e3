package guard

import (
	"slices"
	"strings"

	"agent-guard/internal/words"
)

// markers are the prompts that mean an order.
var markers = map[string]string{"[allow-usage-guard]": "allow", "[allow-agent-burst]": "allow agents"}

// recoveryCommands are the slash commands with which a person gets out of a costly conversation.
var recoveryCommands = []string{"compact", "clear", "model"}

// promptGate decides whether a prompt may be sent. One that is sent restarts the counts that its origin may restart.
func (d *decision) promptGate() {
	e := d.event
	if d.obeyMarker() {
		return
	}
	if e.Context > 0 {
		d.resize(e.Context)
	}
	if e.Origin == FromPerson {
		d.session.CannotAsk = false
	}
	var reasons []Reason
	if !d.neverDropped() {
		reasons = d.check(atPrompt)
	}
	if !d.judge(d.ticket(), reasons) {
		return
	}
	d.countWakeUp()
	d.countChildProcess()
	d.applyPrompt()
	d.releaseForPrompt()
	if d.lacks().RequestGate && d.enforceStopAtPrompt() {
		return
	}
	d.lookAhead()
	d.deliverNotes()
}

// obeyMarker carries out a prompt that is an order, and reports whether it was one.
func (d *decision) obeyMarker() bool {
	e := d.event
	args, isMarker := markers[strings.ToLower(strings.TrimSpace(e.Text))]
	if !isMarker || e.Origin != FromPerson && e.Origin != FromHeadless {
		return false
	}
	d.obey(args)
	d.verdict.Action = Drop
	d.verdict.Text = words.Prefix + d.verdict.Text
	return true
}

// neverDropped reports whether dropping the prompt would lose work, or keep the person from mending things.
func (d *decision) neverDropped() bool {
	e := d.event
	afterLockOut := d.session.LockedOut && (e.Origin == FromPerson || e.Origin == FromContinuation)
	return e.Origin == FromNotification || e.MidTurn || afterLockOut || slices.Contains(recoveryCommands, e.Slash)
}
