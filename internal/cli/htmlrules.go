package cli

import (
	"slices"
	"strings"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
	"agent-guard/internal/history"
)

// ruleRow is a rule, with what it did.
type ruleRow struct {
	history.RuleReplay
	// Trips is its entry in the manual, with the values of the settings.
	Trips string
}

// ruleRows has the rules that acted.
func ruleRows(replay *history.Replay, settings *config.Config) (rows []ruleRow) {
	acted := replay.Rules
	if acted == nil {
		acted = countRules(replay.Interventions)
	}
	for _, one := range acted {
		row := ruleRow{RuleReplay: one}
		if i := slices.IndexFunc(guard.Rules, func(r *guard.Rule) bool { return r.Name == one.Rule }); i >= 0 {
			row.Trips = withValues(guard.Rules[i].Trips, settings)
		}
		rows = append(rows, row)
	}
	return rows
}

// withValues puts its value after each setting that a text names in backquotes.
func withValues(text string, settings *config.Config) string {
	for _, v := range settings.Values {
		name := "`" + v.Name + "`"
		text = strings.ReplaceAll(text, name, name+" ("+v.Spoken()+")")
	}
	return text
}

// countRules totals the journal's interventions by rule.
func countRules(interventions []history.Intervention) (rules []history.RuleReplay) {
	seen := map[[2]string]bool{}
	for _, one := range interventions {
		i := slices.IndexFunc(rules, func(r history.RuleReplay) bool { return r.Rule == one.Rule })
		if i < 0 {
			i = len(rules)
			rules = append(rules, history.RuleReplay{Rule: one.Rule, Verdicts: map[guard.Action]int{}})
		}
		rules[i].Verdicts[one.Action] += 1 + one.Repeats
		if key := [2]string{one.Rule, one.Session}; !seen[key] {
			seen[key] = true
			rules[i].Sessions++
		}
	}
	return rules
}
