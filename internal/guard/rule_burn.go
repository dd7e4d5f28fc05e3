package guard

import "agent-guard/internal/words"

func init() {
	register(asksAboutAgents(Rule{
		Name: "burn", Setting: "BURN_PERCENT",
		Trips: "An agent would start after the 5-hour window rose `BURN_PERCENT` points within " +
			"`WINDOW_SECONDS`. On a plan with no 5-hour window, the limit is `WEEKLY_BURN_PERCENT` points of the " +
			"weekly one.",
		gates: atAgent | leavingQueue, rank: 190, check: checkBurn,
		yieldsAtDefault: []string{"BURN_PERCENT", "WEEKLY_BURN_PERCENT"},
		fact:            "the %s window rose %s points in the last %s",
		limit: func(p *Policy) []any {
			return []any{WindowName(FiveHour), words.Number(p.BurnPercent), words.Duration(p.Window)}
		},
	}))
}

func checkBurn(d *decision) *Reason {
	reading := d.currentReading(FiveHour)
	limit := d.policy.BurnPercent
	if reading == nil {
		reading = d.currentReading(Weekly)
		limit = d.policy.WeeklyBurnPercent
	}
	if reading == nil {
		return nil
	}
	rise, _ := reading.rise(d.now, d.policy.Window)
	// Work of low priority that is to wait for room must not be refused for having filled it.
	if !reached(rise, limit) || d.longestShortage() != nil {
		return nil
	}
	r := d.trippedForWindow(WindowName(reading.Kind), words.Number(rise), words.Duration(d.policy.Window))
	r.window = reading.Window
	// Work that is to wait for the reset anyway must not be refused for the pace that led up to it.
	if full := d.lastToReset(rulePlan, d.policy.LimitAskPercent, nil); full != nil && d.awaitsReset(full) {
		r.Action = Park
	}
	return r
}

func (d *decision) currentReading(kind string) *Reading {
	for _, reading := range d.readings() {
		if reading.Kind == kind {
			return reading
		}
	}
	return nil
}
