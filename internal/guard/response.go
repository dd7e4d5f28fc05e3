package guard

import "cmp"

// response takes in what a request brought: its cost, the conversation's size and the plan's windows.
func (d *decision) response() {
	loop := d.loop
	e := d.event
	loop.Requesting = false
	// A session's first agents wait for its first response.
	if len(d.session.Tickets) > 0 && d.session.Billing == "" {
		d.verdict.Wake = true
	}
	if e.Usage == nil {
		// A request that failed is neither progress nor the lack of it.
		loop.Progress.Open = false
		d.spendOnFailure()
		return
	}
	if e.Continues {
		d.spend()
		return
	}
	loop.Model = cmp.Or(loop.Model, e.Model)
	d.countRewrite()
	d.noteCache()
	d.resize(e.Usage.Context())
	d.learnBilling()
	d.spend()
	if d.session.Billing == OnPlan {
		for _, w := range d.planWindows() {
			d.readWindow(w)
		}
		d.judgeStretch()
	}
	d.flushSpendIfDue()
}

func (d *decision) noteCache() {
	loop := d.loop
	loop.CachedAt = loop.RequestedAt
	if d.lacks().RequestGate {
		loop.CachedAt = cmp.Or(d.event.At, d.now)
	}
	if d.event.CacheSeconds > 0 {
		loop.CacheSeconds = d.event.CacheSeconds
	}
	if !d.inAgent() {
		// A fork keeps its original's cache warm too.
		d.original.loop(mainLoop).CachedAt = loop.CachedAt
	}
}

// resize notes the loop's new size, and ends the answers that lasted until it shrank.
func (d *decision) resize(context int64) {
	limit := d.policy.ContextHard
	crossed := reached(context, limit) && !reached(d.loop.Context, limit)
	d.loop.Context = context
	if !d.inAgent() {
		// The next fork begins with the original's size.
		d.original.loop(mainLoop).Context = context
	}
	if crossed && !d.inAgent() {
		d.record(WhatCrossing, Reason{Rule: ruleContext})
	}
	d.session.forgetAnswers(func(a Answer) bool { return a.Cover.Loop == d.event.Loop && context < a.Cover.Above })
}
