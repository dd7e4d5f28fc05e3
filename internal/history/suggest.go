package history

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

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
	// keptShare is how much of what a rule saves or puts at stake it must keep, unless the answer is always yes.
	keptShare = 0.5
)

// Answers is what the person has said to the guard's real questions.
type Answers struct {
	ByRule map[string]guard.Tally
	// Habits is the raises that would have spared those which keep getting a yes.
	Habits []guard.Raise
}

// Change is a new value for one setting.
type Change struct {
	Setting string  `json:"setting"`
	From    float64 `json:"from"`
	To      float64 `json:"to"`
	// Rule is the one for whose sake it is made. It is empty for one of Answers.Habits.
	Rule string `json:"rule,omitempty"`
	// Effect is the score with all changes, less that with all but this one.
	Effect Score `json:"effect"`
}

// Kept is a rule that interrupts ordinary work, and is loosened no further.
type Kept struct {
	Rule          string `json:"rule"`
	Interruptions int    `json:"ordinary_interruptions"`
	Stakes
	// Why is a clause.
	Why string `json:"why"`
}

// Suggestion is settings that fit a history.
type Suggestion struct {
	Changes []Change `json:"changes"`
	Kept    []Kept   `json:"kept"`
	// Answers is by rule.
	Answers map[string]guard.Tally `json:"answers"`
	Bursts  int                    `json:"bursts"`
	// Allowed is one interruption for each week of the history.
	Allowed int   `json:"interruptions_allowed"`
	Before  Score `json:"before"`
	After   Score `json:"after"`
}

// search is a suggestion in the making. Its Changes are the best so far, and After is their score.
type search struct {
	Suggestion
	timeline *Timeline
	bursts   []Burst
	resolve  func(config.Layer) *config.Config
	trials   int
}

// Suggest looks for settings that interrupt ordinary work at most once a week, still catch the bursts, and follow the
// person's answers. resolve lays a layer over the settings in force.
func (t *Timeline) Suggest(resolve func(config.Layer) *config.Config, answers Answers) Suggestion {
	s := &search{timeline: t, bursts: t.Bursts(), resolve: resolve}
	s.Suggestion = Suggestion{
		Changes: []Change{}, Kept: []Kept{}, Answers: answers.ByRule, Bursts: len(s.bursts), Allowed: t.weeks(),
	}
	s.Before = s.score(nil)
	s.After = s.Before
	for _, habit := range answers.Habits {
		if s.maySet(habit.Setting) && habit.To > s.value(nil, habit.Setting) && s.value(nil, habit.Setting) > 0 {
			changes := s.with(s.Changes, "", habit.Setting, habit.To)
			s.adopt(changes, s.score(changes))
		}
	}
	stuck := s.loosen()
	for _, rule := range guard.Rules {
		tally := s.Answers[rule.Name]
		if tally.Heeded() || slices.Contains(tightenedRules, rule.Name) && !tally.AlwaysYes() {
			s.tighten(rule.Name)
		}
	}
	s.measureChanges()
	for _, name := range slices.Sorted(maps.Keys(stuck)) {
		if rule := s.After.rules[name]; rule.interruptions > 0 {
			s.Kept = append(s.Kept, Kept{name, rule.interruptions, rule.Stakes, stuck[name]})
		}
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

func (s *search) adopt(changes []Change, score Score) {
	s.Changes = changes
	s.After = score
}

// loosen raises limits for as long as one is in the way. It returns why each rule that is left can go no higher.
func (s *search) loosen() map[string]string {
	stuck := map[string]string{}
	for s.trials < trialsLimit {
		rule := s.mostInTheWay(stuck)
		if rule == "" {
			break
		}
		if obstacle := s.raise(rule); obstacle != "" {
			stuck[rule] = obstacle
		}
	}
	return stuck
}

// mostInTheWay chooses a rule that interrupts and is not stuck: one that always gets a yes or, while there are too many
// interruptions, the one that makes most. It returns "" if there is none.
func (s *search) mostInTheWay(stuck map[string]string) (worst string) {
	rules := s.After.rules
	for _, rule := range slices.Sorted(maps.Keys(rules)) {
		switch {
		case stuck[rule] != "", rules[rule].interruptions == 0:
		case s.Answers[rule].AlwaysYes():
			return rule
		case s.After.Interruptions > s.Allowed && rules[rule].interruptions > rules[worst].interruptions:
			worst = rule
		}
	}
	return worst
}

// raise adopts the next higher limit under which the rule interrupts less, or else says what speaks against one.
func (s *search) raise(rule string) (obstacle string) {
	if s.Answers[rule].Heeded() {
		return "your answers to it have changed the work"
	}
	changes, score := s.Changes, s.After
	for range stepsUp {
		least := score.rules[rule].least
		setting := cmp.Or(least.Setting, settingOf(rule))
		if !s.maySet(setting) || isShareOfPlan(setting) {
			return cmp.Or(obstacle, "no setting in your file would spare it")
		}
		changes = s.with(changes, rule, setting, max(least.To, scaled(s.value(changes, setting), stepFactor)))
		score = s.score(changes)
		switch {
		case score.BurstsCaught < s.After.BurstsCaught:
			// A further step may catch it again, as a yes then covers less.
			obstacle = "a higher limit would miss a burst"
		case s.givesUpTooMuch(score):
			return "a higher limit would give up too much"
		case score.rules[rule].interruptions < s.After.rules[rule].interruptions:
			s.adopt(changes, score)
			return ""
		}
	}
	return cmp.Or(obstacle, "a somewhat higher limit would spare nothing")
}

// givesUpTooMuch reports whether a rule has lost most of its worth. What only passes to another rule is not lost.
func (s *search) givesUpTooMuch(score Score) bool {
	lost := s.Before.Both().minus(score.Both())
	for name, before := range s.Before.rules {
		had := before.Both()
		gone := had.minus(score.rules[name].Both())
		inUSD := min(gone.USD, lost.USD) > max((1-keptShare)*had.USD, burstUSD)
		inTokens := float64(min(gone.Unpriced, lost.Unpriced)) > (1-keptShare)*float64(had.Unpriced)
		if (inUSD || inTokens) && !s.Answers[name].AlwaysYes() {
			return true
		}
	}
	return false
}

// tighten lowers a rule's limit while ordinary work can bear it, and adopts each step that catches more
// and is worth it.
func (s *search) tighten(rule string) {
	setting := settingOf(rule)
	isRaised := slices.ContainsFunc(s.Changes, func(c Change) bool { return c.Setting == setting })
	if !s.maySet(setting) || isRaised {
		return
	}
	changes, caught := s.Changes, s.After.BurstsCaught
	for range stepsDown {
		value := s.value(changes, setting)
		lower := scaled(value, 1/stepFactor)
		if caught == s.Bursts || value == 0 || lower < s.floorOf(setting) {
			return
		}
		changes = s.with(changes, rule, setting, lower)
		score := s.score(changes)
		if score.Interruptions > max(s.Allowed, s.After.Interruptions) {
			return
		}
		isWorthIt := score.minus(s.After).Both().USD >= leastUSD || s.Answers[rule].Heeded()
		if score.BurstsCaught > caught && isWorthIt {
			s.adopt(changes, score)
		}
		caught = max(caught, score.BurstsCaught)
	}
}

// floorOf is the least value that makes sense for a setting: as many agents must be able to start as may run at once.
func (s *search) floorOf(setting string) float64 {
	if setting == settingOf("starts") {
		return s.value(s.Changes, settingOf("concurrency"))
	}
	return 0
}

// measureChanges finds each change's effect, and takes out those that the others have made needless.
func (s *search) measureChanges() {
	for i := 0; i < len(s.Changes); i++ {
		others := slices.Delete(slices.Clone(s.Changes), i, i+1)
		without := s.score(others)
		effect := s.After.minus(without)
		s.Changes[i].Effect = effect
		rule := s.Changes[i].Rule
		sparesNothing := without.rules[rule].interruptions <= s.After.rules[rule].interruptions
		if rule != "" && sparesNothing && effect.Interruptions >= 0 && effect.BurstsCaught <= 0 {
			s.adopt(others, without)
			s.measureChanges()
			return
		}
	}
}

// maySet reports whether a value in the user's file would hold.
func (s *search) maySet(setting string) bool {
	return config.Index(setting) >= 0 && !s.resolve(config.Layer{}).Outranked[setting]
}

func (s *search) value(changes []Change, setting string) float64 {
	value, _ := strconv.ParseFloat(s.resolve(layerOf(changes)).Values[config.Index(setting)].Value, 64)
	return value
}

// with returns a copy of the changes in which the setting has that value.
func (s *search) with(changes []Change, rule, setting string, to float64) []Change {
	others := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Setting == setting })
	return append(others, Change{Setting: setting, From: s.value(nil, setting), To: to, Rule: rule})
}

// scaled multiplies a value, to two digits.
func scaled(value, factor float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(max(1, math.Ceil(value*factor)), 'g', 2, 64), 64)
	return rounded
}

// isShareOfPlan tells a setting that guards against a lock-out, whatever the history.
func isShareOfPlan(setting string) bool { return strings.HasSuffix(setting, "_PERCENT") }

// settingOf names the setting that may be scaled to move a rule's limit, or returns "".
func settingOf(rule string) string {
	if setting := guard.RuleNamed(rule).Setting; !isShareOfPlan(setting) {
		return setting
	}
	return ""
}

func layerOf(changes []Change) config.Layer {
	layer := config.Layer{Source: "suggestion", Values: map[string]string{}, IsOwnFile: true}
	for _, c := range changes {
		layer.Values[c.Setting] = config.AsText(c.To)
	}
	return layer
}

// score replays the history with the changes.
func (s *search) score(changes []Change) Score {
	s.trials++
	replay := s.timeline.replay(s.resolve(layerOf(changes)), guard.Decider{FindsRaises: true})
	return scoreOf(replay, s.bursts, s.timeline.LockOuts)
}
