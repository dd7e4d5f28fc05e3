package history

import (
	"time"

	"agent-guard/internal/guard"
)

// Score is how settings fare on a history.
type Score struct {
	// Interruptions counts those outside bursts and the windows that ended in a lock-out.
	Interruptions int `json:"ordinary_interruptions"`
	// Interventions counts all, wherever they fall.
	Interventions int `json:"interventions"`
	BurstsCaught  int `json:"bursts_caught"`
	Stakes

	rules map[string]ruleScore
}

// ruleScore is one rule's part in a Score.
type ruleScore struct {
	interruptions int
	// least is the smallest raise that would spare one of those, if the core knows of any.
	least guard.Raise
	Stakes
}

// minus is what s has more than other.
func (s Score) minus(other Score) Score {
	return Score{
		Interruptions: s.Interruptions - other.Interruptions,
		Interventions: s.Interventions - other.Interventions,
		BurstsCaught:  s.BurstsCaught - other.BurstsCaught,
		Stakes:        Stakes{s.Saved.minus(other.Saved), s.AtStake.minus(other.AtStake)},
	}
}

// scoreOf changes the replay's interventions.
func scoreOf(replay Replay, bursts []Burst, lockOuts []LockOut) Score {
	all := replay.Interventions
	score := Score{Interventions: len(all), Stakes: replay.Stakes, rules: map[string]ruleScore{}}
	for _, burst := range bursts {
		met := burst.Met(all)
		score.BurstsCaught += min(len(met), 1)
		excuse(met)
	}
	for _, l := range lockOuts {
		excuse(During(all, l.At.Add(-shortWindow), l.At))
	}
	// Rules that trip together are one interruption to the person who meets them.
	lastCounted := map[string]time.Time{}
	for _, one := range all {
		rule := score.rules[one.Rule]
		rule.count(one)
		score.rules[one.Rule] = rule
		if one.Interrupts && one.At.Sub(lastCounted[one.Session]) >= episode {
			score.Interruptions++
			lastCounted[one.Session] = one.At
		}
	}
	return score
}

func (r *ruleScore) count(one Intervention) {
	r.add(one.Stakes)
	if !one.Interrupts {
		return
	}
	r.interruptions++
	if r.least.Setting == "" || one.raise.Setting == r.least.Setting && one.raise.To < r.least.To {
		r.least = one.raise
	}
}

// excuse marks interventions as deserved, in place.
func excuse(deserved []Intervention) {
	for i := range deserved {
		deserved[i].Interrupts = false
	}
}
