package config

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agent-guard/internal/guard"
)

func TestValuesAsPeopleWriteThem(t *testing.T) {
	pairs := []string{
		"agent_tokens_max=1.5M", "context_hard=400k", "budget_usd=$5", "limit_ask_percent=70%", "dormant_seconds=0.5h",
		"tool_context=100,000", "session_tokens_max=off",
	}
	var text string
	var variables []string
	for _, pair := range pairs {
		text += strings.Replace(pair, "=", " = '", 1) + "'\n"
		variables = append(variables, Prefix+"_"+strings.ToUpper(pair))
	}
	repository := file(t, text)
	repository.Tightens = true
	for _, layer := range []Layer{file(t, text), Variables("environment", variables), repository} {
		c := Resolve(layer)
		tokensRead := c.AgentTokensMax == 1_500_000 && c.ContextHard == 400_000 && c.ToolContext == 100_000
		if !tokensRead || c.BudgetUSD != 5 || c.LimitAskPercent != 70 || c.Dormant != 30*time.Minute || c.Problems != nil {
			t.Errorf("%+v", c)
		}
	}
	for _, looser := range []string{"budget_usd = '$31'", "budget_usd = 'off'", "dormant_seconds = '2h'"} {
		layer := file(t, looser)
		layer.Tightens = true
		if c := Resolve(layer); len(c.Changed()) > 0 || len(c.Problems) != 1 {
			t.Errorf("a repository's %s gave %+v", looser, c.Changed())
		}
	}
}

func TestABadLineIsNamedAndTheOthersCount(t *testing.T) {
	const above, below = "budget_usd = 5\n", "\nexempt_models = [\n  'haiku', # cheap\n]\nagent_max = 6\n"
	const prices = "[prices.mine]\ninput = '$1'\noutput = 2\n"
	for line, want := range map[string]string{
		"agent_tokens_max = 10M":      `line 2 is not valid TOML; write agent_tokens_max = "10M"`,
		"limit_ask_percent = 80%":     `write limit_ask_percent = "80%"`,
		"mode = on":                   "line 2 is not valid TOML; mode takes on, off or observe, in straight quotes",
		"mode = “off”":                "line 2 ",
		"budget_usd = 50":             "line 2 repeats a key; the stricter value of budget_usd holds",
		"BUDGET_USD = 50":             "budget_usd repeats BUDGET_USD; 5 holds",
		"store = redis://:secret@a/0": "line 2 ",
		"store_name = ['unclosed'":    "line 2 ",
		`store_name = """unclosed`:    "line 2 ",
		"<<<<<<< HEAD":                "line 2 is not valid TOML",
		"\x00":                        "line 2 ",
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			c := Resolve(file(t, strings.ReplaceAll(above+line+below+prices, "\n", ending)))
			othersCount := c.BudgetUSD == 5 && c.AgentMax == 6 && len(c.ExemptModels) == 1 && c.Prices["mine"].Input == 1
			named := len(c.Problems) == 1 && strings.Contains(c.Problems[0], want)
			if !othersCount || !named || c.Mode != guard.On || strings.Contains(c.Problems[0], "secret") {
				t.Errorf("%q: %q, %+v", line, c.Problems, c.Changed())
			}
		}
	}
}

func TestAMistakenLimitCanOnlyTighten(t *testing.T) {
	for text, want := range map[string]float64{
		"budget_usd = $5":                                      5,
		"budget_usd = “5” # a day's work":                      5,
		`budget_usd = "5`:                                      5,
		"daily_usd = 10; budget_usd = 5":                       5,
		`{"agent_max": 2, "budget_usd": 5}`:                    5,
		"budget_usd: 5,":                                       5,
		"export AGENT_GUARD_BUDGET_USD=5":                      5,
		"budget_usd = 50\nbudget_usd = 5":                      5,
		"[limits]\nbudget_usd = 5":                             5,
		"[prices.mine]\ninput = 1\noutput = 1\nbudget_usd = 5": 5,

		"budget_usd = $50":          30,
		"budget_usd = off":          30,
		"[limits]\nbudget_usd = 50": 30,
		"[jobs.x\nbudget_usd = 50":  30,
	} {
		if c := Resolve(file(t, text)); c.BudgetUSD != want || len(c.Problems) != 1 {
			t.Errorf("%q: $%v, %q", text, c.BudgetUSD, c.Problems)
		}
	}
	// The default of 5 for someone on a plan gives way only to a value that the user has surely set.
	if c := Resolve(file(t, "daily_usd = $50")); c.Chosen["DAILY_USD"] == guard.User {
		t.Error("a bad line switched off a stricter default")
	}
}

func TestASettingBelowAJobIsReportedInTheUsersFileAlone(t *testing.T) {
	user := file(t, "[jobs.x]\ncommand = 'true'\nbudget_usd = 5")
	c := Resolve(user)
	if c.BudgetUSD != 30 || len(c.Problems) != 2 || !strings.Contains(c.Problems[0], "budget_usd stands below [jobs.x]") {
		t.Errorf("$%v, %q", c.BudgetUSD, c.Problems)
	}
	if c := Resolve(Layer{Source: user.Source, Tightens: true}.read()); c.BudgetUSD != 30 || c.Problems != nil {
		t.Errorf("in a repository: $%v, %q", c.BudgetUSD, c.Problems)
	}
}

func TestAFileOfNothingButMistakesIsGivenUp(t *testing.T) {
	c := Resolve(file(t, "budget_usd = 5\n"+strings.Repeat("a = ['\n", 500_000)))
	if c.BudgetUSD != 5 || len(c.Problems) != badLinesLimit+1 {
		t.Errorf("$%v, %d problems", c.BudgetUSD, len(c.Problems))
	}
}

func TestNoStrayLinesLoosenALimit(t *testing.T) {
	good := []string{"agent_max = 2", "budget_usd = 5", "context_hard = '100k'"}
	stray := rapid.StringMatching(`(budget_usd|agent_max|x|")?( ?[=:] ?)(99|\$99|off|0x|\[|\{|"|'|“|,|\]| ){0,4}`)
	rapid.Check(t, func(r *rapid.T) {
		lines := slices.Concat(good, rapid.SliceOfN(stray, 1, 3).Draw(r, "stray"))
		layer := file(t, strings.Join(rapid.Permutation(lines).Draw(r, "lines"), "\n"))
		if c := Resolve(layer); c.AgentMax > 2 || c.BudgetUSD != 5 || c.ContextHard != 100_000 || c.Problems == nil {
			r.Fatalf("%+v, %q", c.Changed(), c.Problems)
		}
	})
}
