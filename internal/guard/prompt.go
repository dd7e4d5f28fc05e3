package guard

import "time"

// excuseAfter is how long a loop must have sent nothing for a repeated headless prompt to get one turn. It is a little
// under an hour, so that a script which runs every hour gets each of its turns.
const excuseAfter = 55 * time.Minute

// applyPrompt takes in a prompt that is sent, and restarts the counts that its origin and its grade may restart.
func (d *decision) applyPrompt() {
	d.loop.AskedPrompt = 0
	if !d.event.MidTurn {
		d.beginTurn()
	}
	switch d.event.Origin {
	case FromPerson:
		d.personSpoke()
	case FromHeadless:
		d.applyHeadlessPrompt()
	case FromContinuation:
		// What a Stop hook or a goal says to keep a loop going is never new.
	default:
		if d.loop.Stop == nil {
			d.loop.Progress.takeNews(d.gradePrompt())
		}
	}
}

func (d *decision) beginTurn() {
	origin := d.event.Origin
	p := &d.loop.Progress
	d.closeResponse()
	// Without a request gate, the answer that ended the last turn was never graded.
	missedAnswer := d.lacks().RequestGate && (len(p.Prompts) > 0 || origin == FromContinuation)
	for _, row := range p.rows() {
		if missedAnswer {
			row.extend(false)
		}
		row.InTurn = 0
	}
	p.Scheduled = origin == FromSchedule
	p.Headless = origin == FromHeadless
	p.Excused = false
	// A turn that was interrupted may have reported neither its end nor that of its calls.
	if d.lacks().EndReports && origin != FromNotification {
		d.loop.becomeIdle()
	}
}

// gradePrompt compares the prompt with the loop's earlier ones, and remembers it.
func (d *decision) gradePrompt() grade {
	prompts := &d.loop.Progress.Prompts
	outline := d.event.Traits.Outline
	knowsOutline := prompts.knows(outline)
	switch {
	case !prompts.learn(outline, d.event.Fingerprint):
		return repeats
	case knowsOutline:
		return drifts
	}
	return isNew
}

// applyHeadlessPrompt takes in a prompt from a script or an SDK host. It ends a stop for lack of progress, but a row
// that the prompt does not end trips its rule again.
func (d *decision) applyHeadlessPrompt() {
	loop := d.loop
	p := &loop.Progress
	g := d.gradePrompt()
	p.takeNews(g)
	loop.restartFailures()
	if loop.Stop != nil && loop.Stop.ends(atHeadlessPrompt|atNewPrompt) {
		loop.Stop = nil
	}
	if g != isNew && !d.event.MidTurn {
		p.Excused = !within(loop.RequestedAt, d.now, excuseAfter) && !within(loop.CachedAt, d.now, excuseAfter)
	}
	if g == isNew && d.fromLiveHost() {
		d.refillBudget()
	}
	p.Host = new(d.event.Source.Process)
}

// fromLiveHost reports whether a headless prompt is a further one to a running process, which may relay a person's
// words. What prompts a job's run or a child process is a script or a model.
func (d *decision) fromLiveHost() bool {
	host := d.loop.Progress.Host
	source := d.event.Source
	return host != nil && host.Is(source.Process) && source.Run == "" && d.session.Lineage.Depth == 0
}
