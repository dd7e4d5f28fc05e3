package engine

import (
	"slices"
	"time"

	"agent-guard/internal/engine/store"
)

// UseStore replaces the engine's store, for the tests that inject faults.
func (e *Engine) UseStore(s store.Store) { e.store = s }

// Spent is what all sessions have cost, the ended ones too.
func (e *Engine) Spent() (usd float64) {
	_ = e.view(func(docs *documents, _ time.Time) {
		for _, id := range slices.Concat(docs.ids(livePrefix), docs.ids(pastPrefix)) {
			usd += docs.Session(id).USD
		}
	})
	return usd
}
