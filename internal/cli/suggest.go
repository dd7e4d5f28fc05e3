package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
	"agent-guard/internal/history"
	"agent-guard/internal/words"
)

// answerDays is how far back the journal's answers count.
const answerDays = 90

func runSuggest(
	cmd *cli.Command, t *history.Timeline, resolve func(config.Layer) *config.Config, tried config.Layer,
) error {
	if len(t.Spends) == 0 {
		return fmt.Errorf("there is no history to fit limits to in %s", strings.Join(t.Roots, ", "))
	}
	answers, err := readAnswers(resolve(config.Layer{}))
	if err != nil {
		return fmt.Errorf("reading your answers: %w", err)
	}
	suggestion := t.Suggest(resolve, answers)
	return show(cmd, suggestion, func(p *page) { writeSuggestion(p, suggestion, tried) })
}

// readAnswers leaves the state alone where the journal has no answer, so that a replay makes no file.
func readAnswers(settings *config.Config) (history.Answers, error) {
	answers := history.Answers{ByRule: map[string]guard.Tally{}}
	e, err := openEngine(settings)
	if err != nil {
		return answers, err
	}
	_, err = e.Journal().Read(time.Now().AddDate(0, 0, -answerDays), func(record guard.Record) {
		if record.What == guard.WhatAnswer {
			tally := answers.ByRule[record.Rule]
			tally.Add(guard.Choice(record.Detail))
			answers.ByRule[record.Rule] = tally
		}
	})
	if err == nil && len(answers.ByRule) > 0 {
		answers.Habits, err = e.HabitualRaises()
	}
	return answers, err
}

// writeSuggestion prints a script for a shell: comments, and a command for each change.
func writeSuggestion(p *page, s history.Suggestion, tried config.Layer) {
	p.wrap("# ", "With your settings, "+scoreText(s.Before, s.Bursts))
	if len(s.Changes) > 0 {
		p.wrap("# ", "With those below, "+scoreText(s.After, s.Bursts))
	}
	if s.After.Interruptions > s.Allowed {
		p.wrap("# ", fmt.Sprintf("The aim is once a week, which is %s in this history.", timesText(s.Allowed)))
	} else if len(s.Changes) == 0 {
		p.wrap("# ", "That is at most once a week, and no change was found that does better.")
	}
	for _, rule := range slices.Sorted(maps.Keys(s.Answers)) {
		if t := s.Answers[rule]; t != (guard.Tally{}) {
			questions := words.Count(t.Yeses+t.Others, "question", "questions")
			p.wrap("# ", fmt.Sprintf("You said yes to %d of %s by %s.", t.Yeses, questions, rule))
		}
	}
	for _, v := range config.Resolve(tried).Changed() {
		if !slices.ContainsFunc(s.Changes, func(c history.Change) bool { return c.Setting == v.Name }) {
			p.line("")
			p.line("# As given with --set.")
			p.line("%s", setCommand(v))
		}
	}
	for _, c := range s.Changes {
		p.line("")
		p.wrap("# ", changeText(c))
		p.line("%s", setCommand(config.Value{Name: c.Setting, Value: config.AsText(c.To)}))
	}
	p.line("")
	for _, k := range s.Kept {
		text := fmt.Sprintf("%s still interrupts %s", k.Rule, timesText(k.Interruptions))
		if stakes := stakesText(k.Stakes); stakes != "" {
			text += ", and has " + stakes
		}
		p.wrap("# ", text+": "+k.Why+".")
	}
	for _, unseen := range history.Unseen {
		p.wrap("# ", "Not judged: "+unseen.Rules+"; "+unseen.Why+".")
	}
}

func timesText(n int) string { return words.Count(n, "time", "times") }

func scoreText(s history.Score, bursts int) string {
	text := fmt.Sprintf("ordinary work is interrupted %s, and %d of %s caught",
		timesText(s.Interruptions), s.BurstsCaught, words.Count(bursts, "burst is", "bursts are"))
	if stakes := stakesText(s.Stakes); stakes != "" {
		text += ": " + stakes
	}
	return text + "."
}

// changeText says what a change is for, what it brings and what it gives up.
func changeText(c history.Change) string {
	var brings, costs []string
	either := func(good int, gain, loss func(n int) string) {
		if good > 0 {
			brings = append(brings, gain(good))
		} else if good < 0 {
			costs = append(costs, loss(-good))
		}
	}
	counted := func(format, one, many string) func(int) string {
		return func(n int) string { return fmt.Sprintf(format, words.Count(n, one, many)) }
	}
	e := c.Effect
	either(-e.Interruptions, counted("%s fewer", "interruption", "interruptions"),
		counted("%s", "more interruption", "more interruptions"))
	if e.Interventions > max(0, e.Interruptions) {
		costs = append(costs, words.Count(e.Interventions, "more intervention", "more interventions")+" in all")
	}
	either(e.BurstsCaught, counted("%s caught", "more burst", "more bursts"), counted("%s missed", "burst", "bursts"))
	if lost := e.Saved.Loss(); lost != (history.Amount{}) {
		costs = append(costs, amountText(lost)+" that is no longer saved")
	}
	if lost := e.AtStake.Loss(); lost != (history.Amount{}) {
		costs = append(costs, amountText(lost)+" that is no longer asked about")
	}
	from := config.Value{Name: c.Setting, Value: config.AsText(c.From)}
	text := "For " + c.Rule
	if c.Rule == "" {
		text = "For a question to which you keep saying yes"
	}
	text += " (now " + from.InFull() + ")."
	if len(brings) > 0 {
		text += " Gain: " + strings.Join(brings, ", ") + "."
	}
	if len(costs) == 0 {
		return text + " Cost: none that these transcripts show."
	}
	return text + " Cost: " + strings.Join(costs, ", ") + "."
}

func setCommand(v config.Value) string {
	// `config set` takes a bare 0 for what a shell has left of an amount.
	if v.Setting().InDollars() && v.Value == "0" {
		v.Value = "$0"
	}
	return config.CommandLine([]string{"agent-guard", "config", "set", v.Setting().Key(), v.Value})
}
