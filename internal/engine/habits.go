package engine

import (
	"time"

	"agent-guard/internal/guard"
)

// HabitualRaises returns the raises that would have spared the questions to which the person keeps saying yes.
func (e *Engine) HabitualRaises() (raises []guard.Raise, err error) {
	err = e.view(func(docs *documents, now time.Time) { raises = docs.Pool().HabitualRaises(now) })
	return raises, err
}
