package guard

import (
	"slices"
	"time"
)

// spendLimit is the kind of window that a gateway reports. It limits money, and so is no plan.
const spendLimit = "spend_limit"

// HiddenKey is the latest work that was billed in money although its process showed no API key. The key may be in a
// helper, a custom provider's variable or a cloud account.
type HiddenKey struct {
	Model string    `json:"model,omitempty"`
	At    time.Time `json:"at,omitzero"`
}

// planWindows returns the windows of a plan that the response reports.
func (d *decision) planWindows() []Window {
	isSpendLimit := func(w Window) bool { return w.Kind == spendLimit }
	if !slices.ContainsFunc(d.event.Windows, isSpendLimit) {
		return d.event.Windows
	}
	return slices.DeleteFunc(slices.Clone(d.event.Windows), isSpendLimit)
}

// learnBilling judges from a successful response how the session is billed now.
func (d *decision) learnBilling() {
	s := d.session
	s.LockedOut = false
	hasWindows := len(d.planWindows()) > 0
	// A transcript may tell the windows only after their response, so there a response without them says nothing new.
	windowsMayFollow := d.lacks().RequestGate && s.Billing != ""
	switch {
	case hasWindows && d.succeededWhenFull():
		s.Billing = Overage
	case hasWindows:
		s.Billing = OnPlan
	case !windowsMayFollow:
		s.Billing = Metered
	}
}

// succeededWhenFull reports whether the request was served by a window that was already known to be full.
func (d *decision) succeededWhenFull() bool {
	for _, known := range current(d.accountReadings(), d.now) {
		wasFull := known.Percent >= 100 && !d.loop.RequestedAt.Before(known.At)
		isFull := func(w Window) bool { return w.Kind == known.Kind && w.Percent >= 100 }
		if wasFull && slices.ContainsFunc(d.event.Windows, isFull) {
			return true
		}
	}
	return false
}

// reviewBilling keeps a session on a plan in step with its account. One that is stopped for its overage would never
// get the response that says that the plan pays again.
func (d *decision) reviewBilling() {
	s := d.session
	isFull := func(r *Reading) bool { return r.Percent >= 100 && d.now.Before(r.ends()) }
	switch {
	case s.Billing != OnPlan && s.Billing != Overage:
	case d.stretchIsMetered():
		s.Billing = Overage
	case s.Billing == Overage && !slices.ContainsFunc(d.accountReadings(), isFull):
		s.Billing = OnPlan
	}
}

// noteHiddenKey remembers, for the session and its account, whether a response that cost usd showed a hidden key.
func (d *decision) noteHiddenKey(usd float64) {
	s := d.session
	if s.Billing != Metered || d.event.Source.HasAPIKey {
		s.HiddenKey = HiddenKey{}
		return
	}
	isKnown := s.HiddenKey.Model == d.loop.Model && within(s.HiddenKey.At, d.now, time.Hour)
	if usd > 0 && !isKnown && !d.inAgent() {
		s.HiddenKey = HiddenKey{d.loop.Model, d.now}
		d.plan().HiddenKey = s.HiddenKey
	}
}

// expectedBilling is how the session's next request will be billed. Before its first response that is a forecast,
// so that a limit which is spent holds back the first request too.
func (d *decision) expectedBilling() Billing {
	s := d.session
	plan := d.pool.Plans[s.Account]
	switch {
	case s.Billing != "":
		return s.Billing
	case d.event.Source.HasAPIKey, d.fits(s.HiddenKey):
		return Metered
	case d.stretchIsMetered():
		return Overage
	// An account that has a plan as well could be using either.
	case plan != nil && d.fits(plan.HiddenKey) && !within(plan.Seen, d.now, planMemory):
		return Metered
	}
	return OnPlan
}

// fits reports whether the next request is like the work that showed a hidden key. Another model may be a free one.
func (d *decision) fits(key HiddenKey) bool {
	return within(key.At, d.now, planMemory) && (d.event.Model == "" || d.event.Model == key.Model)
}
