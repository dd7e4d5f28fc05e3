package config

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed, so that a failure is the same everywhere. -rapid.seed overrides it.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "20270104")
	_ = flag.Set("rapid.checks", "300")
	m.Run()
}

// changeOf reads NAME=VALUE as a set, and NAME as an unset.
func changeOf(t rapid.TB, typed string) Change {
	name, value, sets := strings.Cut(typed, "=")
	change, err := Unset(name)
	if sets {
		change, err = Set(name, value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return change
}

func TestAChangeTouchesOnlyItsSetting(t *testing.T) {
	const prices = "[prices.x]\ninput = 1\noutput = 2\n"
	for _, c := range []struct{ change, before, after string }{
		{"budget_usd=$7", "", "budget_usd = \"$7\"\n"},
		{"agent_max=6", "  AGENT-MAX\t=  2 # few\r\n", "  AGENT-MAX\t=  6 # few\r\n"},
		{"agent_max=6", "# mine\r\njournal = false", "# mine\r\njournal = false\r\nagent_max = 6\r\n"},
		{"agent_max=6", "# mine\n\n# local\n" + prices, "# mine\n\nagent_max = 6\n# local\n" + prices},
		{"agent_max=6", "tool_max = 1\n\n" + prices, "tool_max = 1\nagent_max = 6\n\n" + prices},
		{"agent_max=6", prices + "agent_max = 2\n", "agent_max = 6\n" + prices + "# agent_max = 2\n"},
		{"agent_max=6", "[jobs.x]\nagent_max = 2\n", "agent_max = 6\n[jobs.x]\nagent_max = 2\n"},
		{"agent_max=6", "agent_max = 1\nagent_max = 2\n", "agent_max = 6\n# agent_max = 2\n"},
		{"budget_usd=9", "budget_usd = $5\n<<< caf\xe9\n", "# budget_usd = $5\n<<< caf\xe9\nbudget_usd = 9\n"},
		{"store_name=a\"b", "store_name = 'x#y' # pool\n", "store_name = \"a\\\"b\" # pool\n"},
		{"exempt_models=a, b", "exempt_models = [\n 'x',\n] # end\n", "exempt_models = [\"a\", \"b\"] # end\n"},
		{"exempt_models=a", "exempt_models = [\n 'x', # why\n]\n", "# exempt_models = [\n#  'x', # why\n# ]\nexempt_models = [\"a\"]\n"},
		{"agent_max=6", "store_name = '''\nagent_max = 1\n[x]'''\n", "store_name = '''\nagent_max = 1\n[x]'''\nagent_max = 6\n"},
		{"agent_max", "# top\nagent_max = 2\ntool_max = 3\n", "# top\ntool_max = 3\n"},
		{"agent_max", "agent_max = 2  # my laptop is slow\n", "# my laptop is slow\n"},
	} {
		if got, err := changeOf(t, c.change).Apply(c.before); got != c.after {
			t.Errorf("%s in %q gives %q (%v), want %q", c.change, c.before, got, err, c.after)
		}
	}
}

func TestAChangeThatWouldTouchOthersIsRefused(t *testing.T) {
	for _, text := range []string{"agent_max = 1; budget_usd = 2\n", `{"tool_max": 1, "agent_max": 2}`, "[agent_max]\n"} {
		if got, err := changeOf(t, "agent_max=6").Apply(text); err == nil {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestChangesToAnyFileLoseNothing(t *testing.T) {
	statements := []string{
		"", "  ", "agent_max = 2", "Agent-Max=3", "'budget_usd' = \"$5\"", "budget_usd = $4", "budget_usd: “3”",
		"export AGENT_GUARD_TOOL_MAX=1", "tool_max\u00a0= 9", "exempt_models = [\n  \"haiku\",\n]", "fuse_max = 'many'",
		"exempt_models = [ # inner\n'a']", "store_name = \"a # b\"", "store_name = \"\"\"\n[x]\n\"\"\"", "=== caf\xe9",
		"[prices.a]\ninput = 1\noutput = 2", "[limits]", "[broken", "[jobs.x]", "unknown = [1,",
	}
	changes := []string{
		"agent_max=7", "budget_usd=$7", "tool_max=1k", "exempt_models=a,b", `store_name=\"#`, "park_seconds=2h",
		"agent_max", "budget_usd", "tool_max", "exempt_models", "store_name",
	}
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for i, statement := range rapid.SliceOfN(rapid.SampledFrom(statements), 0, 8).Draw(t, "statements") {
			if rapid.Bool().Draw(t, "commented") {
				statement += fmt.Sprintf(" # note %d", i)
			}
			text += statement + "\n"
		}
		newline := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "newline")
		text = strings.ReplaceAll(text, "\n", newline)
		change := changeOf(t, rapid.SampledFrom(changes).Draw(t, "change"))
		edited, err := change.Apply(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if again, _ := change.Apply(edited); again != edited {
			t.Fatalf("a second time, %q becomes %q", edited, again)
		}
		if text != "" && strings.ContainsAny(strings.ReplaceAll(edited, newline, ""), "\r\n") {
			t.Fatalf("%q has mixed line ends", edited)
		}
		if parse(text) != nil && parse(edited) == nil {
			t.Fatalf("%q is no longer TOML", edited)
		}
		checkNothingIsLost(t, change, strings.Split(text, newline), edited)
		checkValues(t, change, text, edited)
	})
}

// checkNothingIsLost finds the lines in their order. Of the setting's own, only the comment need be left.
func checkNothingIsLost(t *rapid.T, change Change, lines []string, edited string) {
	parts := map[string][]string{"exempt_models": {`"haiku",`, "]"}, "store_name": {"[x]", `"""`}}[change.Key()]
	for _, line := range lines {
		code, comment, _ := strings.Cut(line, " # note")
		isOwn := strings.Contains(strings.ReplaceAll(strings.ToLower(code), "-", "_"), change.Key())
		isBroken := strings.Contains(code, "$4") || strings.Contains(code, "“") || strings.Contains(code, "export")
		if isOwn && !isBroken || slices.Contains(parts, strings.TrimSpace(code)) {
			line = comment
		}
		var found bool
		if _, edited, found = strings.Cut(edited, line); !found {
			t.Fatalf("%q is lost, or out of order", line)
		}
	}
}

func checkValues(t *rapid.T, change Change, text, edited string) {
	read := func(text string) *Config { return Resolve(Layer{}.readText(strings.ToValidUTF8(text, "?"))) }
	want := read(text).Values
	i := Index(change.Name)
	want[i] = Resolve(Layer{Values: map[string]string{change.Name: change.Text}}).Values[i]
	if change.Removes {
		want[i] = change.DefaultValue()
	}
	if got := read(edited).Values; !slices.Equal(got, want) {
		t.Fatalf("%q reads as %v", edited, read(edited).Changed())
	}
}

func TestEveryValueIsSpokenInAFormThatCanBeSet(t *testing.T) {
	for _, s := range Settings {
		if spoken := s.DefaultValue().Spoken(); s.Default != "" && s.plain(spoken) != s.Default {
			t.Errorf("%s: %s is spoken as %s", s.Name, s.Default, spoken)
		}
	}
}
