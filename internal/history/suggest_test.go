package history

import (
	"fmt"
	"testing"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
)

func TestSuggestionsScaleRealSettingsAndNoShareOfAPlan(t *testing.T) {
	for _, rule := range guard.Rules {
		if setting := settingOf(rule.Name); setting != "" && config.Index(setting) < 0 {
			t.Errorf("%s names %s, which is no setting", rule.Name, setting)
		}
	}
	for _, rule := range tightenedRules {
		if settingOf(rule) == "" {
			t.Errorf("%s has no setting to lower", rule)
		}
	}
	for _, rule := range []string{"plan", "plan-full", "burn", "reserve"} {
		if setting := settingOf(rule); setting != "" {
			t.Errorf("%s would be scaled through %s", rule, setting)
		}
	}
}

// coldDay is a day with six cold resumes that each write $2.20.
func coldDay() *Timeline {
	l := logOf("claude-code", "s")
	for i := range 7 {
		l.resumeCold(time.Duration(3*i)*time.Hour, 440_000)
	}
	return historyOf(l).Timeline()
}

func TestASuggestionKeepsTheOneRuleThatHelpsAndSaysWhatItIsWorth(t *testing.T) {
	s := coldDay().Suggest(resolver(), Answers{})
	expect(t, "changes", s.Changes, "[]")
	kept := s.Kept[0]
	expect(t, "kept", fmt.Sprintf("%s %d %.2f", kept.Rule, kept.Interruptions, kept.AtStake.USD), "dormant 6 13.20")
}

func TestASuggestionFollowsTheAnswers(t *testing.T) {
	suggest := func(tally guard.Tally, habits ...guard.Raise) Suggestion {
		return coldDay().Suggest(resolver(), Answers{map[string]guard.Tally{"dormant": tally}, habits})
	}
	first := func(s Suggestion) string {
		c := s.Changes[0]
		return fmt.Sprint(len(s.Changes), " ", c.Setting, " ", c.To, c.Effect.Interruptions, c.Effect.AtStake.Loss().USD)
	}
	expect(t, "always yes", first(suggest(guard.Tally{Yeses: 3})), "1 DORMANT_USD 3 -6 13.2")
	habit := guard.Raise{Setting: "DORMANT_USD", To: 8}
	expect(t, "a habit", first(suggest(guard.Tally{Yeses: 3, Others: 1}, habit)), "1 DORMANT_USD 8 -6 13.2")
	expect(t, "too few yeses", suggest(guard.Tally{Yeses: 2}).Changes, "[]")
	expect(t, "a no", suggest(guard.Tally{Others: 1}).Kept[0].Why, "your answers to it have changed the work")
}

// calmThen is eight cheap turns, an hour apart, and the prompt of a ninth.
func calmThen() (l *Log, ninth time.Duration) {
	l = logOf("claude-code", "s")
	for i := range 8 {
		l.prompt(time.Duration(i)*time.Hour, guard.FromPerson)
		l.respond(time.Duration(i)*time.Hour, anOpus, guard.Usage{Output: 5000})
	}
	l.prompt(8*time.Hour, guard.FromPerson)
	return l, 8 * time.Hour
}

func TestALimitIsTightenedOnlyForARealGain(t *testing.T) {
	suggest := func(burstUSD int) Suggestion {
		l, ninth := calmThen()
		l.work(ninth, anOpus, burstUSD)
		return historyOf(l).Timeline().Suggest(resolver(), Answers{})
	}
	expect(t, "a burst that is caught as it ends", suggest(22).Changes, "[]")
	c := suggest(28).Changes[0]
	expect(t, "a burst with $8 to go", fmt.Sprint(c.Setting, " ", c.To, c.Effect.Interventions), "BUDGET_USD 20 1")
}

func TestAsManyAgentsMayStartAsMayRunAtOnce(t *testing.T) {
	suggest := func(atOnce string) []Change {
		l, ninth := calmThen()
		logs := []*Log{l}
		for i := range 4 {
			agent := logOf("claude-code", "s")
			agent.Agent = fmt.Sprint("agent", i)
			agent.work(ninth+time.Duration(2*i)*time.Minute, anOpus, 1+6*(i/3))
			logs = append(logs, agent)
		}
		return historyOf(logs...).Timeline().Suggest(resolver("AGENT_MAX="+atOnce, "BUDGET_USD=0"), Answers{}).Changes
	}
	expect(t, "four at once", suggest("4"), "[]")
	c := suggest("3")[0]
	expect(t, "three at once", fmt.Sprint(c.Setting, " ", c.To), "ROLLING_MAX 3")
}

func TestASuggestionLeavesWhatOutranksTheUsersFile(t *testing.T) {
	environment := config.Layer{Source: config.FromEnvironment, Values: map[string]string{"DORMANT_USD": "2"}}
	resolve := func(top config.Layer) *config.Config { return config.Resolve(environment, top) }
	s := coldDay().Suggest(resolve, Answers{Habits: []guard.Raise{{Setting: "DORMANT_USD", To: 8}}})
	expect(t, "changes", s.Changes, "[]")
}
