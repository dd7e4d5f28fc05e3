package guard

// applyPrompt takes in a prompt that is sent, and restarts the counts that its origin may restart.
func (d *decision) applyPrompt() {
	e := d.event
	loop := d.loop
	if !e.MidTurn {
		d.closeResponse()
		loop.Progress.Scheduled = e.Origin == FromSchedule
		loop.Progress.InTurn = 0
		// A turn that was interrupted may have reported neither its end nor that of its calls.
		if d.lacks().EndReports && e.Origin != FromNotification {
			loop.becomeIdle()
		}
	}
	switch e.Origin {
	case FromPerson:
		d.personSpoke()
	case FromHeadless:
		loop.restartCounts()
		if loop.Stop != nil && loop.Stop.ends(atHeadlessPrompt) {
			loop.Stop = nil
		}
	default:
		if loop.Stop == nil && loop.Progress.learn(0, e.Fingerprint) {
			loop.Progress.advance()
		}
	}
}
