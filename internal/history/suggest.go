package history

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
)

// tightenedRules is the rules that are tried lower, to catch a burst that the settings miss.
var tightenedRules = []string{"agent-tokens", "starts", "budget", "heavy-tools"}

const (
	// stepFactor is by how much a setting is multiplied or divided from one trial to the next.
	stepFactor = 1.5
	// stepsUp and stepsDown are how many steps in a row are tried on one setting.
	stepsUp   = 3
	stepsDown = 4
	// trialsLimit bounds the replays that loosening may take.
	trialsLimit = 40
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

// search is a suggestion in the making. Its Settings are the best so far, and After is their score.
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
	s.Suggestion = Suggestion{Settings: map[string]float64{}, Bursts: len(s.bursts), Allowed: t.weeks()}
	s.Before = s.score(s.Settings)
	s.After = s.Before
	s.loosen()
	for _, rule := range tightenedRules {
		s.tighten(rule)
	}
	return s.Suggestion
}

// weeks is how many the history spans, and at least 1.
func (h *History) weeks() int {
	if len(h.Spends) == 0 {
		return 1
	}
	span := h.Spends[len(h.Spends)-1].At - h.Spends[0].At
	return max(1, int(math.Round(float64(span)/float64(week.Milliseconds()))))
}

func (s *search) adopt(settings map[string]float64, score Score) {
	s.Settings = settings
	s.After = score
}

// loosen raises the limit of the rule that interrupts most, for as long as that loses no burst.
func (s *search) loosen() {
	stuck := map[string]bool{}
	for s.After.Interruptions > s.Allowed && s.trials < trialsLimit {
		rule := s.mostInterrupting(stuck)
		if rule == "" {
			return
		}
		stuck[rule] = !s.raise(rule)
	}
}

// mostInterrupting chooses among the rules that have a setting and are not stuck. It returns "" if none interrupts.
func (s *search) mostInterrupting(stuck map[string]bool) (worst string) {
	counts := s.After.byRule
	for _, rule := range slices.Sorted(maps.Keys(counts)) {
		if !stuck[rule] && settingOf(rule) != "" && counts[rule] > counts[worst] {
			worst = rule
		}
	}
	return worst
}

// raise adopts the next higher limit that loses no burst, and reports whether there is one. A burst that one step
// loses, a further one may catch again, as a yes then covers less.
func (s *search) raise(rule string) bool {
	settings := s.Settings
	for range stepsUp {
		settings = s.scaled(settings, rule, stepFactor)
		if score := s.score(settings); score.BurstsCaught >= s.After.BurstsCaught {
			s.adopt(settings, score)
			return true
		}
	}
	return false
}

// tighten lowers a rule's limit while ordinary work can bear it, and adopts each step that catches more.
func (s *search) tighten(rule string) {
	settings := s.Settings
	for range stepsDown {
		if s.After.BurstsCaught == s.Bursts {
			return
		}
		settings = s.scaled(settings, rule, 1/stepFactor)
		score := s.score(settings)
		if score.Interruptions > max(s.Allowed, s.After.Interruptions) {
			return
		}
		if score.BurstsCaught > s.After.BurstsCaught {
			s.adopt(settings, score)
		}
	}
}

// scaled returns a copy of the settings in which the rule's own is multiplied, to two digits.
func (s *search) scaled(settings map[string]float64, rule string, factor float64) map[string]float64 {
	name := settingOf(rule)
	inForce := s.resolve(layerOf(settings)).Values[config.Index(name)]
	value, _ := strconv.ParseFloat(inForce.Value, 64)
	settings = maps.Clone(settings)
	if value > 0 || factor > 1 {
		rounded := strconv.FormatFloat(max(1, math.Ceil(value*factor)), 'g', 2, 64)
		settings[name], _ = strconv.ParseFloat(rounded, 64)
	}
	return settings
}

// settingOf names the setting that may be scaled to move a rule's limit, or returns "". A share of a plan may not: it
// guards against a lock-out, whatever the history.
func settingOf(rule string) string {
	setting := guard.RuleNamed(rule).Setting
	if strings.HasSuffix(setting, "_PERCENT") {
		return ""
	}
	return setting
}

func layerOf(settings map[string]float64) config.Layer {
	layer := config.Layer{Source: "suggestion", Values: map[string]string{}}
	for name, value := range settings {
		layer.Values[name] = config.AsText(value)
	}
	return layer
}

// score replays the history under the settings.
func (s *search) score(settings map[string]float64) Score {
	s.trials++
	all := s.timeline.Replay(s.resolve(layerOf(settings))).Interventions
	score := Score{byRule: map[string]int{}}
	for _, burst := range s.bursts {
		met := burst.Met(all)
		score.BurstsCaught += min(len(met), 1)
		excuse(met)
	}
	for _, l := range s.timeline.LockOuts {
		excuse(During(all, l.At.Add(-shortWindow), l.At))
	}
	// Rules that trip together are one interruption to the person who meets them.
	lastCounted := map[string]time.Time{}
	for _, one := range all {
		if !one.Interrupts {
			continue
		}
		score.byRule[one.Rule]++
		if one.At.Sub(lastCounted[one.Session]) >= episode {
			score.Interruptions++
			lastCounted[one.Session] = one.At
		}
	}
	return score
}

// excuse marks interventions as deserved, in place.
func excuse(deserved []Intervention) {
	for i := range deserved {
		deserved[i].Interrupts = false
	}
}
