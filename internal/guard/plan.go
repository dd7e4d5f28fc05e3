package guard

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/words"
)

// Plan is what is known of the plan that one account's sessions share.
type Plan struct {
	Harness string `json:"harness"`
	// Seen is when a window was last read.
	Seen     time.Time  `json:"seen"`
	Readings []*Reading `json:"readings,omitempty"`
	// LockedUntil keeps one lock-out from being journalled by every loop that meets it.
	LockedUntil time.Time   `json:"locked_until,omitzero"`
	Attribution Attribution `json:"shares,omitzero"`
	// Rates is by the kind of window. They outlast its resets.
	Rates map[string]*Rate `json:"rates,omitempty"`
	// Daily is the points of the weekly window that unattended sessions have taken.
	Daily   Series  `json:"daily,omitempty"`
	Stretch Stretch `json:"stretch,omitzero"`
	// HiddenKey is set for an account that pays in money, which may have no plan at all.
	HiddenKey HiddenKey `json:"hidden_key,omitzero"`
}

const (
	// planMemory is how long after its last reading an account is still taken to have a plan.
	planMemory = 7 * day
	// plansKept bounds the accounts that are remembered. Throwaway configuration folders each count as one.
	plansKept = 32

	// windowFact is the fact of the rules about a window that is filling.
	windowFact = "the %s window is %s%% full%s"
)

// plan returns the session's plan. Making a new one forgets those that no longer matter.
func (d *decision) plan() *Plan {
	account := d.session.Account
	if plan := d.pool.Plans[account]; plan != nil {
		return plan
	}
	maps.DeleteFunc(d.pool.Plans, func(_ string, plan *Plan) bool { return plan.isStale(d.now) })
	for len(d.pool.Plans) >= plansKept {
		delete(d.pool.Plans, d.pool.emptiestPlan(d.now))
	}
	put(&d.pool.Plans, account, &Plan{Harness: d.session.Harness})
	return d.pool.Plans[account]
}

// emptiestPlan returns the account that is furthest from any limit, and of those the one that was read longest ago.
func (p *Pool) emptiestPlan(now time.Time) string {
	return slices.MinFunc(slices.Sorted(maps.Keys(p.Plans)), func(a, b string) int {
		byFullness := cmp.Compare(p.Plans[a].fullness(now), p.Plans[b].fullness(now))
		return cmp.Or(byFullness, p.Plans[a].Seen.Compare(p.Plans[b].Seen))
	})
}

func (p *Plan) fullness(now time.Time) float64 {
	if readings := current(p.Readings, now); len(readings) > 0 {
		return readings[0].Percent
	}
	return 0
}

func (p *Plan) isStale(now time.Time) bool {
	inUse := within(p.Seen, now, planMemory) || within(p.HiddenKey.At, now, planMemory)
	return !inUse && now.After(p.LockedUntil) && len(current(p.Readings, now)) == 0
}

// readings returns the session's plan windows that have not reset, the fullest first.
func (d *decision) readings() []*Reading {
	if d.session.Billing != OnPlan {
		return nil
	}
	return current(d.accountReadings(), d.now)
}

// accountReadings returns the readings of the session's account, however the session is billed. It leaves out the
// windows of other models than the event's.
func (d *decision) accountReadings() []*Reading {
	all := d.pool.readings(d.session.Account, d.session.Harness)
	holdsAnother := func(r *Reading) bool {
		return r.Model != "" && !strings.EqualFold(r.Model, cmp.Or(d.event.Model, d.loopModel()))
	}
	if !slices.ContainsFunc(all, holdsAnother) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), holdsAnother)
}

// loopModel is empty while an event is still arriving.
func (d *decision) loopModel() string {
	if d.loop == nil {
		return ""
	}
	return d.loop.Model
}

// current returns the readings of windows that have not reset, the fullest first.
func current(readings []*Reading, now time.Time) []*Reading {
	all := slices.DeleteFunc(slices.Clone(readings), func(r *Reading) bool { return !now.Before(r.ends()) })
	slices.SortFunc(all, func(a, b *Reading) int {
		return cmp.Or(cmp.Compare(b.Percent, a.Percent), cmp.Compare(a.Kind, b.Kind))
	})
	return all
}

// windowTripped is a reason with the figures of windowFact. An answer to it lasts until that window resets.
func (d *decision) windowTripped(rule string, r *Reading) *Reason {
	resets := ""
	if !r.ResetsAt.IsZero() {
		resets = " and resets at " + words.Clock(r.ResetsAt, d.now)
	}
	reason := tripped(WindowName(r.Kind), words.Number(r.Percent), resets)
	reason.window = r.Window
	reason.cover = cover{Condition: rule + ":" + r.Kind, Until: r.ends()}
	return reason
}

func atDenyPercent(p *Policy) []any {
	return []any{WindowName(FiveHour), words.Number(p.LimitDenyPercent), ""}
}

// lockOut journals a spent window once, and lets the next prompt through whatever its size.
func (d *decision) lockOut() {
	d.session.LockedOut = true
	plan := d.plan()
	if d.now.Before(plan.LockedUntil) {
		return
	}
	locked := &Reading{At: d.now}
	if known := current(d.accountReadings(), d.now); len(known) > 0 {
		locked = known[0]
	}
	for _, w := range d.event.Windows {
		if w.Percent >= locked.Percent {
			locked = &Reading{Window: w, At: d.now}
		}
	}
	plan.LockedUntil = locked.ends()
	d.record(WhatLockOut, Reason{window: locked.Window})
}
