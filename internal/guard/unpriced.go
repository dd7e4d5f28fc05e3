package guard

import (
	"cmp"
	"fmt"
	"slices"
)

// Unpriced is the unattended work on models that have no price. Tokens stand in for its dollars.
type Unpriced struct {
	Tokens Series `json:"tokens,omitempty"`
	// Models is the latest such models, by the names in their requests.
	Models []string `json:"models,omitempty"`
}

// UnpricedNotice is the news for a session's person that one of its models has no price.
type UnpricedNotice struct {
	Model string `json:"model,omitempty"`
	Told  bool   `json:"told,omitempty"`
}

const (
	// budgetsPerDay is the daily limit on tokens without a price, in units of BUDGET_TOKENS.
	budgetsPerDay = 3
	// unpricedModelsKept bounds Unpriced.Models.
	unpricedModelsKept = 16
)

func (p *Policy) dailyTokens() int64 { return budgetsPerDay * p.BudgetTokens }

// spendUnpriced counts the tokens of a response that has no price.
func (d *decision) spendUnpriced(tokens int64) {
	s := d.session
	d.root.Budget.Tokens += tokens
	// A harness that gives its total can price the next response.
	if d.hasOwnFigure() || tokens == 0 {
		return
	}
	if s.Unpriced.Model == "" {
		s.Unpriced.Model = cmp.Or(d.event.Model, d.loop.Model, "unnamed")
		d.record(WhatUnpriced, Reason{Rule: ruleBudget})
	}
	if s.watched() {
		return
	}
	s.Batch.UnpricedTokens += tokens
	models := d.pool.Unpriced.Models
	if !slices.Contains(models, d.loop.Model) {
		d.pool.Unpriced.Models = appendLatest(models, d.loop.Model, unpricedModelsKept)
	}
}

// notePriced forgets that the loop's model had no price.
func (d *decision) notePriced() {
	unpriced := &d.pool.Unpriced
	unpriced.Models = slices.DeleteFunc(unpriced.Models, func(model string) bool { return model == d.loop.Model })
}

// expectsUnpriced reports whether the loop's next request goes to a model that has no price.
func (d *decision) expectsUnpriced() bool {
	model := cmp.Or(d.event.Model, d.loop.Model)
	isUnknown := model == "" && d.loop.Requests == 0
	return !isUnknown && !d.event.Price.Known && slices.Contains(d.pool.Unpriced.Models, model)
}

// tellOfUnpricedModel tells the person once in a session, as soon as a notice can be shown.
func (d *decision) tellOfUnpricedModel() {
	notice := &d.session.Unpriced
	if notice.Model == "" || notice.Told || !d.showsNotices() {
		return
	}
	notice.Told = true
	text := fmt.Sprintf("the model %q has no price, so limits in dollars do not count its work.", notice.Model)
	if d.policy.BudgetTokens > 0 {
		text += " Limits in tokens do."
	}
	// A model reads what a child process prints.
	if d.session.Lineage.Depth == 0 {
		text += " You can give it a price under [prices] in the guard's config.toml."
	}
	d.notify(text)
}
