package guard

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// requestRules act on loops that are already running.
var requestRules = []string{
	ruleStop, ruleLineage, ruleRefusals, ruleStall, ruleBudget, ruleDaily, ruleReserve,
	ruleSessionTokens, ruleRewrites, ruleCompactions, ruleContextNote,
}

func (d *decision) requestGate() {
	loop := d.loop
	loop.Ended = false
	t := d.ticket()
	typed := t.Choice == Typed
	reported := d.Source.Lacks.RequestGate
	if reported {
		// The call that brings the news has a ticket, a verdict and notes of its own.
		t = &Ticket{}
		defer func() { d.verdict.Action, d.verdict.Text, d.verdict.Reasons = Allow, "", nil }()
	}
	if !d.mayRequest(t) && !reported {
		return
	}
	if typed {
		loop.Notes = append(loop.Notes, prefix+personSaid(d.Text))
	}
	if loop.Stop != nil {
		loop.Stop.Left--
	}
	d.watchCache()
	loop.Requesting, loop.RequestedAt, loop.Model = !reported, d.now, cmp.Or(d.Model, loop.Model)
	loop.Sent++
	loop.Progress.begin()
	if d.Loop != mainLoop {
		d.keepSlot(loop)
		d.countUngated()
	}
	if !reported {
		d.deliverNotes()
	}
}

// compactGate holds an automatic compaction to the same rules as the request that it precedes.
func (d *decision) compactGate() {
	if d.Automatic {
		d.mayRequest(d.ticket())
	}
}

// mayRequest reports whether the loop may send a request. If not, the verdict says why.
func (d *decision) mayRequest(t *Ticket) bool {
	d.closeResponse()
	if t.Choice == Typed {
		// There is no call to refuse, and the model needs a request to read what the person typed.
		t.Choice, t.Asked = "", nil
	}
	reasons := d.check(requestRules...)
	d.reviewStop(reasons)
	if d.loop.Stop != nil {
		// A loop that is ending is asked nothing more.
		t.Asked = nil
		reasons = slices.DeleteFunc(reasons, func(r Reason) bool { return d.action(t, r) != Stop })
	}
	if !d.gate(t, reasons) {
		return false
	}
	if stop := d.loop.Stop; stop != nil && stop.Left <= 0 {
		d.stopped()
		return false
	}
	return true
}

// lookAhead gives notes, and begins a wind-down, while a note can still reach the very next request.
func (d *decision) lookAhead() {
	if d.Mode == Observe {
		return
	}
	t := &Ticket{}
	for _, r := range d.check(ruleStop, ruleBudget, ruleDaily, ruleReserve, ruleSessionTokens, ruleRewrites, ruleCompactions, ruleContextNote) {
		switch r.Action = d.action(t, r); {
		case r.Action == Note:
			d.noteOnce(r)
		case d.loop.Stop != nil:
		case r.Action == WindDown || r.Action == Stop && d.Loop != mainLoop:
			d.beginStop(r)
		}
	}
}

func (d *decision) response() {
	loop := d.loop
	loop.Requesting = false
	d.verdict.Wake = len(d.session.Tickets) > 0 && d.session.Billing == ""
	if d.Usage == nil {
		// A request that failed is neither progress nor the lack of it.
		loop.Progress.Open = false
		return
	}
	if d.Continues {
		d.spend()
		return
	}
	d.countRewrite()
	loop.CachedAt, loop.Model = loop.RequestedAt, cmp.Or(loop.Model, d.Model)
	if d.Source.Lacks.RequestGate {
		loop.CachedAt = cmp.Or(d.At, d.now)
	}
	if d.CacheSeconds > 0 {
		loop.CacheSeconds = d.CacheSeconds
	}
	d.resize(d.Usage.Context())
	d.learnBilling()
	d.spend()
	if d.session.Billing == OnPlan {
		for _, w := range d.Windows {
			d.readWindow(w)
		}
	}
	d.shareIfDue()
}

// Pace is how fast a loop spends, as averages that fade.
type Pace struct {
	At       time.Time `json:"at"`
	Requests float64   `json:"requests"`
	Tokens   float64   `json:"tokens"`
	USD      float64   `json:"usd"`
}

// paceMemory is the time over which a pace is averaged.
const paceMemory = time.Minute

// at returns the pace per minute as it stands at a later time.
func (p Pace) at(now time.Time) Pace {
	fade := math.Exp(-now.Sub(p.At).Abs().Seconds() / paceMemory.Seconds())
	return Pace{now, p.Requests * fade, p.Tokens * fade, p.USD * fade}
}

func (p *Pace) add(now time.Time, tokens int64, usd float64) {
	faded := p.at(now)
	*p = Pace{now, faded.Requests + 1, faded.Tokens + float64(tokens), faded.USD + usd}
}
