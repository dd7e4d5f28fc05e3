package guard

import "time"

// OwnCompaction is the latest compaction of a loop that the guard brought about.
type OwnCompaction struct {
	At time.Time `json:"at"`
	// Due means that it is to come before the loop's next request.
	Due bool `json:"due,omitempty"`
	// Rule is the one that it stands in for, unless a person asked for it.
	Rule string `json:"rule,omitempty"`
}

// compactionGap is the least time between two compactions that nobody has asked for.
const compactionGap = 30 * time.Minute

// compactsInstead reports whether a loop that nobody watches is compacted in place of a rule's verdict.
func (d *decision) compactsInstead(rule *Rule) bool {
	own := d.loop.OwnCompaction
	isAllowed := own.Due || !within(own.At, d.now, compactionGap)
	return rule.compactsFirst && isAllowed && d.event.Can.Compact && !d.session.watched() && d.loop.Stop == nil
}

// compactBeforeRequest has the loop compacted before its next request.
func (d *decision) compactBeforeRequest(r Reason) {
	if d.loop.OwnCompaction.Due {
		return
	}
	d.loop.OwnCompaction = OwnCompaction{At: d.now, Due: true, Rule: r.Rule}
	d.record(string(Compact), r)
	d.notify("compacting " + d.loopName() + " first: " + r.Fact + ".")
}

// awaitsSize reports whether a call must wait for the end of its response, which is the first since the guard had
// the loop compacted, and tells whether that has helped.
func (d *decision) awaitsSize(t *Ticket) bool {
	loop := d.loop
	isUnknown := loop.Context == 0 && loop.Requesting && within(loop.OwnCompaction.At, d.now, compactionGap)
	return isUnknown && loop.OwnCompaction.Rule != "" && within(t.Since, d.now, responseTimeout)
}

// compactionEnded takes in a compaction. The guard's own do not count as churn.
func (d *decision) compactionEnded() {
	if d.loop.OwnCompaction.Due {
		d.loop.OwnCompaction.Due = false
		d.event.Automatic = false
	}
	d.compacted()
}
