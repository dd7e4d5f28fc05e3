package guard

import (
	"maps"
	"slices"
	"time"
)

// Tally counts the answers to one rule's questions.
type Tally struct {
	Yeses int `json:"yeses"`
	// Others is the answers that stopped or changed the work.
	Others int `json:"others"`
}

// Add counts a choice, unless no person made it.
func (t *Tally) Add(choice Choice) {
	switch choice {
	case Unanswered, Unavailable:
	case Yes:
		t.Yeses++
	default:
		t.Others++
	}
}

// AlwaysYes reports whether the question has been asked often enough, and never changed anything.
func (t Tally) AlwaysYes() bool { return t.Yeses >= habitYeses && t.Others == 0 }

// Heeded reports whether the question has changed the work at least as often as not.
func (t Tally) Heeded() bool { return t.Others > 0 && t.Others >= t.Yeses }

// HabitualRaises returns the raises that the next dialogs would offer, by setting.
func (p *Pool) HabitualRaises(now time.Time) (raises []Raise) {
	d := decision{pool: p, now: now}
	for _, setting := range slices.Sorted(maps.Keys(p.Habits)) {
		if habit := d.habit(setting); habit.Yeses >= habitYeses {
			raises = append(raises, Raise{setting, habit.Needs})
		}
	}
	return raises
}
