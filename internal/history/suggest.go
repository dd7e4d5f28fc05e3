package history

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"agent-guard/internal/config"
)

// dials names the setting that moves each rule.
var dials = map[string]string{
	"concurrency": "AGENT_MAX", "starts": "ROLLING_MAX", "agent-tokens": "AGENT_TOKENS_MAX", "depth": "DEPTH_MAX",
	"session-starts": "SESSION_AGENTS_MAX", "session-tokens": "SESSION_TOKENS_MAX", "fuse": "FUSE_MAX",
	"context": "CONTEXT_HARD", "heavy-tools": "TOOL_CONTEXT", "dormant": "DORMANT_CONTEXT", "retry": "TOOL_FAILURE_MAX",
	"refusals": "REFUSALS_MAX", "stall": "STALL_MAX", "budget": "BUDGET_USD", "daily": "DAILY_USD",
	"cache-rewrites": "REWRITES_MAX", "compactions": "COMPACTIONS_MAX",
}

// tighteners is the rules that are tried lower, to catch a burst that the settings miss.
var tighteners = []string{"agent-tokens", "starts", "budget", "heavy-tools"}

const (
	turn       = 1.5
	trialsMost = 40
)

// Score is how settings fare on a history.
type Score struct {
	// Interruptions counts those outside bursts and the windows that ended in a lock-out.
	Interruptions int `json:"ordinary_interruptions"`
	BurstsCaught  int `json:"bursts_caught"`

	byRule map[string]int
}

// Suggestion is settings that fit a history.
type Suggestion struct {
	// Settings is what to change, by name.
	Settings map[string]float64 `json:"settings"`
	Bursts   int                `json:"bursts"`
	// Allowed is one interruption for each week of the history.
	Allowed int   `json:"interruptions_allowed"`
	Before  Score `json:"before"`
	After   Score `json:"after"`
}

type search struct {
	Suggestion
	timeline *Timeline
	bursts   []Burst
	resolve  func(config.Layer) *config.Config
	trials   int
}

// Suggest looks for settings that interrupt ordinary work at most once a week and still catch the bursts.
// resolve lays a layer over the settings in force.
func (t *Timeline) Suggest(resolve func(config.Layer) *config.Config) Suggestion {
	s := &search{timeline: t, bursts: t.Bursts(), resolve: resolve}
	s.Settings, s.Bursts, s.Allowed = map[string]float64{}, len(s.bursts), 1
	if n := len(t.Spends); n > 0 {
		s.Allowed = max(1, int(math.Round(float64(t.Spends[n-1].At-t.Spends[0].At)/float64((7*24*time.Hour).Milliseconds()))))
	}
	s.Before = s.score(s.Settings)
	s.After = s.Before
	s.loosen()
	for _, rule := range tighteners {
		s.tighten(rule)
	}
	return s.Suggestion
}

// loosen turns up the rule that interrupts most, for as long as that loses no burst.
func (s *search) loosen() {
	settled := map[string]bool{}
	for s.After.Interruptions > s.Allowed && s.trials < trialsMost {
		worst := ""
		for _, rule := range slices.Sorted(maps.Keys(s.After.byRule)) {
			if !settled[rule] && dials[rule] != "" && s.After.byRule[rule] > s.After.byRule[worst] {
				worst = rule
			}
		}
		if worst == "" {
			return
		}
		// A burst that one turn loses, a further one may catch again, as a yes then covers less.
		settings := s.Settings
		settled[worst] = true
		for turns := 0; settled[worst] && turns < 3; turns++ {
			settings = s.turned(settings, worst, turn)
			if score := s.score(settings); score.BurstsCaught >= s.After.BurstsCaught {
				s.Settings, s.After, settled[worst] = settings, score, false
			}
		}
	}
}

// tighten turns a rule down while ordinary work can bear it, and keeps each turn that catches more.
func (s *search) tighten(rule string) {
	settings := s.Settings
	for range 4 {
		if s.After.BurstsCaught == s.Bursts {
			return
		}
		settings = s.turned(settings, rule, 1/turn)
		score := s.score(settings)
		if score.Interruptions > max(s.Allowed, s.After.Interruptions) {
			return
		} else if score.BurstsCaught > s.After.BurstsCaught {
			s.Settings, s.After = settings, score
		}
	}
}

// turned returns the settings with a rule's own multiplied, to two digits.
func (s *search) turned(settings map[string]float64, rule string, factor float64) map[string]float64 {
	name := dials[rule]
	value, _ := strconv.ParseFloat(s.resolve(layerOf(settings)).Values[config.Index(name)].Value, 64)
	settings = maps.Clone(settings)
	if value > 0 || factor > 1 {
		settings[name], _ = strconv.ParseFloat(strconv.FormatFloat(max(1, math.Ceil(value*factor)), 'g', 2, 64), 64)
	}
	return settings
}

func layerOf(settings map[string]float64) config.Layer {
	layer := config.Layer{Source: "suggestion", Values: map[string]string{}}
	for name, value := range settings {
		layer.Values[name] = config.AsText(value)
	}
	return layer
}

func (s *search) score(settings map[string]float64) Score {
	s.trials++
	all := s.timeline.Replay(s.resolve(layerOf(settings))).Interventions
	score := Score{byRule: map[string]int{}}
	excuse := func(met []Intervention) {
		for i := range met {
			met[i].Interrupts = false
		}
	}
	for _, burst := range s.bursts {
		met := burst.Met(all)
		score.BurstsCaught += min(len(met), 1)
		excuse(met)
	}
	for _, l := range s.timeline.LockOuts {
		excuse(During(all, l.At.Add(-5*time.Hour), l.At))
	}
	// Rules that trip together are one interruption to the person who meets them.
	last := map[string]time.Time{}
	for _, one := range all {
		if one.Interrupts {
			if score.byRule[one.Rule]++; one.At.Sub(last[one.Session]) >= episode {
				score.Interruptions, last[one.Session] = score.Interruptions+1, one.At
			}
		}
	}
	return score
}
