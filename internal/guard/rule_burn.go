package guard

import "agent-guard/internal/words"

func init() {
	register(asksAboutAgents(Rule{
		Name: "burn", Setting: "BURN_PERCENT",
		Trips: "A new agent, and the 5-hour window rose `BURN_PERCENT` points in `WINDOW_SECONDS`; " +
			"on a plan without one, the weekly window rose `WEEKLY_BURN_PERCENT`.",
		gates: atAgent | leavingQueue, rank: 190, check: checkBurn,
		fact: "the %s window rose %s points in the last %s",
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
	if !reached(rise, limit) {
		return nil
	}
	r := d.trippedForWindow(WindowName(reading.Kind), words.Number(rise), words.Duration(d.policy.Window))
	r.window = reading.Window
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
