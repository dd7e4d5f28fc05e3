package guard

// RuleLowPriority keeps work of low priority to a plan's spare room.
const RuleLowPriority = "low-priority"

// forRoom stands in a Parking for the window, where the wait is for spare room and not for a reset.
const forRoom = "spare-room"

func init() {
	register(Rule{
		Name: RuleLowPriority, Setting: "LOW_WEEKLY_PERCENT",
		Trips: "A session has low [priority](priority.md), and a plan window is filling faster than an even " +
			"pace. For the weekly window, that pace reaches `LOW_WEEKLY_PERCENT` at the reset. Work that cannot " +
			"park winds down.",
		Attended: Park, Unattended: Park, declined: WindDown, LiftGroup: AllLimits,
		gates: atAgent | leavingQueue | atRequest | beforeRequest, rank: 155, check: checkLowPriority,
		stopEnds: withCause, causeIsShared: true,
		fact: "this work has low priority, and %s",
		limit: func(*Policy) []any {
			return []any{"the weekly window is ahead of an even pace"}
		},
		advice: "End your turn, and say what is done and what is left.",
	})
}

func checkLowPriority(d *decision) *Reason {
	short := d.longestShortage()
	if short == nil {
		return nil
	}
	r := tripped(short.fact)
	r.window = short.window
	r.roomAt = short.until
	hasNotBegun := d.session.Billing == "" && !d.inAgent() && !d.session.watched()
	switch {
	case d.canParkUntil(short.until):
	case hasNotBegun:
		r.Action = Stop
	default:
		r.Action = WindDown
	}
	return r
}

// parkForRoomText is for the person.
func parkForRoomText(fact, until string) string {
	return "parked until " + until + ": " + fact + ". The work then goes on by itself."
}

// howToRaise is a sentence for the person.
func (d *decision) howToRaise() string {
	if d.session.takesCommands() {
		return " `/agent-guard priority normal` lets it go on now."
	}
	return " `agent-guard priority normal --session " + ShortID(d.session.ID) + "` lets it go on now."
}
