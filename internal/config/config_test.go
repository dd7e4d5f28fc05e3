package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"agent-guard/internal/guard"
)

func file(t *testing.T, text string) Layer {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return File(path)
}

func TestEveryDefaultIsValid(t *testing.T) {
	for _, s := range Settings {
		if !s.store(&Config{}, s.Default) {
			t.Errorf("%s: %q", s.Name, s.Default)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "agent_max = 6\npace_seconds = 0.5\nexempt_models = [\"haiku\", \"sonnet\"]\njournal = false\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := Resolve(file(t, clean))
	if want.AgentMax != 6 || want.Pace.Seconds() != 0.5 || len(want.ExemptModels) != 2 || want.Journal {
		t.Fatalf("%+v", want)
	}
	for name, text := range map[string]string{
		"BOM": "\ufeff" + clean, "UTF-16": wide, "CRLF and blank lines": strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		"other spellings":    "version = 1\nAGENT_GUARD_AGENT_MAX = ' 6 '\nPace-Seconds = '0.5'\nEXEMPT_MODELS = 'Haiku, Sonnet'\nJournal = 'Off'",
		"CR after a comment": strings.ReplaceAll("# mine\n"+clean, "\n", "\r"),
		"no-break spaces":    strings.ReplaceAll(clean, " ", "\u00a0"),
		"exported":           want.TOML(),
	} {
		if got := Resolve(file(t, text)); !reflect.DeepEqual(got.Policy, want.Policy) || got.Journal || got.Problems != nil {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestValueThatIsNotValidKeepsTheOneBeneath(t *testing.T) {
	for _, value := range []string{"four", "-1", "2.5", "NaN", "Inf", "1e99", "1,5", "$5", "2h"} {
		c := Resolve(file(t, "agent_max = 6"), Variables("environment", []string{"AGENT_GUARD_AGENT_MAX=" + value, "PATH=/bin"}))
		if c.AgentMax != 6 || len(c.Problems) != 1 || !strings.Contains(c.Problems[0], "6 holds") {
			t.Errorf("%s: %d, %q", value, c.AgentMax, c.Problems)
		}
	}
}

func TestRepositoryCanOnlyTighten(t *testing.T) {
	repository := func(text string) *Config {
		layer := file(t, text)
		layer.Tightens = true
		return Resolve(layer)
	}
	for _, text := range []string{
		"mode = 'off'", "mode = 'observe'", "journal = 0", "agent_max = 5", "budget_usd = 0", "budget_usd = 31", "pace_seconds = 1",
		"window_seconds = 1", "exempt_models = ['opus']", "peer_ttl_seconds = 1", "[prices.opus]\ninput = 0\noutput = 0",
	} {
		c := repository(text)
		want := Resolve().Policy
		want.Problems = c.Problems
		if !reflect.DeepEqual(c.Policy, want) || !c.Journal || len(c.Prices) > 0 || len(c.Problems) != 1 {
			t.Errorf("%s: %+v", text, c)
		}
	}
	c := repository("agent_max = 0\nsession_agents_max = 9\ndaily_usd = 50\ndormant_seconds = 1800")
	if c.AgentMax != 0 || c.SessionAgentsMax != 9 || c.DailyUSD != 50 || c.Problems != nil {
		t.Errorf("%+v", c)
	}
	if c.Chosen["DAILY_USD"] == guard.User || c.Chosen["DORMANT_SECONDS"] == guard.User {
		t.Error("a repository switched off a default that is stricter than its value")
	}
}

func TestProblemsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"agent_max = 2\nmode = observe":             "line 2",
		"agnet_max = 2":                             "agnet_max is not a setting; did you mean agent_max?",
		"version = 2":                               "upgrade",
		"[prices.x]\ninput = 1":                     "both input and output",
		"[prices.x]\ninput = -1\noutput = 1":        "input is not a number",
		"[prices.x]\ninput = 1\noutput = 1\nin = 1": `"in" is none of`,
		"# " + strings.Repeat("x", 5<<20):           "larger than 4 MiB",
	} {
		if c := Resolve(file(t, text)); len(c.Problems) != 1 || !strings.Contains(c.Problems[0], want) {
			t.Errorf("%.40q: %q", text, c.Problems)
		}
	}
}

func TestPricesSurviveAnExport(t *testing.T) {
	c := Resolve(file(t, "[prices.\"My-Model\"]\ninput = 2\noutput = 8.5\ncache_read = 0"))
	rate := Resolve(file(t, c.TOML())).Prices["my-model"]
	if rate.Output != 8.5 || rate.CacheRead != 0 || rate.CacheWriteHour != 2 {
		t.Errorf("%+v", rate)
	}
}
